"""Rows as they stand in the file, before duplicates are settled."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeVar

import numpy as np

from recsys_cli.data.interactions import narrowed
from recsys_cli.data.read.fields import Fields, Places
from recsys_cli.data.read.pieces import Slabs
from recsys_cli.data.read.times import Times, parse_times
from recsys_cli.data.read.values import Ids, parse_ids, parse_numbers
from recsys_cli.data.settings import Reading
from recsys_cli.support import threads
from recsys_cli.support.console import progress

T = TypeVar("T")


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

    def collect(self, parse: Callable[[T], Batch], chunks: Iterable[T]) -> Self:
        """Parse on all threads, and add the batches in order."""
        slabs = Slabs(), Slabs(), Slabs()

        def kept(chunk: T) -> Batch:
            places, users, items, ratings, times, skipped = parse(chunk)
            users, items = slabs[0].keep(users), slabs[1].keep(items)
            return Batch(places, users, items, slabs[2].keep(ratings), times, skipped)

        for batch in progress(threads.imap(kept, chunks), "Reading"):
            self.add(batch)
        return self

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
