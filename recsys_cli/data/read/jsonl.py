"""JSON Lines. Arrow parses lines whose values keep their types; `json` takes the rest."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json

from recsys_cli.data.read.chunks import Chunk, chunks
from recsys_cli.data.read.source import Stream
from recsys_cli.data.read.table import SAMPLE_ROWS, Batch, Places, Table, places_of_lines
from recsys_cli.support.errors import InputError

MAX_DEPTH = 100
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def open_json_lines(stream: Stream, encoding: str) -> Table:
    pieces = chunks(stream, encoding)
    first = next(pieces)
    records = [record for _, record in islice(_records(first), SAMPLE_ROWS)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not keys:
        raise InputError(f"{stream.name} has no ratings.")
    values = [[record.get(key) for record in records] for key in keys]
    types = [_arrow_type(column) for column in values]

    def parse(chunk: Chunk, positions: list[int]) -> Batch:
        schema = pa.schema({keys[p]: types[p] for p in positions})
        with suppress(pa.ArrowInvalid):
            table = arrow_json.read_json(
                pa.py_buffer(chunk.data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1),
                arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
            if len(table) == chunk.lines:
                columns = {p: table[keys[p]].combine_chunks() for p in positions}
                return Batch(columns, Places(chunk.file, chunk.first_line))
        rows = dict(_records(chunk))
        for (line, record), p in product(rows.items(), positions):
            if isinstance(record.get(keys[p]), list | dict):
                raise InputError(
                    f"{chunk.file}, line {line}: `{keys[p]}` holds a list or an object. Write one "
                    "line for each pair of user and item, with plain values."
                )
        columns = {
            p: pa.array([_cell(record.get(keys[p])) for record in rows.values()], pa.string())
            for p in positions
        }
        return Batch(columns, places_of_lines(chunk.file, chunk.first_line, list(rows)))

    sample = [[_cell(value) for value in column] for column in values]
    pieces = chain([first], pieces)
    return Table(stream.name, "JSON Lines", keys, pieces, parse, sample, has_order=False)


def _arrow_type(values: list[Any]) -> pa.DataType:
    kinds = {type(value) for value in values if value is not None}
    kind = float if kinds == {int, float} else next(iter(kinds), str)
    return _TYPES.get(kind, pa.string())


def _cell(value: object) -> str:
    """A value as Arrow's route would spell it: JSON's 7.0 is the number 7."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return "" if value is None else json.dumps(value)


def _records(chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and the object of each line that is not blank."""
    for number, line in chunk.numbered_lines():
        if not line.strip():
            continue
        try:
            if _is_too_deep(line):
                raise ValueError(f"it nests deeper than {MAX_DEPTH} levels")
            if not isinstance(record := json.loads(line), dict):
                raise ValueError("it is another kind of value")
        except ValueError as error:
            raise InputError(
                f"{chunk.file}, line {number}: this is not a JSON object "
                f"({getattr(error, 'msg', error)}). The file was being read as JSON Lines, which "
                "has one whole object on each line. Mend the line, or save the file in that form."
            ) from None
        yield number, record


def _is_too_deep(line: str) -> bool:
    if line.count("[") + line.count("{") <= MAX_DEPTH:
        return False
    marks = np.frombuffer(re.sub(r'"(?:[^"\\]|\\.)*+"?', "", line).encode(), np.uint8)
    steps = np.isin(marks, list(b"[{")).astype(int) - np.isin(marks, list(b"]}"))
    return bool(np.cumsum(steps).max(initial=0) > MAX_DEPTH)
