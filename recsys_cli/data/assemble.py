"""Events to interactions: index the ids, order the rows, and merge repeated pairs."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.interactions import Interactions, narrowed
from recsys_cli.data.read.column import Column
from recsys_cli.data.read.events import Events
from recsys_cli.data.read.ids import index_ids, rounded_id, twin_ids
from recsys_cli.data.read.table import first_true, while_reading
from recsys_cli.data.read.times import to_seconds
from recsys_cli.data.settings import Dataset
from recsys_cli.kernels.sparse import Csr, transpose
from recsys_cli.support.errors import InputError

Rule = Literal["latest", "sum"]
Indices = NDArray[np.uint32]

_REMEDY = (
    "Remove one, or set `dataset.duplicates` to `sum`, or to `latest` (the later line wins a "
    "tie). To count rows and ignore their values, set `dataset.columns.rating: null`."
)


def rule_for(events: Events, dataset: Dataset) -> Rule:
    """By default, rows without ratings are counted, and of several ratings the latest stands."""
    if dataset.duplicates in ("latest", "sum"):
        return dataset.duplicates
    return "latest" if "rating" in events.roles else "sum"


def assemble(
    files: list[Events],
    dataset: Dataset,
    wants_times: bool = False,
    needs_times: bool = False,
) -> list[Interactions]:
    """Each file's rows over the same users and items, by user, item, time and order in the file.

    Repeated pairs are checked against the rule for duplicates, but are not merged. The columns of
    the events are used up.
    """
    user_ids = _index(files, "user", [events.users for events in files])
    item_ids = _index(files, "item", [events.items for events in files])
    parts = []
    for events in files:
        pairs = _Pairs(events.users.release(), events.items.release(), len(user_ids), len(item_ids))
        ratings = events.ratings.release()
        if "rating" not in events.roles:
            ratings = np.ones(len(pairs.users), np.float32)
        rows = pairs.arranged(ratings)
        repeats = _repeats(rows)
        by_latest = rule_for(events, dataset) == "latest" and not _refused(events, dataset)
        conflict = by_latest and bool(np.any(rows.data[repeats] != rows.data[repeats - 1]))
        with while_reading(events.description):
            times = _times(events, dataset, needs_times or conflict, wants_times)
            order = None
            if times is not None and len(repeats):
                order = pairs.file_rows(times)
                rows, times = rows.with_data(ratings[order]), times[order]
            elif times is not None:
                del ratings
                times = pairs.arranged(times).data
            data = Interactions(user_ids, item_ids, rows, times)
            if len(repeats) and (fault := _fault(data, repeats, events, dataset, needs_times)):
                raise _complaint(data, fault, pairs.file_rows() if order is None else order, events)
        parts.append(data)
    return parts


class _Pairs(NamedTuple):
    """The user and the item of each row of a file."""

    users: Indices
    items: Indices
    height: int
    width: int

    def arranged(self, values: NDArray[Any]) -> Csr:
        """The rows' values by user, item and order in the file. Transposing is a stable sort."""
        users, items, height, width = self
        if _ascend(users):
            rows = Csr(_starts(users, height), items, values, width)
            in_order = not np.any((items[1:] < items[:-1]) & (users[1:] == users[:-1]))
            return rows if in_order else transpose(transpose(rows))
        if _ascend(items):
            return transpose(Csr(_starts(items, width), users, values, height))
        by_item = transpose(Csr(np.arange(len(items) + 1), items, values, width))
        return transpose(by_item._replace(indices=users[by_item.indices], width=height))

    def file_rows(self, times: NDArray[Any] | None = None) -> NDArray[Any]:
        """The number of each arranged row in the file. With `times`, a pair's rows follow them."""
        rows = np.arange(len(self.users), dtype=np.uint32) if times is None else _ascending(times)
        return self._replace(users=self.users[rows], items=self.items[rows]).arranged(rows).data


def _ascend(keys: Indices) -> bool:
    return not np.any(keys[1:] < keys[:-1])


def _starts(ascending: Indices, size: int) -> NDArray[np.int64]:
    return np.searchsorted(ascending, np.arange(size + 1, dtype=np.uint32))


def _index(files: list[Events], role: str, columns: list[Column]) -> pa.Array:
    ids = index_ids(columns)

    def place(name: str) -> str:
        rows = (first_true(one.values == pc.index(ids, name).as_py()) for one in columns)
        return next(events.place_of(row) for events, row in zip(files, rows) if row is not None)

    remedy = "Save the ids as text or as whole numbers."
    with while_reading(files[0].description):
        if name := rounded_id(ids):
            raise InputError(f"{place(name)}: the {role} `{name}` has lost digits. {remedy}")
        if twins := twin_ids(ids):
            shown = ", ".join(f"`{first}` and `{second}`" for first, second in twins[:3])
            raise InputError(
                f"{' and '.join(map(place, twins[0]))} spell one {role} in two ways, which would "
                f"count as two ids. Such pairs are {shown}. {remedy}"
            )
    return ids


def _ascending(times: NDArray[Any]) -> Indices:
    """A stable argsort. NumPy sorts numbers far quicker, so each time carries its row's number."""
    if times.dtype != np.uint32:
        return np.argsort(times, kind="stable").astype(np.uint32)
    packed = np.left_shift(times, 32, dtype=np.uint64) | np.arange(len(times), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)


def _repeats(rows: Csr) -> NDArray[np.int64]:
    """The entries that have the same user and item as the entry before."""
    same = np.zeros(len(rows.indices) + 1, bool)
    np.equal(rows.indices[1:], rows.indices[:-1], out=same[1:-1])
    same[rows.indptr] = False
    return np.flatnonzero(same)


def _times(events: Events, dataset: Dataset, needed: bool, wanted: bool) -> NDArray[Any] | None:
    """The file's times. Unreadable ones are an error only if they are needed."""
    pieces, events.times = events.times, []
    if dataset.ordered and (needed or wanted):
        return np.arange(sum(events.sizes), dtype=np.uint32)
    if pieces and (needed or wanted):
        with nullcontext() if needed else suppress(InputError):
            return to_seconds(pieces, dataset)
    return None


def _lasts(size: int, repeats: NDArray[np.int64]) -> NDArray[np.int64]:
    """The last entry of each pair."""
    is_last = np.ones(size, bool)
    is_last[repeats - 1] = False
    return np.flatnonzero(is_last)


def _refused(events: Events, dataset: Dataset) -> bool:
    """Whether any repeat is an error. Neither of two quantities stands for both."""
    return dataset.duplicates == "error" or (dataset.duplicates is None and events.has_amounts)


def _fault(
    data: Interactions, repeats: NDArray[np.int64], events: Events, dataset: Dataset, cut: bool
) -> tuple[int, str] | None:
    """The first repeat that the rule for duplicates does not settle, and what is wrong with it."""
    if _refused(events, dataset):
        return int(repeats[0]), "twice"
    if dataset.duplicates is not None or "rating" not in events.roles:
        return None
    ratings, times = data.ratings.data, data.times
    ties = repeats[ratings[repeats] != ratings[repeats - 1]]
    if times is not None:
        ties = ties[times[ties] == times[ties - 1]]
        if not cut:  # Only a cut in time can make an earlier row the latest.
            lasts = _lasts(len(data), repeats)
            ties = ties[times[ties] == times[lasts[np.searchsorted(lasts, ties)]]]
    return (int(ties[0]), "in two ways, and no time tells which is later") if len(ties) else None


def _complaint(
    data: Interactions, fault: tuple[int, str], order: Indices, events: Events
) -> InputError:
    entry, how = fault
    rows = sorted(order[entry - 1 : entry + 1].tolist())
    user = data.user_ids[int(np.searchsorted(data.ratings.indptr, entry, side="right")) - 1]
    item = data.item_ids[int(data.ratings.indices[entry])]
    places = " and ".join(map(events.place_of, rows))
    return InputError(f"{places}: user `{user}` has item `{item}` {how}. {_REMEDY}")


def merge(data: Interactions, rule: Rule) -> Interactions:
    """One rating for each pair, with its last time. A pair's rows must be in order of time."""
    rows, repeats = data.ratings, _repeats(data.ratings)
    if not len(repeats):
        return data
    lasts = _lasts(len(data), repeats)
    firsts = np.append(0, lasts[:-1] + 1)
    values = rows.data
    if rule == "latest":
        merged = values[lasts]
    else:
        if values.dtype == np.float64:  # Rounding must not depend on the order of the file's rows.
            values = values[np.lexsort((values, np.repeat(firsts, lasts - firsts + 1)))]
        merged = np.add.reduceat(values, firsts, dtype=np.float64)
    starts = np.searchsorted(firsts, rows.indptr)
    ratings = Csr(starts, rows.indices[firsts], narrowed(merged), rows.width)
    return replace(data, ratings=ratings, times=None if data.times is None else data.times[lasts])
