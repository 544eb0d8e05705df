"""Users' own tables: delimited text, Parquet and DataFrames."""

import io
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recsys_cli.data.interactions import narrowed
from recsys_cli.data.read.chunks import Chunk, Chunks
from recsys_cli.data.read.events import Batch, Events, to_batch
from recsys_cli.data.read.fields import Fields, Places, split_fields
from recsys_cli.data.read.plain import plain_table
from recsys_cli.data.read.roles import assign_roles
from recsys_cli.data.read.sniff import SAMPLE_ROWS, sniff
from recsys_cli.data.read.source import Source, Stream
from recsys_cli.data.read.times import ORDERS, Times, parse_times, seconds
from recsys_cli.data.read.values import Ids, check_range, first_true, parse_ids, parse_numbers
from recsys_cli.data.settings import Reading
from recsys_cli.support.errors import InputError

_BATCH_ROWS = 1 << 19


def read_table(source: Source, reading: Reading, with_times: bool) -> Events:
    events = Events(str(source))
    for stream in source.streams():
        if events.rows:
            raise InputError(f"{source} holds more than one ratings file. Keep one.")
        chunks = Chunks(stream, reading.encoding, quotes=reading.quotes is not False)
        if chunks.head.startswith(b"PAR1"):
            _read_parquet(stream, chunks.head, reading, with_times, events)
        elif chunks.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise InputError(
                f"{stream.name} is a workbook or an archive, not text. Save a workbook as CSV; "
                "give an archive its ending, .zip or .gz."
            )
        else:
            _read_text(chunks, reading, with_times, events)
    return events


def _wanted(roles: dict[str, int], with_times: bool) -> dict[str, int]:
    return {role: place for role, place in roles.items() if with_times or role != "timestamp"}


def _describe(roles: dict[str, int], header: list[str] | None) -> str:
    parts = [
        f"{role} = " + (f"`{header[roles[role]]}`" if header else f"column {roles[role] + 1}")
        for role in ("user", "item", "rating", "timestamp")
        if role in roles
    ]
    return ", ".join(parts if "rating" in roles else [*parts, "no ratings (each row counts 1)"])


def _read_text(chunks: Chunks, reading: Reading, with_times: bool, events: Events) -> None:
    pieces = iter(chunks)
    first = next(pieces, Chunk(chunks.name, 1, 0, b""))
    sniffed = sniff(first, reading)
    roles, header = sniffed.layout.columns, sniffed.header
    layout = replace(sniffed.layout, columns=_wanted(roles, with_times))

    def parse(chunk: Chunk) -> Batch:
        fields = plain_table(chunk, layout, reading.decimal) or split_fields(chunk, layout)
        if header and "rating" not in roles:
            _refuse_second_header(fields, header[roles["user"]], header[roles["item"]])
        return to_batch(fields, reading, layout.separator)

    events.collect(parse, chain([first.after(sniffed.preamble)], pieces))
    events.has_times, events.header = "timestamp" in roles, header
    events.description = f"{chunks.encoding} text, {sniffed.describe()}; {_describe(roles, header)}"


def _refuse_second_header(fields: Fields, user: str, item: str) -> None:
    if any(isinstance(fields.columns[role], np.ndarray) for role in ("user", "item")):
        return
    same = pc.and_(pc.equal(fields.columns["user"], user), pc.equal(fields.columns["item"], item))
    if (row := first_true(same)) is not None:
        raise InputError(f"{fields.places.of(row)}: the header is repeated. Remove the line.")


def _read_parquet(
    stream: Stream, head: bytes, reading: Reading, with_times: bool, events: Events
) -> None:
    plain = isinstance(stream.file, io.BufferedReader)
    try:
        file = pq.ParquetFile(stream.file if plain else pa.py_buffer(head + stream.file.read()))
        sample: Any = next(file.iter_batches(SAMPLE_ROWS), None)
        roles = _typed_roles(sample, reading, events)
        names = {role: sample.schema.names[p] for role, p in _wanted(roles, with_times).items()}
        _add_typed(file.iter_batches(_BATCH_ROWS, columns=names.values()), names, reading, events)
    except pa.ArrowException as error:
        raise InputError(f"{stream.name} cannot be read as Parquet ({error}).") from None
    events.description = f"Parquet; {events.description}"


def frame_to_table(frame: Any) -> pa.Table:
    """A pandas DataFrame, with columns of mixed types as text."""
    if not hasattr(frame, "iloc") or frame.ndim != 2:
        raise InputError(f"`data` must be a pandas DataFrame, not a {type(frame).__name__}.")
    if all(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for position in range(frame.shape[1]):
        column = frame.iloc[:, position]
        try:
            columns.append(pa.array(column))
        except (pa.ArrowException, OverflowError):
            columns.append(pa.array(column.astype("string")))
    return pa.table(columns, names=[str(name) for name in frame.columns])


def read_frame(table: pa.Table, reading: Reading, with_times: bool) -> Events:
    events = Events("the DataFrame")
    roles = _wanted(_typed_roles(table.slice(0, SAMPLE_ROWS), reading, events), with_times)
    table = table.select(list(roles.values())).rename_columns(list(roles))
    _add_typed(table.to_batches(_BATCH_ROWS), {role: role for role in roles}, reading, events)
    return events


def _typed_roles(sample: Any, reading: Reading, events: Events) -> dict[str, int]:
    if not sample:
        raise InputError(f"{events.name} has no ratings.")
    header = [name if not name.startswith("__index") else "" for name in sample.schema.names]
    cells = [[str(value) for value in column.to_pylist()] for column in sample.columns]
    roles = assign_roles(header, cells, reading.columns, events.name)
    events.has_times, events.header = "timestamp" in roles, header
    events.description = _describe(roles, header)
    return roles


def _add_typed(
    batches: Iterable[pa.RecordBatch], names: dict[str, str], reading: Reading, events: Events
) -> None:
    for batch in batches:
        places = Places(events.name, events.rows + 1, unit="row")
        columns = {role: _plain(batch[name], places, role) for role, name in names.items()}
        ratings = times = None
        if "rating" in columns:
            ratings = narrowed(_numbers(columns["rating"], places, "rating", reading))
        if "timestamp" in columns:
            times = _times(columns["timestamp"], places, reading)
        users, items = (_ids(columns[role], places, role) for role in ("user", "item"))
        events.add(Batch(places, users, items, ratings, times))


def _plain(column: pa.Array, places: Places, role: str) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_nested(column.type):
        raise InputError(f"{places.file}: the {role} column holds {column.type}, not plain values.")
    if (row := first_true(column.is_null(nan_is_null=True))) is not None:
        raise InputError(f"{places.of(row)}: the {role} is missing. Fill in or remove the row.")
    return column


def _ids(column: pa.Array, places: Places, role: str) -> Ids:
    if pa.types.is_floating(column.type) and pc.all(pc.equal(pc.floor(column), column)).as_py():
        column = pa.array([f"{value:.0f}" for value in column.to_pylist()], pa.string())
    if pa.types.is_integer(column.type) and len(column):
        numbers = column.to_numpy()
        if numbers.min() >= 0 and numbers.max() < 2**32:
            return numbers.astype(np.uint32)
    return parse_ids(column.cast(pa.string()), places, role)


def _numbers(column: pa.Array, places: Places, role: str, reading: Reading) -> np.ndarray:
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return check_range(np.asarray(column).astype(np.float64), places, role)
    return parse_numbers(column.cast(pa.string()), places, role, reading.decimal)


def _times(column: pa.Array, places: Places, reading: Reading) -> Times:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return Times(dict.fromkeys(ORDERS, seconds(column)))
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return Times(dict.fromkeys(ORDERS, _numbers(column, places, "timestamp", reading)))
    return parse_times(column.cast(pa.string()), places, reading.date_order, reading.decimal)
