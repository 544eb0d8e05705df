"""Tables whose columns have types: DataFrames, Parquet and Matrix Market."""

import io
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.source import Stream
from recsys_cli.data.read.table import SAMPLE_ROWS, Batch, Places, Table
from recsys_cli.data.read.values import cast_or_none
from recsys_cli.support.arrow import to_arrow
from recsys_cli.support.errors import InputError

BATCH_ROWS = 1 << 19
_HAS_INDEX = b"has_named_index"


def frame_to_table(frame: Any) -> pa.Table:
    """A pandas DataFrame, or any frame that Arrow can take, such as one of polars."""
    if hasattr(frame, "iloc") and frame.ndim == 2:
        return _from_pandas(frame)
    refusal = InputError(
        f"`data` must be a DataFrame of pandas or polars or an Arrow table, not a "
        f"{type(frame).__name__}. Collect a lazy frame first."
    )
    if not hasattr(frame, "__arrow_c_stream__"):
        raise refusal
    try:
        return pa.table(frame)
    except (pa.ArrowException, TypeError):
        raise refusal from None


def _from_pandas(frame: Any) -> pa.Table:
    """The named levels of the index become further columns, and mixed columns become text."""
    levels = [n for n, name in enumerate(frame.index.names) if name and name not in frame.columns]
    columns = [frame.iloc[:, p] for p in range(frame.shape[1])]
    columns += [frame.index.get_level_values(level).to_series() for level in levels]
    arrays = []
    for column in columns:
        try:
            arrays.append(pa.array(column))
        except (pa.ArrowException, OverflowError, TypeError):
            arrays.append(pa.array(column.map(str, na_action="ignore"), pa.string()))
    names = [str(column.name) for column in columns]
    return pa.table(arrays, names=names, metadata={_HAS_INDEX: b"1"} if levels else None)


def open_frame(frame: pa.Table, name: str = "the DataFrame", kind: str = "a table") -> Table:
    def parse(piece: tuple[int, pa.RecordBatch], positions: list[int]) -> Batch:
        places = Places(name, piece[0] + 1, unit="row")
        return Batch({p: _plain(piece[1].column(p), name) for p in positions}, places)

    batches = frame.to_batches(BATCH_ROWS)
    pieces = zip(np.cumsum([0, *map(len, batches)]).tolist(), batches)
    return _typed_table(name, kind, frame[:SAMPLE_ROWS], pieces, parse)


def open_parquet(stream: Stream) -> Table:
    import pyarrow.parquet as pq

    content = stream.name if stream.on_disk else pa.py_buffer(stream.file.read())
    file = pq.ParquetFile(content)
    names, about = file.schema_arrow.names, file.metadata

    def parse(piece: tuple[int, int], positions: list[int]) -> Batch:
        own = pq.ParquetFile(content, metadata=about)  # A reader serves one thread.
        rows = own.read_row_group(piece[0], [names[p] for p in positions], use_threads=False)
        columns = {p: _plain(rows[names[p]].combine_chunks(), stream.name) for p in positions}
        return Batch(columns, Places(stream.name, piece[1] + 1, unit="row"))

    sizes = [about.row_group(group).num_rows for group in range(about.num_row_groups)]
    pieces = zip(count(), np.cumsum([0, *sizes])[:-1].tolist())
    sample: Any = next(file.iter_batches(SAMPLE_ROWS), []) if about.num_rows else []
    return _typed_table(stream.name, "Parquet", sample, pieces, parse)


def _typed_table(name: str, kind: str, sample: Any, pieces: Iterable[Any], parse: Any) -> Table:
    if not len(sample):
        raise InputError(f"{name} has no ratings.")
    schema = sample.schema
    header = ["" if column.startswith("__index") else column for column in schema.names]
    cells = [["" if v is None else str(v) for v in c.to_pylist()] for c in sample.columns]
    # An index has no place in the order of the columns.
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    has_index = _HAS_INDEX in (schema.metadata or {}) or any(level in header for level in index)
    return Table(name, kind, header, pieces, parse, cells, has_order=not has_index)


def _plain(column: pa.Array, file: str) -> pa.Array:
    """The column as numbers, times or ordinary strings."""
    if pa.types.is_dictionary(column.type):
        return _plain(column.dictionary, file).take(column.indices)
    kind = column.type
    if pa.types.is_nested(kind):
        raise InputError(f"{file}: a column that is needed holds {kind}, not plain values.")
    if pa.types.is_primitive(kind):
        return column
    is_extension = isinstance(kind, pa.BaseExtensionType)
    if not is_extension and (text := cast_or_none(column.drop_null(), pa.string())) is not None:
        return column.cast(pa.string()) if column.null_count else text
    return pa.array([_spelled(value) for value in column.to_pylist()], pa.string())


def _spelled(value: object) -> str:
    """UUIDs and the like as they print, and raw bytes in hexadecimal."""
    return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)


def open_matrix_market(stream: Stream) -> Table:
    """Rows are users and columns are items, numbered from 1 as in the file."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    content = stream.file.read()
    try:
        _, _, entries, _, field, _ = mminfo(io.BytesIO(content))
        if entries > len(content) or field == "complex":
            raise ValueError(f"Its header announces {entries:,} {field} entries")
        matrix = coo_array(mmread(io.BytesIO(content)))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{stream.name} cannot be read as Matrix Market ({error}). Mend it or save it again."
        ) from None
    columns = {"user": matrix.row + 1, "item": matrix.col + 1}
    columns |= {} if field == "pattern" else {"rating": matrix.data}
    frame = pa.table({name: to_arrow(values) for name, values in columns.items()})
    return open_frame(frame, stream.name, "a Matrix Market matrix of users by items")
