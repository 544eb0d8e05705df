"""A table's rows as users, items, ratings and times, before repeated pairs are merged."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.interactions import narrowed
from recsys_cli.data.read.column import Column, Piece
from recsys_cli.data.read.ids import parse_ids
from recsys_cli.data.read.names import is_amount
from recsys_cli.data.read.roles import Roles, assign_roles, clock_of, describe_roles, position_of
from recsys_cli.data.read.table import Batch, Places, Table, first_true, while_reading
from recsys_cli.data.read.times import Times, plain_times, with_clock
from recsys_cli.data.read.values import (
    EMPTY,
    MISSING,
    as_text,
    is_missing,
    is_number,
    parse_numbers,
)
from recsys_cli.data.settings import Dataset, Selection
from recsys_cli.support import threads
from recsys_cli.support.arrow import to_mask, to_numpy
from recsys_cli.support.console import progress
from recsys_cli.support.errors import InputError


class _Rows(NamedTuple):
    places: Places
    users: Piece
    items: Piece
    ratings: NDArray[np.floating] | None
    times: Times | None


@dataclass
class Events:
    """The rows of one file, column by column."""

    table: Table
    roles: Roles
    counts: Counter[str] = field(default_factory=Counter)
    """The rows that were read, and those that each setting left out."""
    test_only: "Events | None" = None
    places: list[Places] = field(default_factory=list)
    users: Column = field(default_factory=Column)
    items: Column = field(default_factory=Column)
    ratings: Column = field(default_factory=Column)
    times: list[Times] = field(default_factory=list)

    @property
    def description(self) -> str:
        return f"{self.table.description}; {describe_roles(self.table, self.roles)}"

    @property
    def has_amounts(self) -> bool:
        """Whether the ratings are quantities or counts, by their column's name."""
        return "rating" in self.roles and is_amount(self.table.label(self.roles["rating"]))

    @property
    def sizes(self) -> list[int]:
        return self.users.sizes

    def add(self, rows: _Rows) -> None:
        if len(rows.users):
            self.places.append(rows.places)
            self.users.append(rows.users)
            self.items.append(rows.items)
            if rows.ratings is not None:
                self.ratings.append(rows.ratings)
            if rows.times is not None:
                self.times.append(rows.times)

    def place_of(self, row: int) -> str:
        n = int(np.searchsorted(np.cumsum(self.sizes), row, side="right"))
        return self.places[n].of(row - sum(self.sizes[:n]))


def read_events(
    table: Table,
    dataset: Dataset,
    test_only: Selection | None = None,
    wants_times: bool = False,
    needs_times: bool = False,
) -> Events:
    """Times are read if they are wanted, and also if they could decide between two ratings."""
    test_only = test_only or {}
    with while_reading(table.description):
        roles = assign_roles(table, dataset.columns, [*dataset.keep, *test_only])
    events = Events(table, roles, test_only=Events(table, roles) if test_only else None)
    may_decide = (
        "rating" in roles and table.has_conflicts and dataset.duplicates in (None, "latest")
    )
    if dataset.ordered or not (wants_times or needs_times or may_decide):
        roles = {role: position for role, position in roles.items() if role != "timestamp"}
    with while_reading(events.description):
        parser = _Parser(table, roles, dataset, test_only, needs_times)
        for counts, *pieces in progress(threads.imap(parser.parse, table.pieces), "Reading"):
            events.counts.update(counts)
            for part, piece in zip((events, events.test_only), pieces):
                if part:
                    part.add(piece)
        parser.check_not_empty(events)
    return events


class _Parser:
    """Applies `keep`, `missing`, `min_rating` and `test_only`, in this order, to each batch."""

    def __init__(
        self, table: Table, roles: Roles, dataset: Dataset, test_only: Selection, needs_times: bool
    ) -> None:
        if dataset.min_rating is not None and "rating" not in roles:
            raise InputError(
                f"{table.name} has no ratings for `dataset.min_rating` to compare. "
                "Set `dataset.columns.rating`, or remove the key."
            )
        self.table, self.roles, self.dataset = table, roles, dataset
        self.keep = self._by_position(dataset.keep, "dataset.keep")
        self.test_only = self._by_position(test_only, "split.test_only")
        self.clock = clock_of(table, roles)
        wanted = [*roles.values(), *self.keep, *self.test_only, self.clock]
        self.positions = [p for p in dict.fromkeys(wanted) if p is not None]
        self.markers = {
            role: self._markers(role) for role in roles if role != "timestamp" or needs_times
        }

    def _by_position(self, selection: Selection, key: str) -> dict[int, set[str]]:
        """A column may also go by its role."""
        by_role = {r: p for r, p in self.roles.items() if r not in (self.table.header or [])}
        return {
            by_role[name] if name in by_role else position_of(name, self.table, key): {
                _canonical(value) for value in values
            }
            for name, values in selection.items()
        }

    def _markers(self, role: str) -> tuple[str, ...]:
        """`NA` is an id among names, but a missing id among numbers. No user is `NULL`."""
        if role not in ("user", "item"):
            return MISSING
        cells = self.table.sample[self.roles[role]] if self.table.sample else []
        values = [cell for cell in cells if cell.lower() not in MISSING]
        if cells and all(map(is_number, values)):
            return MISSING
        return (*EMPTY, "null") if role == "user" else EMPTY

    def parse(self, source: Any) -> tuple[Any, ...]:
        batch = self.table.parse(source, self.positions)
        counts = Counter(read=len(batch), broken_lines_skipped=batch.broken)

        def kept(keep: NDArray[np.bool_], reason: str) -> Batch:
            counts[reason] = len(keep) - int(keep.sum())
            return batch.select(keep)

        if self.keep:
            batch = kept(_selected(batch, self.keep), "dropped_by_keep")
        if self.dataset.missing == "skip":
            gaps = [
                is_missing(as_text(batch.columns[self.roles[role]]), markers)
                for role, markers in self.markers.items()
            ]
            batch = kept(~np.any(gaps, axis=0), "missing_skipped")
        if self.dataset.min_rating is not None:
            batch = kept(self._ratings(batch) >= self.dataset.min_rating, "below_min_rating")
        if not self.test_only:
            return counts, self._piece(batch)
        tested = _selected(batch, self.test_only)
        counts["test_only"] = int(tested.sum())
        return counts, self._piece(batch.select(~tested)), self._piece(batch.select(tested))

    def _ratings(self, batch: Batch) -> NDArray[np.float64]:
        column, decimal = batch.columns[self.roles["rating"]], self.dataset.decimal
        return parse_numbers(column, batch.places, "rating", decimal, self.table.separator)

    def _piece(self, batch: Batch) -> _Rows:
        columns = {role: batch.columns[position] for role, position in self.roles.items()}
        users, items = (
            parse_ids(columns[role], batch.places, role, self.markers[role])
            for role in ("user", "item")
        )
        if self.table.header and self.table.sample and not isinstance(users, np.ndarray):
            self._refuse_second_header(batch, self.table.header)
        if self.clock is not None:
            columns["timestamp"] = with_clock(columns["timestamp"], batch.columns[self.clock])
        ratings = narrowed(self._ratings(batch)) if "rating" in columns else None
        times = plain_times(columns["timestamp"], batch.places) if "timestamp" in columns else None
        return _Rows(batch.places, users, items, ratings, times)

    def _refuse_second_header(self, batch: Batch, header: list[str]) -> None:
        same = [
            to_mask(pc.starts_with(text, header[p]))
            & (to_numpy(pc.utf8_length(text)) == len(header[p]))
            for p in (self.roles["user"], self.roles["item"])
            if pa.types.is_string((text := batch.columns[p]).type)
        ]
        if len(same) == 2 and (row := first_true(same[0] & same[1])) is not None:
            raise InputError(f"{batch.places.of(row)}: the header is repeated. Remove the line.")

    def check_not_empty(self, events: Events) -> None:
        counts, name = events.counts, self.table.name
        if self.keep and counts["dropped_by_keep"] == counts["read"] > 0:
            raise InputError(f"{name}: `dataset.keep` matches no row. {self._seen(self.keep)}")
        if events.test_only and not (events.sizes and events.test_only.sizes):
            fault = "no row" if events.sizes else "every row"
            seen = self._seen(self.test_only)
            raise InputError(f"{name}: `split.test_only` matches {fault}. {seen}")
        if not events.sizes:
            cause = " left after `dataset.missing` and `min_rating`" if counts["read"] else ""
            raise InputError(f"{name} has no ratings{cause}.")

    def _seen(self, selection: dict[int, set[str]]) -> str:
        return " ".join(
            f"The first values of {self.table.label(p)} are "
            f"{', '.join(f'`{cell[:24]}`' for cell in list(dict.fromkeys(cells))[:6])}."
            for p, cells in enumerate(self.table.sample)
            if p in selection
        )


def _canonical(value: str) -> str:
    """A config's 1 matches a file's 1.0, and its true a file's TRUE."""
    if value.lower() in ("true", "false"):
        return value.lower()
    return re.sub(r"^(-?\d+)\.0*$", r"\1", value)


def _selected(batch: Batch, selection: dict[int, set[str]]) -> NDArray[np.bool_]:
    """The rows that hold a listed value in each of the selection's columns."""
    keep = np.ones(len(batch), bool)
    for position, values in selection.items():
        encoded = as_text(batch.columns[position]).dictionary_encode()
        listed = [_canonical(value) in values for value in encoded.dictionary.to_pylist()]
        keep &= np.array(listed, bool)[to_numpy(encoded.indices)]
    return keep
