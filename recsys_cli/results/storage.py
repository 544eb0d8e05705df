"""Tables on disk: CSV for the small ones, and Parquet for those with a row for each user."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from recsys_cli.results import escape
from recsys_cli.support.arrow import ids, marked, strings_to_arrow, to_arrow, to_numpy

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

LABELS = ("model", "model_a", "model_b", "group", "condition", "condition_a", "condition_b")
"""Columns that hold users' text, which stays text even if it is `007` or `NA`."""
KEYS = ("model", "split", "metric", "point", "side", "group")
"""Columns that have one value throughout a piece of a Parquet file."""
ROW_GROUP = 1 << 20


def rows_to_csv(rows: Sequence[Row], columns: Iterable[str] = ()) -> str:
    """`columns` come first, and stand even if there are no rows. NaN is an empty cell."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(escape.spreadsheet, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return None
    return escape.spreadsheet(value)


def write_rows(path: Path, rows: Sequence[Row], columns: Iterable[str] = ()) -> None:
    path.write_text(rows_to_csv(rows, columns), encoding="utf-8", newline="")


def read_rows(content: bytes) -> list[Row]:
    rows = csv.DictReader(io.StringIO(content.decode(), newline=""))
    return [{name: _value(name, text) for name, text in row.items()} for row in rows]


def _value(column: str, text: str) -> object:
    if column not in LABELS:
        if not text:
            return math.nan
        with suppress(ValueError):
            return int(text) if text.lstrip("-").isdigit() else float(text)
    return escape.from_spreadsheet(text)


def read_csv(file: pa.NativeFile) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_csv(
        io.BytesIO(file.read()),
        converters=dict.fromkeys(LABELS, escape.from_spreadsheet),
        keep_default_na=False,
        na_values=[""],
    )


def read_parquet(file: pa.NativeFile) -> "pd.DataFrame":
    return pq.ParquetFile(file).read().to_pandas()


class ParquetLog:
    """A Parquet file that grows piece by piece, and whose text reads back as plain strings.

    Small pieces share a row group, and a row group stores only the ids that it uses.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter | None = None
        self._pieces: list[dict[str, Any]] = []
        self._sizes: list[int] = []
        self._waiting = 0

    def add(self, **columns: str | int | NDArray[Any] | pa.Array) -> None:
        """A scalar stands for a whole column of that value."""
        size = max(len(value) for value in columns.values() if not isinstance(value, str | int))
        self._pieces.append(columns)
        self._sizes.append(size)
        self._waiting += size
        if self._waiting >= ROW_GROUP:
            self.flush()

    def add_piece(self, piece: pa.Table) -> None:
        """Add a piece that `pieces` gave."""
        columns: dict[str, Any] = {}
        for name, column in zip(piece.column_names, piece.columns):
            if name in (*KEYS, "part"):
                columns[name] = first(piece, name)
            elif pa.types.is_dictionary(column.type):
                columns[name] = column.chunk(0)
            else:
                columns[name] = to_numpy(column)
        self.add(**columns)

    def flush(self) -> None:
        if not self._pieces:
            return
        columns = {name: self._column(name) for name in self._pieces[0]}
        table = pa.Table.from_arrays(list(columns.values()), list(columns))
        self._pieces, self._sizes, self._waiting = [], [], 0
        self._writer = self._writer or pq.ParquetWriter(
            self._path,
            table.schema,
            store_schema=False,
            use_dictionary=[name for name in columns if name not in ("score", "value")],
            write_statistics=False,
            dictionary_pagesize_limit=1 << 28,
        )
        self._writer.write_table(table, row_group_size=1 << 26)

    def _column(self, name: str) -> pa.Array:
        parts = [piece[name] for piece in self._pieces]
        if isinstance(parts[0], int):
            return to_arrow(np.repeat(np.array(parts, np.int32), self._sizes))
        if isinstance(parts[0], str):
            texts = strings_to_arrow(parts).dictionary_encode()
            return ids(np.repeat(to_numpy(texts.indices), self._sizes), texts.dictionary)
        if isinstance(parts[0], np.ndarray):
            return to_arrow(np.concatenate(parts))
        column = pa.concat_arrays(parts)
        indices = to_numpy(column.indices)
        used = np.zeros(len(column.dictionary), bool)
        used[indices] = True
        return ids((np.cumsum(used, dtype=np.int32) - 1)[indices], marked(column.dictionary, used))

    def close(self) -> None:
        """Close the file, without the pieces that were added since the last `flush`."""
        if self._writer:
            self._writer.close()


def pieces(source: Path | pa.NativeFile, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """A `ParquetLog`'s rows, cut wherever one of KEYS changes. Text comes as dictionaries."""
    texts = [field.name for field in pq.read_schema(source) if field.type == pa.string()]
    with pq.ParquetFile(source, read_dictionary=texts) as file:
        for group in range(file.num_row_groups):
            if not len(table := file.read_row_group(group, columns).combine_chunks()):
                continue
            changes = np.zeros(len(table) - 1, bool)
            for name in set(KEYS) & set(table.column_names):
                column = table[name].chunk(0)
                codes = to_numpy(column.indices if name in texts else column)
                changes |= codes[1:] != codes[:-1]
            for start, end in pairwise([0, *np.flatnonzero(changes) + 1, len(table)]):
                yield table.slice(start, end - start)


def first(piece: pa.Table, column: str) -> Any:
    """The value of a column that is the same throughout a piece."""
    return piece[column][0].as_py()
