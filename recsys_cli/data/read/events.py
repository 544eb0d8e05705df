"""Rows as they stand in the file, before duplicates are settled."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.interactions import narrowed
from recsys_cli.data.read.chunks import Chunk
from recsys_cli.data.read.fields import Fields, Layout, Places
from recsys_cli.data.read.times import Times, parse_times
from recsys_cli.data.read.values import Ids, parse_ids, parse_numbers
from recsys_cli.data.settings import Reading
from recsys_cli.kernels import digits
from recsys_cli.support import threads


class Batch(NamedTuple):
    places: Places
    users: Ids
    items: Ids
    ratings: np.ndarray | None
    times: Times | None
    skipped: int = 0


def to_batch(fields: Fields, reading: Reading, separator: str) -> Batch:
    columns, places, skipped = fields
    ratings = times = None
    if "rating" in columns:
        numbers = parse_numbers(columns["rating"], places, "rating", reading.decimal, separator)
        ratings = narrowed(numbers)
    if "timestamp" in columns:
        times = parse_times(columns["timestamp"], places, reading.date_order, reading.decimal)
    users, items = (parse_ids(columns[role], places, role) for role in ("user", "item"))
    return Batch(places, users, items, ratings, times, skipped)


def plain_batch(chunk: Chunk, layout: Layout, item: int = -1) -> Batch | None:
    """A quick route for rows of plain numbers. It declines any other chunk, and reports nothing."""
    if layout.separator not in (",", "\t", "|", " ", "::") or "timestamp" in layout.columns:
        return None
    roles = np.full(layout.width, digits.OTHER)
    for role, position in layout.columns.items():
        roles[position] = {"user": digits.USER, "item": digits.ITEM, "rating": digits.RATING}[role]
    parsed = digits.parse_digits(chunk.data, chunk.lines, layout.separator.encode(), roles, item)
    if parsed is None:
        return None
    ratings = _pooled(narrowed(parsed.ratings)) if "rating" in layout.columns else None
    places = Places(chunk.file, chunk.first_line, parsed.gaps)
    return Batch(places, _pooled(parsed.users), _pooled(parsed.items), ratings, None)


def _pooled(values: np.ndarray) -> np.ndarray:
    """A copy in Arrow's memory, which unlike a thread's heap goes back to the system in `join`."""
    copy = np.frombuffer(pa.allocate_buffer(values.nbytes), values.dtype)
    copy[:] = values
    return copy


@dataclass
class Events:
    """A file's rows, column by column, each column in the pieces in which it was read."""

    name: str
    description: str = ""
    """How the file was read."""
    has_times: bool = False
    """Whether there is a time column, read or not."""
    header: list[str] | None = None
    users: list[Ids] = field(default_factory=list)
    items: list[Ids] = field(default_factory=list)
    ratings: list[np.ndarray] = field(default_factory=list)
    times: list[Times] = field(default_factory=list)
    places: list[tuple[int, Places]] = field(default_factory=list)
    rows: int = 0
    skipped: int = 0

    def add(self, batch: Batch) -> None:
        self.skipped += batch.skipped
        if len(batch.users):
            self.places.append((self.rows, batch.places))
            self.rows += len(batch.users)
            self.users.append(batch.users)
            self.items.append(batch.items)
            self.ratings += [] if batch.ratings is None else [batch.ratings]
            self.times += [] if batch.times is None else [batch.times]

    def place_of(self, row: int) -> str:
        start, places = next(place for place in reversed(self.places) if place[0] <= row)
        return places.of(row - start)


def join(pieces: list[np.ndarray]) -> np.ndarray:
    """Concatenate and empty `pieces`, freeing each as it goes."""
    whole = np.empty(sum(map(len, pieces)), np.result_type(*{piece.dtype for piece in pieces}))
    end = len(whole)
    while pieces:
        piece = pieces.pop()
        whole[end - len(piece) : end] = piece
        end -= len(piece)
        if len(pieces) % 16 == 0:
            pa.default_memory_pool().release_unused()
    return whole


def index_ids(pieces: list[Ids]) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids in sorted order, and each row's index among them. Empties `pieces`."""
    rows = sum(map(len, pieces))
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        largest = max(int(piece.max()) for piece in pieces)
        if largest < 4 * rows + 100_000:
            return _index_numbers(join(pieces), largest)
    encoded = threads.each(_as_dictionary, pieces)
    pieces.clear()
    spellings = pa.concat_arrays([piece.dictionary for piece in encoded]).dictionary_encode()
    order = _sorted_order(spellings.dictionary)
    ranks = np.argsort(order).astype(np.uint32)[spellings.indices.to_numpy()]
    indices, start, first = np.empty(rows, np.uint32), 0, 0
    for piece in encoded:
        indices[start : (start := start + len(piece))] = ranks[first:][piece.indices.to_numpy()]
        first += len(piece.dictionary)
    return spellings.dictionary.take(order), indices


def _index_numbers(numbers: np.ndarray, largest: int) -> tuple[pa.Array, np.ndarray]:
    parts = np.array_split(numbers, len(numbers) // 200_000 + 1)
    present = np.zeros(largest + 1, bool)
    threads.each(lambda part: present.put(part, True), parts)
    ranks = np.cumsum(present, dtype=np.uint32) - np.uint32(1)
    threads.each(lambda part: np.copyto(part, ranks.take(part)), parts)
    return pa.array(np.flatnonzero(present)).cast(pa.string()), numbers


def _as_dictionary(ids: Ids) -> pa.DictionaryArray:
    if not isinstance(ids, np.ndarray):
        return ids
    encoded = pa.array(ids).dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.string()))


def _sorted_order(names: pa.Array) -> np.ndarray:
    """By value if all are integers (`7.0` too), and then by text, which tells `007` from `7`."""
    keys = {"text": names}
    whole = r"^[+-]?([0-9]{1,60}(\.0*)?|[0-9](\.[0-9]{1,30})?E\+[0-5][0-9])$"
    if pc.all(pc.match_substring_regex(names, whole)).as_py():
        with suppress(pa.ArrowInvalid):
            keys = {"value": names.cast(pa.decimal256(76, 0))} | keys
    return pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]).to_numpy()
