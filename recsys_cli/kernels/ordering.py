"""Putting (user, item) rows in order.

One counting sort over all users would miss the processor's cache on every row. So the rows are
first dealt into buckets of consecutive users, and each bucket is then sorted by itself.
"""

from collections.abc import Callable

import numpy as np

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import gather, indptr_of, totals
from recsys_cli.support import threads

BUCKET_ROWS = 200_000
DIGIT_BITS = 12


def sort_rows(
    users: np.ndarray, columns: dict[str, np.ndarray], size: int
) -> tuple[np.ndarray, Callable[[int], int]]:
    """Replace each column by its stable order by user, then `columns["item"]`.

    Returns where each of the `size` users starts, and a function that tells where a row stood.
    """
    if _in_order(users, columns["item"]):
        return np.searchsorted(users, np.arange(size + 1, dtype=users.dtype)), int
    shift = min(size * BUCKET_ROWS // len(users), size).bit_length()
    buckets, cuts = (size - 1 >> shift) + 1, np.linspace(0, len(users), 17).astype(int)
    shares = [slice(*cuts[n : n + 2]) for n in range(16)]
    counts = np.zeros((len(shares) + 1, buckets), np.int64)
    threads.each(lambda n: _count(users[shares[n]], shift, counts[n + 1]), range(len(shares)))
    edges = indptr_of(counts.sum(axis=0))

    def dealt(column: np.ndarray) -> np.ndarray:
        out, cursors = np.empty_like(column), edges[:-1] + np.cumsum(counts, axis=0)
        jobs = zip(shares, cursors)
        threads.each(lambda job: _deal(users[job[0]], shift, column[job[0]], job[1], out), jobs)
        return out

    for name in columns:  # One at a time, to keep the peak of memory low.
        columns[name] = dealt(columns[name])
    slots = dealt(users)  # Each row's user at first, and later its former place in the bucket.

    def sort_bucket(bucket: int) -> np.ndarray:
        span = slice(*edges[bucket : bucket + 2])
        members = slots[span] - np.uint32(bucket << shift)
        lengths = totals(members, 1 << shift)
        slots[span] = order = _pair_order(members, columns["item"][span], lengths)
        for column in columns.values():
            gather(column[span].copy(), order, column[span])
        return lengths

    def former_row(row: int) -> int:
        bucket = np.searchsorted(edges, row, side="right") - 1
        return int(np.flatnonzero(users >> shift == bucket)[slots[row]])

    return indptr_of(np.concatenate(threads.each(sort_bucket, range(buckets)))[:size]), former_row


def _pair_order(users: np.ndarray, items: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A radix sort by item, unless each user's items ascend already, and then one by user."""
    order = np.arange(len(users), dtype=np.uint32)
    ascending = _ascend_by_user(users, items, np.zeros(len(lengths), np.uint32))
    for shift in range(0, 0 if ascending else int(items.max()).bit_length(), DIGIT_BITS):
        digits = items >> shift & (1 << DIGIT_BITS) - 1
        order = _by_keys(digits, order, totals(digits, 1 << DIGIT_BITS))
    return _by_keys(users, order, lengths)


def _by_keys(keys: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    out = np.empty_like(rows)
    _deal(gather(keys, rows, np.empty_like(keys)), 0, rows, indptr_of(counts), out)
    return out


@kernel
def _in_order(users: np.ndarray, items: np.ndarray) -> bool:
    for p in range(1, len(users)):
        if users[p] < users[p - 1] or (users[p] == users[p - 1] and items[p] < items[p - 1]):
            return False
    return True


@kernel
def _ascend_by_user(users: np.ndarray, items: np.ndarray, last_items: np.ndarray) -> bool:
    for p in range(len(users)):
        if items[p] < last_items[users[p]]:
            return False
        last_items[users[p]] = items[p]
    return True


@kernel
def _count(keys: np.ndarray, shift: int, counts: np.ndarray) -> None:
    for p in range(len(keys)):
        counts[unsigned(keys[p] >> shift)] += 1


@kernel
def _deal(
    keys: np.ndarray, shift: int, values: np.ndarray, cursors: np.ndarray, out: np.ndarray
) -> None:
    """One pass of a counting sort."""
    for p in range(len(keys)):
        bucket = unsigned(keys[p] >> shift)
        place = cursors[bucket]
        out[unsigned(place)], cursors[bucket] = values[p], place + 1
