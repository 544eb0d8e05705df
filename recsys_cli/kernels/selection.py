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


class Scratch(NamedTuple):
    keys: np.ndarray
    ids: np.ndarray
    counts: np.ndarray


def scratch_for(size: int) -> Scratch:
    return Scratch(*entries(size), np.empty(2 * size + 2, np.uint32))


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
def keep_best(found: Entries, size: int, n: int, scratch: np.ndarray) -> float:
    """Move the best n of `size` entries to the front, and return the worst key among them."""
    keys, ids = found
    for p in range(size):
        scratch[p] = keys[p]
    worst = nth_largest(scratch, size, n)
    better = tied = 0
    for p in range(size):
        better += keys[p] > worst
        if keys[p] == worst:
            scratch[tied] = -np.float64(ids[p])
            tied += 1
    last_id = -nth_largest(scratch, tied, n - better)
    kept = unsigned(0)
    for p in range(size):
        key, entry = keys[p], ids[p]
        keys[kept], ids[kept] = key, entry
        kept += unsigned((key > worst) | ((key == worst) & (entry <= last_id)))
    return worst


@inner
def _deal_into_buckets(found: Entries, size: int, n: int, scratch: Scratch) -> int:
    """Order the entries roughly, by a counting sort on their keys.

    Returns how many at the front include the best n, or 0 if those crowd into few buckets.
    """
    keys, ids = found
    top = bottom = keys[0]
    for p in range(size):
        scratch.keys[p], scratch.ids[p] = keys[p], ids[p]
        top, bottom = max(top, keys[p]), min(bottom, keys[p])
    scale = 2 * size / (top - bottom)
    if not 0 < scale < np.inf:
        return 0
    for bucket in range(2 * size + 2):
        scratch.counts[bucket] = 0
    for p in range(size):
        scratch.counts[unsigned(signed((top - keys[p]) * scale))] += 1
    before = needed = crowding = 0
    for bucket in range(2 * size + 2):
        count, scratch.counts[bucket] = signed(scratch.counts[bucket]), before
        if before < n:
            needed, crowding = before + count, crowding + count * count
        before += count
    if crowding > 40 * needed:
        return 0
    for p in range(size):
        bucket = signed((top - scratch.keys[p]) * scale)
        place = scratch.counts[unsigned(bucket)]
        keys[place], ids[place], scratch.counts[unsigned(bucket)] = (
            scratch.keys[p],
            scratch.ids[p],
            place + 1,
        )
    return needed


@inner
def sort_best(found: Entries, size: int, n: int, scratch: Scratch) -> int:
    """Put the best n of `size` entries at the front, in order, and return how many there are."""
    # Insertion finishes what the buckets begin. Failing that, it makes the runs for a merge sort.
    needed = _deal_into_buckets(found, size, n, scratch) if size > 24 else 0
    if needed == 0 and size > max(n, 24):
        keep_best(found, size, n, scratch.keys)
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
            scratch.keys[p], scratch.ids[p] = keys[p], ids[p]
        for start in range(unsigned(0), end - run, run + run):
            middle, stop = start + run, min(start + run + run, end)
            a, b, out = start, middle, start
            while a < middle and b < stop:
                tied = (scratch.keys[b] == scratch.keys[a]) & (scratch.ids[b] < scratch.ids[a])
                second = unsigned((scratch.keys[b] > scratch.keys[a]) | tied)
                source = a + second * (b - a)
                keys[out], ids[out] = scratch.keys[source], scratch.ids[source]
                a, b, out = a + one - second, b + second, out + one
            for p in range(middle - a):  # What is left of the second run is in place already.
                keys[out + p], ids[out + p] = scratch.keys[a + p], scratch.ids[a + p]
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
