"""Events to interactions: index the ids, order the rows, and merge repeated pairs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.interactions import Interactions, narrowed
from recsys_cli.data.read.events import Events
from recsys_cli.data.read.ids import index_ids, join, rounded_id, twin_ids
from recsys_cli.data.read.table import first_true, while_reading
from recsys_cli.data.read.times import to_seconds
from recsys_cli.data.settings import Dataset
from recsys_cli.kernels.sparse import Csr, indptr_of, totals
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
    user_ids, users = _index(files, "user", [events.users for events in files])
    item_ids, items = _index(files, "item", [events.items for events in files])
    parts = []
    for events in files:
        with while_reading(events.description):
            starts = indptr_of(totals(users[0], len(user_ids)))
            order = _pair_order(users.pop(0), items[0])
            ratings = join(events.ratings) if events.ratings else np.ones(starts[-1], np.float32)
            rows = Csr(starts, _taken(items.pop(0), order), _taken(ratings, order), len(item_ids))
            del ratings
            data, repeats = Interactions(user_ids, item_ids, rows), _repeats(rows)
            differ = repeats[rows.data[repeats] != rows.data[repeats - 1]]
            by_latest = rule_for(events, dataset) == "latest" and not _refused(events, dataset)
            if needs_times or (by_latest and len(differ)):
                data = replace(data, times=_times(events, dataset, order))
            elif wants_times:
                with suppress(InputError):
                    data = replace(data, times=_times(events, dataset, order))
            events.times.clear()
            if len(repeats):
                data, order = _by_time(data, repeats, order)
                if fault := _fault(data, repeats, events, dataset, needs_times):
                    raise _complaint(data, fault, order, events.place_of)
        parts.append(data)
    return parts


def _index(files: list[Events], role: str, columns: list[list]) -> tuple[pa.Array, list[Indices]]:
    pieces = [pieces.pop(0) for pieces in columns for _ in range(len(pieces))]
    ids, indices = index_ids(pieces)
    parts = np.split(indices, np.cumsum([sum(events.sizes) for events in files])[:-1])

    def place(name: str) -> str:
        rows = (first_true(part == pc.index(ids, name).as_py()) for part in parts)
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
    return ids, parts


def _stable_order(keys: NDArray[Any]) -> Indices:
    """A stable argsort. NumPy sorts numbers far quicker, so each key carries its row's number."""
    if keys.dtype != np.uint32:
        return np.argsort(keys, kind="stable").astype(np.uint32)
    packed = np.left_shift(keys, 32, dtype=np.uint64)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)


def _pair_order(major: Indices, minor: NDArray[Any]) -> Indices | None:
    """The stable order by `major` and then by `minor`, or None if the rows are in it."""
    falls = minor[1:] < minor[:-1]
    if not np.any((major[1:] < major[:-1]) | ((major[1:] == major[:-1]) & falls)):
        return None
    order = _stable_order(minor) if falls.any() else None
    return _taken(order, _stable_order(_taken(major, order)))


def _taken(column: Any, order: Any) -> Any:
    """`column[order]`, where None stands for all rows in their order."""
    if column is None or order is None:
        return order if column is None else column
    pieces = np.array_split(order, len(order) // 1_000_000 + 1)
    return join(pieces, column.dtype, column.take)


def _repeats(rows: Csr) -> NDArray[np.int64]:
    """The entries that have the same user and item as the entry before."""
    same = np.zeros(len(rows.indices) + 1, bool)
    np.equal(rows.indices[1:], rows.indices[:-1], out=same[1:-1])
    same[rows.indptr] = False
    return np.flatnonzero(same)


def _times(events: Events, dataset: Dataset, order: Indices | None) -> NDArray[Any] | None:
    if dataset.ordered:
        return np.arange(sum(events.sizes), dtype=np.uint32) if order is None else order
    return _taken(to_seconds(events.times, events.places, dataset), order) if events.times else None


def _opens(size: int, repeats: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each entry is the first of its pair."""
    opens = np.ones(size, bool)
    opens[repeats] = False
    return opens


def _by_time(
    data: Interactions, repeats: NDArray[np.int64], order: Indices | None
) -> tuple[Interactions, Indices | None]:
    """Put the rows of each pair in order of time. `order` follows them."""
    if data.times is None:
        return data, order
    moves = _pair_order(np.cumsum(_opens(len(data), repeats), dtype=np.uint32), data.times)
    ratings = data.ratings.with_data(_taken(data.ratings.data, moves))
    return replace(data, ratings=ratings, times=_taken(data.times, moves)), _taken(order, moves)


def _refused(events: Events, dataset: Dataset) -> bool:
    """Whether any repeat is an error. Neither of two quantities stands for both."""
    return dataset.duplicates == "error" or (dataset.duplicates is None and events.has_amounts)


def _fault(
    data: Interactions, repeats: NDArray[np.int64], events: Events, dataset: Dataset, cut: bool
) -> tuple[int, str] | None:
    """The first repeat that the rule for duplicates does not settle, and what is wrong with it."""
    if _refused(events, dataset):
        return int(repeats[0]), "twice"
    if dataset.duplicates is not None:
        return None
    ratings, times = data.ratings.data, data.times
    ties = repeats[ratings[repeats] != ratings[repeats - 1]]
    if times is not None:
        ties = ties[times[ties] == times[ties - 1]]
        if not cut:  # Only a cut in time can make an earlier row the latest.
            lasts = np.append(np.flatnonzero(_opens(len(data), repeats))[1:], len(data)) - 1
            ties = ties[times[ties] == times[lasts[np.searchsorted(lasts, ties)]]]
    return (int(ties[0]), "in two ways, and no time tells which is later") if len(ties) else None


def _complaint(
    data: Interactions,
    fault: tuple[int, str],
    order: Indices | None,
    place_of: Callable[[int], str],
) -> InputError:
    entry, how = fault
    rows = sorted([entry - 1, entry] if order is None else order[entry - 1 : entry + 1].tolist())
    user = data.user_ids[int(np.searchsorted(data.ratings.indptr, entry, side="right")) - 1]
    item = data.item_ids[int(data.ratings.indices[entry])]
    places = " and ".join(map(place_of, rows))
    return InputError(f"{places}: user `{user}` has item `{item}` {how}. {_REMEDY}")


def merge(data: Interactions, rule: Rule) -> Interactions:
    """One rating for each pair, with its last time. A pair's rows must be in order of time."""
    rows, repeats = data.ratings, _repeats(data.ratings)
    if not len(repeats):
        return data
    firsts = np.flatnonzero(_opens(len(data), repeats))
    lasts = np.append(firsts[1:], len(data)) - 1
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
