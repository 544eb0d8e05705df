"""Delimited text: its separator, titles and header, as its first lines show them."""

from collections import Counter
from dataclasses import replace
from itertools import chain, islice

from recsys_cli.data.read.chunks import Chunk, chunks
from recsys_cli.data.read.delimited import Dialect, Row
from recsys_cli.data.read.names import usual_roles
from recsys_cli.data.read.source import Stream
from recsys_cli.data.read.table import SAMPLE_ROWS, Table, while_reading
from recsys_cli.data.read.values import MISSING, is_number, is_value
from recsys_cli.data.settings import Reading
from recsys_cli.support.errors import InputError

SEPARATORS = ("::", "\t", ";", ",", "|", " ")
_SPOKEN = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
SAMPLE_BYTES = 1 << 16
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 10_000


def open_delimited(stream: Stream, encoding: str, reading: Reading) -> Table:
    pieces = chunks(stream, encoding, quotes=reading.quotes is not False)
    first = next(pieces, Chunk(stream.name, 1, 0, b""))
    skipped = reading.skip_rows or 0
    head = first.after(skipped)
    head = head._replace(data=head.data[: head.data.find(b"\n", SAMPLE_BYTES) + 1 or None])
    separators = [reading.separator] if reading.separator else SEPARATORS
    tries = [_sample(head, separator, reading) for separator in separators]
    dialect, rows = max(tries, key=lambda attempt: _fitness(attempt[1], reading))
    if not rows:
        raise InputError(f"{stream.name} has no ratings.")
    spoken = _SPOKEN.get(dialect.separator, f"`{dialect.separator}`")
    description = f"{encoding} text, separated by {spoken}"
    with while_reading(description):
        titles, has_header = _find_start(rows, reading, stream.name)

    body = rows[titles + has_header :]
    header, width = None, _usual_width(body)
    if has_header:
        header = rows[titles].cells
        if width == len(header) + 1 and dialect.separator == " ":
            header = ["", *header]  # R names every column but that of the row names.
        width = len(header)
    description += ", a header" if has_header else ", no header"
    if titles + skipped:
        description += f", title lines skipped: {titles + skipped}"
    return Table(
        stream.name,
        description,
        header,
        chain([first.after(body[0].line - 1)], pieces),
        replace(dialect, width=width, named=has_header).parse,
        [[row.cells[p] for row in body if p < len(row.cells)] for p in range(width)],
        separator=dialect.separator,
    )


def _sample(head: Chunk, separator: str, reading: Reading) -> tuple[Dialect, list[Row]]:
    dialect, rows = Dialect(separator, quotes=reading.quotes is not False), []
    try:
        for row in islice(dialect.rows(head, "replace"), SAMPLE_ROWS):
            rows.append(row)
    except InputError:
        # Logs leave quotes bare. In a CSV file a stray one is a fault, which reading will report.
        bare = list(islice(Dialect(separator).rows(head, "replace"), SAMPLE_ROWS))
        if reading.quotes is None and separator not in ",;":
            return Dialect(separator), bare
        return dialect, rows if len(rows) > 1 else bare
    return dialect, rows


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _fitness(rows: list[Row], reading: Reading) -> tuple[bool, bool, bool, float]:
    """The right separator finds a header, and splits nearly every line alike."""
    if not rows:
        return False, False, False, 0
    width = _usual_width(rows)
    share = sum(len(row.cells) == width for row in rows) / len(rows)
    numbers = any(is_number(cell) for row in rows for cell in row.cells)
    return width > 1, _named_row(rows, reading) is not None, numbers and share > 0.5, share


def _named_row(rows: list[Row], reading: Reading) -> int | None:
    """The first row that names columns as the config does, or two in the usual ways."""
    stated = {name.lower() for name in reading.columns.resolved().values() if isinstance(name, str)}
    width = _usual_width(rows)
    for n, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if len(cells) < max(width - 1, 2):
            continue
        if stated & {cell.lower() for cell in cells}:
            return n
        if not any(map(is_value, cells)) and len(usual_roles(cells)) >= 2:
            return n
    return None


def _find_start(rows: list[Row], reading: Reading, file: str) -> tuple[int, bool]:
    """The number of title rows, and whether a header follows them."""
    if not 2 <= _usual_width(rows) <= MAX_COLUMNS:
        raise InputError(
            f"{file}, line {rows[0].line}: expected from 2 to {MAX_COLUMNS:,} columns, with a "
            "user and an item. If the columns are there, set `dataset.separator`. If each line is "
            "a user and their items, set `dataset.format: adjacency`."
        )
    filled = [sum(map(bool, row.cells)) for row in rows]
    width = max(filled[len(rows) // 2 :][:5])
    named = None if reading.header is False else _named_row(rows, reading)
    start = next(n for n, size in enumerate(filled) if size >= min(width, 2))
    while start + 1 < len(rows) and _is_comment(rows[start], _usual_width(rows)):
        start += 1
    start = start if named is None else named
    has_header = reading.header
    if has_header is None:
        has_header = named is not None or _unlike_the_rest(rows[start:])
    widths = Counter(len(row.cells) for row in rows[start:])
    if not has_header and len(widths) > 2 and max(widths.values()) < 0.6 * widths.total():
        raise InputError(
            f"{file}: its lines have from {min(widths)} to {max(widths)} fields. If each is a user "
            "and their items, set `dataset.format: adjacency`. If not, set `dataset.separator`."
        )
    for (line, cells), size in zip(rows[:start], filled):
        like_data = size >= width and any(map(is_number, cells))
        if not cells[0].startswith(("#", "sep=")) and (like_data or not has_header):
            raise InputError(
                f"{file}, line {line}: this is neither a header nor a rating in its place. Mend "
                f"it, or set `dataset.skip_rows: {rows[start].line - 1}` if it is a title."
            )
    if start + has_header == len(rows):
        raise InputError(f"{file} has a header but no ratings.")
    return start, has_header


def _is_comment(row: Row, width: int) -> bool:
    return row.cells[0].startswith("#") and len(row.cells) != width


def _unlike_the_rest(rows: list[Row]) -> bool:
    """Whether the first row is all words that recur nowhere below, and one of them heads a
    column of numbers or is a usual name."""
    first = rows[0].cells
    rest = [row.cells for row in rows[1:] if len(row.cells) == len(first)]
    if not rest or any(map(is_value, first)):
        return False
    columns = list(zip(first, zip(*rest)))
    if any(name in below for name, below in columns[:2] if name):
        return False
    return bool(usual_roles([name for name in first if len(name) > 3])) or any(
        name.lower() not in MISSING and sum(map(is_value, below)) > len(below) / 2
        for name, below in columns
    )
