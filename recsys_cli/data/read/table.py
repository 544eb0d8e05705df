"""What every reader gives: a table whose columns have no roles yet, to be parsed in batches."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recsys_cli.support.arrow import marked
from recsys_cli.support.errors import InputError

SAMPLE_ROWS = 200


class Places(NamedTuple):
    """Where a run of rows stands in its file."""

    file: str
    first: int
    gaps: NDArray[np.int64] = np.empty(0, np.int64)
    """For each line that is not a row, the number of rows before it."""
    unit: str = "line"
    starts: NDArray[np.int64] | None = None
    """If a line holds many rows: the first row of each line. The gaps are then dropped rows."""

    def of(self, row: int) -> str:
        offset = row + np.searchsorted(self.gaps, row, side="right")
        if self.starts is not None:
            offset = np.searchsorted(self.starts, offset, side="right") - 1
        return f"{self.file}, {self.unit} {self.first + offset}"

    def select(self, keep: NDArray[np.bool_]) -> "Places":
        dropped = np.flatnonzero(~keep)
        gaps = np.concatenate([self.gaps, dropped])
        return self._replace(gaps=np.sort(gaps - np.searchsorted(dropped, gaps)))


def places_of_lines(file: str, first: int, lines: list[int]) -> Places:
    """The places of rows that stand on these lines, none of which is before `first`."""
    return Places(file, first, np.repeat(np.arange(len(lines)), np.diff([first - 1, *lines]) - 1))


@dataclass(frozen=True)
class Batch:
    columns: dict[int, pa.Array]
    """Text or typed values, by the column's position from 0."""
    places: Places
    broken: int = 0
    """The lines that were skipped, in a file that is known to have broken ones."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def select(self, keep: NDArray[np.bool_]) -> "Batch":
        if keep.all():
            return self
        columns = {position: marked(column, keep) for position, column in self.columns.items()}
        return Batch(columns, self.places.select(keep), self.broken)


@dataclass
class Table:
    name: str
    description: str
    """How the file is being read, in words."""
    header: list[str] | None
    pieces: Iterable[Any]
    parse: Callable[[Any, list[int]], Batch]
    """A piece's columns at the given positions. Many threads call it at once."""
    sample: list[list[str]] = field(default_factory=list)
    """The first values of each column. A fixed layout needs none."""
    has_order: bool = True
    """Whether the order of the columns means something, as that of JSON keys does not."""
    has_conflicts: bool = True
    """Whether a pair may have two ratings, between which only their times could decide."""
    separator: str = ","

    @property
    def width(self) -> int:
        return len(self.header or self.sample)

    def label(self, position: int) -> str:
        name = self.header[position] if self.header else ""
        return f"`{name}`" if name else f"column {position + 1}"


@contextmanager
def while_reading(description: str) -> Iterator[None]:
    """Add to an error how the file was being read, since a wrong reading is often its cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}\nIt was being read as: {description}.") from None


@contextmanager
def outside_dataset(remedy: str) -> Iterator[None]:
    """The keys of `dataset` do not apply to a run or a file of labels, so an error about such a
    file loses the sentences that advise them, and gets `remedy`."""
    try:
        yield
    except InputError as error:
        lines = [line for line in str(error).split("\n") if not line.startswith("  columns:")]
        sentences = [re.split(r"(?<=\.) (?=[A-Z])", line) for line in lines]
        keys = re.compile(r"`(dataset[.:]|format:|keep:|evaluation\.)")
        kept = [" ".join(part for part in line if not keys.search(part)) for line in sentences]
        raise InputError("\n".join([*filter(None, kept), remedy])) from None


def first_true(mask: NDArray[np.bool_]) -> int | None:
    rows = np.flatnonzero(mask)
    return int(rows[0]) if len(rows) else None
