"""Events to interactions: index the ids, order the rows and settle repeated pairs."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from recsys_cli.data.interactions import Interactions, narrowed
from recsys_cli.data.read.events import Events
from recsys_cli.data.read.pieces import index_ids, join
from recsys_cli.data.read.times import settle_order
from recsys_cli.kernels.ordering import sort_rows
from recsys_cli.kernels.sparse import Csr
from recsys_cli.support.errors import InputError


def assemble(files: list[Events], rule: str | None, repeats: bool = False) -> list[Interactions]:
    """Each file's interactions, all over the same users and items."""
    for events in files:
        if not events.rows:
            raise InputError(f"{events.name} has no ratings.")
    user_ids, users = _index([events.users for events in files])
    item_ids, items = _index([events.items for events in files])
    seconds = settle_order([part for events in files for part in events.times])
    parts = []
    for events in files:
        times = [seconds.pop(0) for _ in range(len(events.times))]
        events.times.clear()
        pieces = {"rating": events.ratings, "time": times}
        columns = {"user": users.pop(0), "item": items.pop(0)}
        columns |= {name: join(column) for name, column in pieces.items() if column}
        if repeats:
            arrange(dict(columns), user_ids, item_ids, rule, events.place_of)
            order = np.lexsort((columns["time"], columns["item"], columns["user"]))
            starts = np.searchsorted(columns["user"][order], np.arange(len(user_ids) + 1))
            ratings = columns.get("rating", np.ones(len(order), np.float32))[order]
            rows = Csr(starts, columns["item"][order], ratings, len(item_ids))
            parts.append(Interactions(user_ids, item_ids, rows, columns["time"][order]))
        else:
            parts.append(arrange(columns, user_ids, item_ids, rule, events.place_of))
    return parts


def _index(columns: list[list]) -> tuple[pa.Array, list[np.ndarray]]:
    ends = np.cumsum([sum(map(len, pieces)) for pieces in columns])
    pieces = [pieces.pop(0) for pieces in columns for _ in range(len(pieces))]
    ids, indices = index_ids(pieces)
    return ids, np.split(indices, ends[:-1])


def arrange(
    columns: dict[str, np.ndarray],
    user_ids: pa.Array,
    item_ids: pa.Array,
    rule: str | None,
    place_of: Callable[[int], str] = str,
) -> Interactions:
    """`columns` holds user and item indices, and perhaps rating and time. It is used up."""
    starts, former_row = sort_rows(columns.pop("user"), columns, len(user_ids))
    items, ratings, times = columns["item"], columns.get("rating"), columns.get("time")

    opens = np.ones(len(items) + 1, bool)
    np.not_equal(items[1:], items[:-1], out=opens[1:-1])
    opens[starts] = True
    if opens.all():
        ratings = np.ones(len(items), np.float32) if ratings is None else ratings
        return Interactions(user_ids, item_ids, Csr(starts, items, ratings, len(item_ids)), times)

    def complaint(first: int, second: int, fault: str) -> InputError:
        user = user_ids[np.searchsorted(starts, first, side="right") - 1]
        return InputError(
            f"{place_of(former_row(first))} and {place_of(former_row(second))}: user `{user}` "
            f"rates item `{item_ids[items[first]]}` {fault}. Remove one, or set "
            "`dataset.duplicates` to `latest` (the later line wins a tie) or `sum`."
        )

    bounds = np.flatnonzero(opens)
    firsts, sizes = bounds[:-1], np.diff(bounds)
    if rule == "error":
        raise complaint((second := int(np.argmin(opens))) - 1, second, "twice")
    latest = None if times is None else np.maximum.reduceat(times, firsts)
    if ratings is None:
        merged = np.ones(len(firsts)) if rule == "latest" else sizes
    elif rule == "sum":
        merged = _sums(ratings, firsts, sizes)
    else:
        rows = np.arange(len(items))
        current = True if latest is None else times == np.repeat(latest, sizes)
        winners = np.maximum.reduceat(rows * current, firsts)
        merged = ratings[winners]
        conflicts = np.flatnonzero(current & (ratings != np.repeat(merged, sizes)))
        if len(conflicts) and rule is None:
            winner = winners[np.searchsorted(winners, conflicts[0])]
            raise complaint(conflicts[0], winner, "in two ways, and no time tells which is later")
    kept = Csr(np.searchsorted(bounds, starts), items[firsts], narrowed(merged), len(item_ids))
    return Interactions(user_ids, item_ids, kept, latest)


def _sums(ratings: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    if ratings.dtype == np.float64:  # Rounding must not depend on the order of rows in the file.
        ratings = ratings[np.lexsort((ratings, np.repeat(firsts, sizes)))]
    return np.add.reduceat(ratings, firsts, dtype=np.float64)
