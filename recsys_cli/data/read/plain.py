"""A quick route for unquoted, regular lines. It declines any other chunk, and reports nothing."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.chunks import Chunk
from recsys_cli.data.read.fields import Fields, Layout, Places
from recsys_cli.kernels.cells import Cells, decimals, find_cells, texts, whole_numbers


def plain_table(chunk: Chunk, layout: Layout, decimal: str | None = None) -> Fields | None:
    found = plain_rows(chunk, layout, decimal)
    return found[0] if found and not any(found[1]) else None


def plain_rows(
    chunk: Chunk, layout: Layout, decimal: str | None = None
) -> tuple[Fields, list[bytes]] | None:
    """The rows, with columns as numbers where they can be, and the lines without a separator."""
    separator = layout.separator.encode()
    if len(set(separator)) > 1 or (layout.quotes and b'"' in chunk.data):
        return None
    step = len(separator)  # `::` is two separators around an empty cell.
    width = step * (layout.width - 1) + 1
    cells = find_cells(chunk.data, chunk.lines, separator[0], width)
    if cells is None or any(texts(cells, c)[1].size for c in range(width) if c % step):
        return None
    columns, point = {}, decimal != "," and separator != b";"
    for role, position in layout.columns.items():
        if role == "rating":
            column = decimals(cells, step * position, point)
        else:
            column = whole_numbers(cells, step * position)
        columns[role] = _text(cells, step * position) if column is None else column
        if columns[role] is None:
            return None
    spans = zip(cells.marks[cells.lone].tolist(), cells.marks[cells.lone + 1].tolist())
    places = Places(chunk.file, chunk.first_line, np.searchsorted(cells.rows, cells.lone))
    return Fields(columns, places), [chunk.data[a + 1 : b].strip(b" \t\r") for a, b in spans]


def _text(cells: Cells, column: int) -> pa.Array | None:
    """None if a cell is empty, or is not UTF-8."""
    starts, content = texts(cells, column)
    text = pa.StringArray.from_buffers(len(cells.rows), *map(pa.py_buffer, (starts, content)))
    with suppress(pa.ArrowInvalid):
        text.validate(full=bool(content.max(initial=0) > 127))
        return text if np.all(starts[1:] > starts[:-1]) else None
    return None
