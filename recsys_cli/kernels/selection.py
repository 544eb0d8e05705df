"""Picking the best few of many. Best means the largest key, then the lowest id.

The loops avoid branches on the data, which a processor cannot predict.
"""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, signed, unsigned
from recsys_cli.kernels.vectors import larger


class Entries(NamedTuple):
    keys: np.ndarray
    ids: np.ndarray


def entries(size: int) -> Entries:
    return Entries(np.empty(size), np.empty(size, np.uint32))


class Spare(NamedTuple):
    keys: np.ndarray
    ids: np.ndarray
    counts: np.ndarray


def spare_for(size: int) -> Spare:
    return Spare(*entries(size), np.empty(2 * size + 2, np.uint32))


@inner
def nth_largest(values: np.ndarray, size: int, n: int) -> float:
    """Quickselect on `values[:size]`, which it reorders. n counts from 1."""
    low, high = 0, size
    while high - low > 1:
        a, b, c = values[low], values[(low + high) // 2], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        # If nothing is above the pivot, a second round splits off its equals.
        for with_equals in range(2):
            edge = unsigned(low)
            for p in range(unsigned(low), unsigned(high)):
                value = values[p]
                values[p] = values[edge]
                values[edge] = value
                edge += unsigned(value >= pivot if with_equals else value > pivot)
            if n <= signed(edge):
                if with_equals:
                    return pivot
                high = signed(edge)
                break
            if signed(edge) > low:
                low = signed(edge)
                break
    return values[low]


@inner
def keep_best(found: Entries, size: int, n: int, spare: np.ndarray) -> float:
    """Move the best n of `size` entries to the front, and return the worst key among them."""
    keys, ids = found
    for p in range(size):
        spare[p] = keys[p]
    worst = nth_largest(spare, size, n)
    better = tied = 0
    for p in range(size):
        better += keys[p] > worst
        if keys[p] == worst:
            spare[tied] = -np.float64(ids[p])
            tied += 1
    last_id = -nth_largest(spare, tied, n - better)
    kept = unsigned(0)
    for p in range(size):
        key, entry = keys[p], ids[p]
        keys[kept], ids[kept] = key, entry
        kept += unsigned((key > worst) | ((key == worst) & (entry <= last_id)))
    return worst


@inner
def _deal_into_buckets(found: Entries, size: int, n: int, spare: Spare) -> int:
    """Order the entries roughly, by a counting sort on their keys.

    Returns how many at the front include the best n, or 0 if those crowd into few buckets.
    """
    keys, ids = found
    top = bottom = keys[0]
    for p in range(size):
        spare.keys[p], spare.ids[p] = keys[p], ids[p]
        top, bottom = max(top, keys[p]), min(bottom, keys[p])
    scale = 2 * size / (top - bottom)
    if not 0 < scale < np.inf:
        return 0
    for bucket in range(2 * size + 2):
        spare.counts[bucket] = 0
    for p in range(size):
        spare.counts[unsigned(signed((top - keys[p]) * scale))] += 1
    before = needed = crowding = 0
    for bucket in range(2 * size + 2):
        count, spare.counts[bucket] = signed(spare.counts[bucket]), before
        if before < n:
            needed, crowding = before + count, crowding + count * count
        before += count
    if crowding > 40 * needed:
        return 0
    for p in range(size):
        bucket = signed((top - spare.keys[p]) * scale)
        place = spare.counts[unsigned(bucket)]
        keys[place], ids[place], spare.counts[unsigned(bucket)] = (
            spare.keys[p],
            spare.ids[p],
            place + 1,
        )
    return needed


@inner
def sort_best(found: Entries, size: int, n: int, spare: Spare) -> int:
    """Put the best n of `size` entries at the front, in order, and return how many there are."""
    # Insertion finishes what the buckets begin. Failing that, it makes the runs for a merge sort.
    needed = _deal_into_buckets(found, size, n, spare) if size > 24 else 0
    if needed == 0 and size > max(n, 24):
        keep_best(found, size, n, spare.keys)
        size = n
    run = unsigned(needed if needed else 16)
    keys, ids = found
    one, end = unsigned(1), unsigned(needed if needed else size)
    for start in range(unsigned(0), end, run):
        for p in range(start + one, min(start + run, end)):
            key, entry, q = keys[p], ids[p], p
            while q > start and (
                key > keys[q - one] or (key == keys[q - one] and entry < ids[q - one])
            ):
                keys[q], ids[q] = keys[q - one], ids[q - one]
                q -= one
            keys[q], ids[q] = key, entry
    while run < end:
        for p in range(end):
            spare.keys[p], spare.ids[p] = keys[p], ids[p]
        for start in range(unsigned(0), end - run, run + run):
            middle, stop = start + run, min(start + run + run, end)
            a, b, out = start, middle, start
            while a < middle and b < stop:
                tied = (spare.keys[b] == spare.keys[a]) & (spare.ids[b] < spare.ids[a])
                second = unsigned((spare.keys[b] > spare.keys[a]) | tied)
                source = a + second * (b - a)
                keys[out], ids[out] = spare.keys[source], spare.ids[source]
                a, b, out = a + one - second, b + second, out + one
            for p in range(middle - a):  # What is left of the second run is in place already.
                keys[out + p], ids[out + p] = spare.keys[a + p], spare.ids[a + p]
        run += run
    return min(size, n)


@inner
def shortlist(
    row: np.ndarray, size: int, n: int, least: float, peaks: np.ndarray, found: Entries
) -> int:
    """List the places in `row[:size]` that may hold its n largest values of `least` or more.

    The row is folded into lanes. The n-th largest of the lanes' peaks is a floor for the n-th
    largest value, and only lanes that reach it are searched. Near misses are listed too, so the
    row may be approximate. With n = 0, `least` alone decides. The places go to `found.ids`.
    """
    lanes = min(size, (max(2 * n, int(np.sqrt(size * (n or 64) / 4))) + 31) // 32 * 32)
    for lane in range(lanes):
        peaks[lane] = row[lane]
    for start in range(lanes, size, max(lanes, 1)):
        part = row[start:size]
        for lane in range(min(lanes, size - start)):
            peaks[lane] = larger(peaks[lane], part[lane])
    if 0 < n < lanes:
        for lane in range(lanes):
            found.keys[lane] = peaks[lane]
        floor = nth_largest(found.keys, lanes, n)
        least = max(least, floor - 1e-5 * abs(floor))
    reaching, chosen, count = found.keys.view(np.uint64), unsigned(0), unsigned(0)
    for lane in range(lanes):
        reaching[chosen] = lane
        chosen += unsigned(peaks[lane] >= least)
    for start in range(0, size, max(lanes, 1)):
        while chosen and start + signed(reaching[chosen - unsigned(1)]) >= size:
            chosen -= unsigned(1)
        for p in range(chosen):
            place = unsigned(start) + reaching[p]
            found.ids[count] = place
            count += unsigned(row[place] >= least)
    return signed(count)
