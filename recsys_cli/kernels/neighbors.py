"""The exact k nearest neighbours of a block of rows, under several similarities at once."""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.cooccurrence import (
    Index,
    Terms,
    accumulators,
    add_dense,
    add_sparse,
    terms_of,
)
from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.ranking import round_score
from recsys_cli.kernels.selection import (
    Entries,
    Scratch,
    entries,
    keep_best,
    scratch_for,
    shortlist,
    sort_best,
)
from recsys_cli.kernels.sparse import Csr, indptr_of


class Weighting(NamedTuple):
    """One similarity, in the form that all of them take:

        w(a,b) = (G + offset[a]) / (own[a] other[b] + base[a] - overlap G)

    With `root`, the product own[a] other[b] stands under a square root. A pair counts only if
    G > 0 and w > `least`. Stacked, each field has a leading axis over similarities.
    """

    offset: np.ndarray
    own: np.ndarray
    other: np.ndarray
    base: np.ndarray
    overlap: np.ndarray
    root: np.ndarray
    least: np.ndarray
    noisy: np.ndarray
    """Whether G is inexact even for whole ratings, so that w must be rounded for ties to show."""


class Search(NamedTuple):
    weightings: Weighting
    rough: np.ndarray
    """`other`, its root taken, at the precision of the quick first look at each tile."""
    k: np.ndarray
    ordered: np.ndarray
    """Whether each list is wanted best first."""


def search_for(
    index: Index, weightings: list[Weighting], k: list[int], ordered: list[bool]
) -> Search:
    stacked = Weighting(*(np.stack(field) for field in zip(*weightings)))
    rough = np.where(stacked.root[:, None], np.sqrt(stacked.other), stacked.other)
    precision = np.float32 if index.largest and _suits_float32(stacked) else np.float64
    return Search(stacked, rough.astype(precision), np.array(k), np.array(ordered))


def _suits_float32(weightings: Weighting) -> bool:
    return max(weightings.offset.max(), weightings.base.max()) < 1e20


class _Tile(NamedTuple):
    sums: np.ndarray
    pairs: np.ndarray
    guesses: np.ndarray
    peaks: np.ndarray
    scalars: np.ndarray
    met: np.ndarray
    listed: np.ndarray
    found: Entries


class _Heaps(NamedTuple):
    """The best pairs so far, for each similarity and row."""

    starts: np.ndarray
    sizes: np.ndarray
    floors: np.ndarray
    """The weight that a pair must reach to matter."""
    found: Entries
    scratch: Scratch


def nearest(index: Index, search: Search, block: np.ndarray) -> list[Csr]:
    """For each similarity, the neighbours of each row in `block`, with their weights."""
    size, precision = index.tile, search.rough.dtype
    room = np.minimum(2 * search.k[:, None], index.reach[block] + 1).ravel()
    starts = indptr_of(room)
    heaps = _Heaps(
        starts,
        np.zeros(len(room), np.int64),
        np.zeros(len(room)),
        entries(starts[-1]),
        scratch_for(room.max()),
    )
    tile = _Tile(
        *accumulators(index),
        np.empty(size, precision),
        np.empty(size, precision),
        np.empty(5, precision),
        np.empty(size, np.uint32),
        np.zeros(size, bool),
        entries(size + 1),
    )
    _nearest(index, search, block, terms_of(index, block), tile, heaps)
    lists, first = [], 0
    for sizes in heaps.sizes.reshape(-1, len(block)):
        part = slice(first, first := first + int(sizes.sum()))
        weights, ids = heaps.found
        lists.append(
            Csr(indptr_of(sizes), ids[part].copy(), weights[part].copy(), len(index.reach))
        )
    return lists


@kernel
def _nearest(
    index: Index, search: Search, block: np.ndarray, terms: Terms, tile: _Tile, heaps: _Heaps
) -> None:
    total, sums = len(index.reach), tile.sums
    for first in range(0, total, index.tile):
        size = min(index.tile, total - first)
        for r in range(len(block)):
            a = block[r]
            # A row that meets few others lists them, and never looks at the whole tile.
            light = terms.starts[r] == terms.middles[r] and 4 * index.reach[a] < min(
                total, len(sums)
            )
            add_dense(index.dense[first // index.tile], index.largest, terms, r, tile.pairs, sums)
            met = add_sparse(index.columns, terms, r, first, sums, tile.met[: light * index.tile])
            if first <= a < first + size:
                sums[a - first] = 0
            distinct = signed(0)
            for p in range(met):
                place = tile.met[p]
                tile.found.ids[distinct] = place
                distinct += (sums[place] > 0) & ~tile.listed[place]
                tile.listed[place] = True
            for s in range(len(search.k)):
                heap = s * len(block) + r
                count = distinct
                if not light:
                    count = _look(search, s, a, first, size, index.unit, heaps.floors[heap], tile)
                if count:
                    _collect(search, s, a, first, count, index.unit, tile, heaps, heap)
            for p in range(met):
                sums[tile.met[p]], tile.listed[tile.met[p]] = 0, False
            for t in range(0 if light else len(sums)):
                sums[t] = 0
    _finish(search, len(block), heaps)


@inner
def _look(
    search: Search, s: int, a: int, first: int, size: int, unit: float, floor: float, tile: _Tile
) -> int:
    """Weigh a whole tile roughly, and list the places that may be neighbours."""
    weighting, scalars, guesses = search.weightings, tile.scalars, tile.guesses
    own = np.sqrt(weighting.own[s, a]) if weighting.root[s] else weighting.own[s, a]
    # Passing through `scalars` gives each number the precision of the guesses.
    scalars[0], scalars[1] = weighting.offset[s, a] / unit, own / unit
    scalars[2], scalars[3], scalars[4] = weighting.base[s, a] / unit, weighting.overlap[s], 0
    offset, scale, base, overlap, zero = scalars[0], scalars[1], scalars[2], scalars[3], scalars[4]
    other = search.rough[s, first:]
    for t in range(size):
        g = guesses.dtype.type(tile.sums[t])
        guess = (g + offset) / (scale * other[t] + base - overlap * g)
        guesses[t] = guess if g > zero else zero
    least = max(floor * (1 - 1e-5), 1e-300)
    return shortlist(guesses, size, 0 if floor else search.k[s], least, tile.peaks, tile.found)


@inner
def _collect(
    search: Search,
    s: int,
    a: int,
    first: int,
    count: int,
    unit: float,
    tile: _Tile,
    heaps: _Heaps,
    heap: int,
) -> None:
    """Weigh the listed places exactly, and add them to the row's best so far."""
    weighting, k = search.weightings, search.k[s]
    offset, own, base = weighting.offset[s, a], weighting.own[s, a], weighting.base[s, a]
    start, stop = heaps.starts[heap], heaps.starts[heap + 1]
    best = Entries(heaps.found.keys[start:stop], heaps.found.ids[start:stop])
    size, floor = heaps.sizes[heap], heaps.floors[heap]
    for p in range(count):
        g, b = tile.sums[tile.found.ids[p]] * unit, unsigned(first + tile.found.ids[p])
        norm = own * weighting.other[s, b]
        if weighting.root[s] and base == 0:
            weight = np.sqrt(g * g / norm)  # One division of exact numbers: equal cosines tie.
        else:
            norm = np.sqrt(norm) if weighting.root[s] else norm
            weight = (g + offset) / (norm + base - weighting.overlap[s] * g)
        weight = round_score(weight) if weighting.noisy[s] else weight
        best.keys[size], best.ids[size] = weight, b
        size += (weight >= floor) & (weight > weighting.least[s])
        if size == stop - start:
            floor, size = keep_best(best, size, k, heaps.scratch.keys), k
    if floor == 0 and size > k and first + len(tile.sums) < search.rough.shape[1]:
        floor, size = keep_best(best, size, k, heaps.scratch.keys), k
    heaps.sizes[heap], heaps.floors[heap] = size, floor


@inner
def _finish(search: Search, rows: int, heaps: _Heaps) -> None:
    """Cut each list to k, and close the gaps between lists."""
    packed = 0
    for heap in range(len(heaps.sizes)):
        s, start, size = heap // rows, heaps.starts[heap], heaps.sizes[heap]
        best = Entries(heaps.found.keys[start:], heaps.found.ids[start:])
        if search.ordered[s]:
            sort_best(best, size, search.k[s], heaps.scratch)
        elif size > search.k[s]:
            keep_best(best, size, search.k[s], heaps.scratch.keys)
        heaps.sizes[heap] = min(size, search.k[s])
        for p in range(heaps.sizes[heap]):
            heaps.found.keys[packed], heaps.found.ids[packed] = best.keys[p], best.ids[p]
            packed += 1
