"""The exact k nearest neighbours of a block of rows, under several similarities at once.

Each row of G is weighed in float32 first. Only the pairs that may be among the best k are then
weighed exactly.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.cooccurrence import LIGHT_SHARE, Index, sums_for
from recsys_cli.kernels.gram_rows import Terms, add_dense, add_sparse, terms_of
from recsys_cli.kernels.jit import inner, kernel, unsigned
from recsys_cli.kernels.selection import Entries, best_of_rows, entries, keep_best
from recsys_cli.kernels.shortlist import LANES, Sieve, shortlist, sieve_for
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.support.memory import aligned_zeros

ROW_TERMS = np.dtype([(name, np.float64) for name in ("scale", "offset", "own", "base")])


class Weighting(NamedTuple):
    """One similarity, in the form that all of them take:

        w(a,b) = scale[a] (G + offset[a]) / (own[a] other[b] + base[a] - overlap G)

    With `root`, the product own[a] other[b] stands under a square root. A pair counts only if
    G > 0 and w > `least`. A number stands for an array that is filled with it.
    """

    other: NDArray[np.number]
    own: NDArray[np.number] | float = 1
    base: NDArray[np.number] | float = 0
    offset: NDArray[np.number] | float = 0
    scale: NDArray[np.number] | float = 1
    overlap: float = 0
    root: bool = False
    least: float = 0


class Weightings(NamedTuple):
    """Several of them, along the first axis of each array."""

    rows: NDArray[np.void]
    """The ROW_TERMS of each row a."""
    other: NDArray[np.float64]
    rough: NDArray[np.floating]
    """`other` with its root taken, at the precision of the estimates' arithmetic."""
    root: NDArray[np.bool_]
    k: NDArray[np.int64]
    overlap: float
    least: float


def stack_weightings(index: Index, weightings: Sequence[Weighting], k: Sequence[int]) -> Weightings:
    """The weightings must agree in `overlap` and `least`."""
    rows = np.empty((len(weightings), index.rows.height), ROW_TERMS)
    for terms, weighting in zip(rows, weightings):
        for name in ROW_TERMS.names or ():
            terms[name] = getattr(weighting, name)
    other = np.array([one.other for one in weightings], float)
    rough = np.array([np.sqrt(one.other) if one.root else one.other for one in weightings], float)
    if index.dense is not None and max(rows["offset"].max(), rows["base"].max()) < 1e20:
        rough = rough.astype(np.float32)
    root, first = np.array([one.root for one in weightings]), weightings[0]
    return Weightings(
        rows, other, rough, root, np.array(k), float(first.overlap), float(first.least)
    )


class _Buffers(NamedTuple):
    sums: NDArray[np.number]
    """A whole row of G, or one tile of it at the front."""
    pairs: NDArray[np.uint16]
    met: NDArray[np.uint32]
    """The rows that a light row meets. The next two arrays hold their values, side by side."""
    met_sums: NDArray[np.number]
    met_rough: NDArray[np.floating]
    sieve: Sieve


class _Best(NamedTuple):
    """The best pairs so far, with one list for each similarity and row."""

    starts: NDArray[np.int64]
    sizes: NDArray[np.int64]
    floors: NDArray[np.float64]
    """The k-th best weight, once it is known."""
    found: Entries


def nearest(
    index: Index,
    weightings: Weightings,
    block: NDArray[np.int64],
    known: bool,
    ordered: Sequence[bool],
) -> list[Csr]:
    """For each similarity, the neighbours of each row in `block`, best first if `ordered`.

    A `known` row is a row of the indexed matrix, and is never its own neighbour.
    """
    total, tile, reach = index.columns.width, index.tile, index.reach[block]
    light = reach < LIGHT_SHARE * total
    starts = indptr_of(np.minimum(2 * weightings.k[:, None] + LANES, reach + 1).ravel())
    count = len(starts) - 1
    best = _Best(starts, np.zeros(count, np.int64), np.zeros(count), entries(starts[-1]))
    size = max(tile, reach[light].max(initial=0)) + LANES
    buffers = _Buffers(
        sums_for(index, max(total + 1, tile)),
        aligned_zeros((tile // 2,), np.uint16),
        np.empty(size, np.uint32),
        sums_for(index, size),
        np.empty(size, weightings.rough.dtype),
        sieve_for(size),
    )
    terms = terms_of(index.rows, index.columns, index.slots, block, light)
    selves = block if known else np.full(len(block), total)
    matrix = index.columns, index.dense, index.largest
    _nearest(*matrix, terms, block, selves, light, weightings, buffers, best)
    lists = []
    for s, sizes in enumerate(best.sizes.reshape(-1, len(block))):
        rows = Csr(starts[s * len(block) :], best.found.ids, best.found.keys, total)
        lists.append(best_of_rows(rows, weightings.k[s], ordered[s], sizes))
    return lists


@kernel
def _nearest(
    columns: Csr,
    dense: NDArray[np.uint16] | None,
    largest: int,
    terms: Terms,
    block: NDArray[np.int64],
    selves: NDArray[np.int64],
    light: NDArray[np.bool_],
    weightings: Weightings,
    buffers: _Buffers,
    best: _Best,
) -> None:
    """Light rows are summed whole, and the others tile by tile."""
    tile, met = 2 * len(buffers.pairs), buffers.met
    for first in range(0, columns.width, tile):
        for r in range(len(block)):
            if light[r] and first:
                continue
            sums = buffers.sums if light[r] else buffers.sums[:tile]
            if dense is not None:
                add_dense(dense[first // tile], largest, terms, r, buffers.pairs, sums)
            size = add_sparse(columns, terms, r, first, sums, met if light[r] else met[:0])
            if first <= selves[r] < first + len(sums):
                sums[selves[r] - first] = 0
            if light[r]:
                for p in range(size):
                    buffers.met_sums[p], sums[met[p]] = sums[met[p]], 0
                sums = buffers.met_sums[:size]
            else:
                sums = sums[: columns.width - first]

            for s in range(len(weightings.k)):
                row, rough = weightings.rows[s, block[r]], weightings.rough[s, first:]
                if light[r]:
                    for p in range(size):
                        buffers.met_rough[p] = rough[met[p]]
                    rough = buffers.met_rough
                estimates, number = buffers.sieve.estimates, s * len(block) + r
                _estimate(sums, row, rough, weightings.root[s], weightings.overlap, estimates)
                floor = best.floors[number] / row.scale
                listed = shortlist(len(sums), weightings.k[s], floor, buffers.sieve)
                places, ids = buffers.sieve.places[:listed], met if light[r] else met[:0]
                _collect(sums, places, ids, first, row, weightings, s, best, number)
            for t in range(0 if light[r] else len(sums)):
                sums[t] = 0


@inner
def _estimate(
    sums: NDArray[np.number],
    row: Any,
    rough: NDArray[np.floating],
    root: bool,
    overlap: float,
    estimates: NDArray[np.float32],
) -> None:
    """Roughly w / scale for each of the `sums` that is above 0, and -inf for the others."""
    cast = rough.dtype.type
    own = cast(np.sqrt(row.own) if root else row.own)
    offset, base, shared = cast(row.offset), cast(row.base), cast(overlap)
    for t in range(len(sums)):
        g = cast(sums[t])
        estimate = np.float32((g + offset) / (own * rough[t] + base - shared * g))
        estimates[t] = estimate if g > cast(0) else np.float32(-np.inf)


@inner
def _collect(
    sums: NDArray[np.number],
    places: NDArray[np.uint32],
    ids: NDArray[np.uint32],
    first: int,
    row: Any,
    weightings: Weightings,
    s: int,
    best: _Best,
    number: int,
) -> None:
    """Weigh some `places` exactly, and add them to one list. Without `ids`, `sums` is a tile."""
    k, root, start = weightings.k[s], weightings.root[s], best.starts[number]
    found, size = Entries(best.found.keys[start:], best.found.ids[start:]), best.sizes[number]
    for place in places:
        b = unsigned(ids[place] if len(ids) else first + place)
        g, norm = np.float64(sums[place]), row.own * weightings.other[s, b]
        if root and row.base == 0:
            weight = np.sqrt(g * g / norm)  # With one division of exact numbers, equal cosines tie.
        else:
            norm = np.sqrt(norm) if root else norm
            weight = (g + row.offset) / (norm + row.base - weightings.overlap * g)
        found.keys[unsigned(size)], found.ids[unsigned(size)] = weight * row.scale, b
        size += weight > weightings.least
        if start + size == best.starts[number + 1]:
            best.floors[number], size = keep_best(found, size, k), k
    more_tiles = len(ids) == 0 and first + len(sums) < weightings.other.shape[1]
    if more_tiles and best.floors[number] == 0 and size >= k:
        best.floors[number], size = keep_best(found, size, k), k
    best.sizes[number] = size
