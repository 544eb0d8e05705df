"""Picking the best few of many. Best means the largest key, and among equal keys the lowest id.

Hot loops count with booleans in place of branching on the data, which a processor cannot predict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.kernels.vectors import larger

FEW = 24
"""Up to this many entries are sorted by insertion alone."""


class Entries(NamedTuple):
    keys: NDArray[np.float64]
    ids: NDArray[np.uint32]


def entries(size: int) -> Entries:
    return Entries(np.empty(size), np.empty(size, np.uint32))


class Scratch(NamedTuple):
    keys: NDArray[np.float64]
    ids: NDArray[np.uint32]
    counts: NDArray[np.uint32]


def scratch_for(size: int) -> Scratch:
    return Scratch(*entries(size), np.empty(2 * size + 2, np.uint32))


@inner
def round_score(score: float) -> float:
    """Round to 40 bits, so that scores which differ only by rounding noise are a tie."""
    spread = score * 8193.0
    return spread - (spread - score) if abs(score) < 1e300 else score


@inner
def _beats(key: float, entry: int, rounded_key: float, other: int) -> bool:
    key = round_score(key)
    return (key > rounded_key) | ((key == rounded_key) & (entry < other))


@inner
def keep_best(found: Entries, size: int, n: int) -> float:
    """Move the best n of `size` entries to the front, the worst of them last. Return its key."""
    keys, ids = found  # This is quickselect.
    low, last, one = unsigned(0), unsigned(size - 1), unsigned(1)
    while True:
        middle = (low + last) >> one
        pivot, pivot_id = keys[middle], ids[middle]
        keys[middle], ids[middle] = keys[last], ids[last]
        edge, bar = low, round_score(pivot)
        for p in range(low, last):
            key, entry = keys[p], ids[p]
            keys[p], ids[p] = keys[edge], ids[edge]
            keys[edge], ids[edge] = key, entry
            edge += unsigned(_beats(key, entry, bar, pivot_id))
        keys[last], ids[last] = keys[edge], ids[edge]
        keys[edge], ids[edge] = pivot, pivot_id
        if signed(edge) == n - 1:
            return pivot
        if signed(edge) < n:
            low = edge + one
        else:
            last = edge - one


@inner
def _deal_into_buckets(found: Entries, size: int, scratch: Scratch) -> int:
    """Order the entries roughly, by a counting sort. Return the size of the fullest bucket."""
    keys, ids = found
    top = bottom = keys[0]
    for p in range(size):
        top, bottom = larger(top, keys[p]), -larger(-bottom, -keys[p])
    scale, counts = 2 * size / (top - bottom), scratch.counts
    if not 0 < scale < np.inf:
        return size
    for bucket in range(2 * size + 2):
        counts[bucket] = 0
    for p in range(size):
        scratch.keys[p], scratch.ids[p] = keys[p], ids[p]
        counts[unsigned(signed((top - keys[p]) * scale))] += 1
    before = fullest = 0
    for bucket in range(2 * size + 2):
        count, counts[bucket] = signed(counts[bucket]), before
        before, fullest = before + count, max(fullest, count)
    for p in range(size):
        bucket = unsigned(signed((top - scratch.keys[p]) * scale))
        keys[counts[bucket]], ids[counts[bucket]] = scratch.keys[p], scratch.ids[p]
        counts[bucket] += 1
    return fullest


@inner
def sort_best(found: Entries, size: int, n: int, scratch: Scratch) -> int:
    """Put the best n of `size` entries at the front, in order, and return how many there are."""
    if size > n + n // 2 + FEW:
        keep_best(found, size, n)
        size = n
    disorder = _deal_into_buckets(found, size, scratch) if size > FEW else 0
    # Shell sort finishes what the buckets begin. Mostly one pass of plain insertion is enough.
    keys, ids = found
    gap = unsigned(disorder // FEW * 3 + 1)
    while gap:
        for p in range(gap, unsigned(size)):
            key, entry, q = keys[p], ids[p], p
            bar = round_score(key)
            while q >= gap and not _beats(keys[q - gap], ids[q - gap], bar, entry):
                keys[q], ids[q] = keys[q - gap], ids[q - gap]
                q -= gap
            keys[q], ids[q] = key, entry
        gap = unsigned((signed(gap) + 1) // 3)
    return min(size, n)


def best_of_rows(
    rows: Csr, k: int, ordered: bool = False, lengths: NDArray[np.int64] | None = None
) -> Csr:
    """The k best entries of each row, or of its first `lengths`. It overwrites `rows`."""
    lengths = rows.lengths if lengths is None else lengths
    found = Entries(rows.data.astype(float, copy=False), rows.indices)
    indptr = indptr_of(np.minimum(lengths, k))
    best = Csr(indptr, np.empty(indptr[-1], np.uint32), np.empty(indptr[-1]), rows.width)
    scratch = scratch_for(lengths.max(initial=0))
    _best_of_rows(found, rows.indptr, lengths, k, ordered, scratch, best)
    return best


@kernel
def _best_of_rows(
    found: Entries,
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    k: int,
    ordered: bool,
    scratch: Scratch,
    best: Csr,
) -> None:
    for r in range(len(lengths)):
        row = Entries(found.keys[starts[r] :], found.ids[starts[r] :])
        if ordered:
            sort_best(row, lengths[r], k, scratch)
        elif lengths[r] > k:
            keep_best(row, lengths[r], k)
        keys, ids = best.data[best.indptr[r] :], best.indices[best.indptr[r] :]
        for p in range(min(lengths[r], k)):
            keys[p], ids[p] = row.keys[p], row.ids[p]
