"""Tables on disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_cli.results import escape

TEXT_COLUMNS = ("model", "user", "item", "metric", "part")


def to_csv(frame: pd.DataFrame) -> str:
    texts = {c: frame[c].map(escape.spreadsheet) for c in frame.select_dtypes(exclude="number")}
    return str(frame.assign(**texts).to_csv(index=False, lineterminator="\n"))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    path.write_text(to_csv(frame), encoding="utf-8")


def read_csv(path: Path) -> pd.DataFrame:
    labels = dict.fromkeys(("model", "model_a", "model_b"), escape.from_spreadsheet)
    # Converters keep labels such as `007` and `NA` as they are.
    return pd.read_csv(path, converters=labels, keep_default_na=False, na_values=[""])


def ids(indices: np.ndarray, names: pa.Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(indices.astype(np.int32, copy=False), names, safe=False)


class ParquetLog:
    """A Parquet file that grows piece by piece, and whose text reads back as plain strings."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: Any = None

    def add(self, **columns: Any) -> None:
        """A scalar stands for a whole column of that value."""
        rows = max(len(value) for value in columns.values() if not isinstance(value, str | int))
        for name, value in columns.items():
            if isinstance(value, str):
                columns[name] = ids(np.zeros(rows, np.int32), pa.array([value]))
            elif isinstance(value, int):
                columns[name] = np.full(rows, value, np.int32)
        self.add_table(pa.table(columns))

    def add_table(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._path,
            table.schema,
            store_schema=False,
            use_dictionary=[name for name in table.schema.names if name not in ("score", "value")],
            write_statistics=["split"],
            dictionary_pagesize_limit=1 << 28,
        )
        self._writer.write_table(table, row_group_size=1 << 23)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def pieces(path: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """The file as it was added, with its text as dictionaries."""
    texts = [name for name in pq.read_schema(path).names if name in TEXT_COLUMNS]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        for group in range(file.num_row_groups):
            if len(piece := file.read_row_group(group, columns)):
                yield piece.combine_chunks()


def first(piece: pa.Table, column: str) -> Any:
    """The value of a column that is the same throughout a piece."""
    return piece[column][0].as_py()
