"""Putting (user, item) rows in order."""

import numpy as np

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import starts_of, totals


def pair_order(users: np.ndarray, items: np.ndarray, shape: tuple[int, int]) -> np.ndarray | None:
    """The stable order by user, then item. None if the rows are in that order already."""
    in_order, grouped = _survey(users, items, np.zeros(shape[0], np.uint32))
    if in_order:
        return None
    order = np.empty(0, np.uint32)
    for keys, size in [(items, shape[1]), (users, shape[0])][grouped:]:
        previous, order = order, np.empty(len(keys), np.uint32)
        _distribute(keys, previous, starts_of(totals(keys, size)), order)
    return order


@kernel
def _survey(users: np.ndarray, items: np.ndarray, last_items: np.ndarray) -> tuple[bool, bool]:
    """Whether the rows are in order, and whether at least each user's items are."""
    in_order = True
    for p in range(len(users)):
        if items[p] < last_items[users[p]]:
            return False, False
        last_items[users[p]] = items[p]
        in_order &= p == 0 or users[p - 1] <= users[p]
    return in_order, True


@kernel
def _distribute(
    keys: np.ndarray, previous: np.ndarray, cursors: np.ndarray, order: np.ndarray
) -> None:
    """One pass of a counting sort, over the rows in `previous` order (if it is not empty)."""
    for p in range(unsigned(len(keys))):
        row = unsigned(previous[p]) if len(previous) else p
        order[unsigned(cursors[keys[row]])] = row
        cursors[keys[row]] += 1
