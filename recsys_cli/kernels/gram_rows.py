"""Summing a row of G = R R' from the columns of R, which are kept as in `cooccurrence.Index`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.kernels.vectors import add_product, prefetch


class Terms(NamedTuple):
    """The entries of a block of rows. Each row has its dense columns first, then its sparse."""

    starts: NDArray[np.int64]
    middles: NDArray[np.int64]
    weights: NDArray[np.number]
    cursors: NDArray[np.int64]
    """A dense column's slot, or how far a sparse one has been read."""
    ends: NDArray[np.int64]


def terms_of(
    rows: Csr,
    columns: Csr,
    slots: NDArray[np.int32],
    block: NDArray[np.int64],
    light: NDArray[np.bool_],
) -> Terms:
    """The rows of the block that are `light` take all their columns as sparse."""
    starts = indptr_of(rows.indptr[block + 1] - rows.indptr[block])
    weights = np.empty(starts[-1], rows.data.dtype)
    cursors, ends = np.zeros((2, starts[-1] + 8), np.int64)
    terms = Terms(starts, np.empty(len(block), np.int64), weights, cursors, ends)
    _arrange(rows, columns.indptr, slots, block, light, terms)
    return terms


@kernel
def _arrange(
    rows: Csr,
    column_starts: NDArray[np.int64],
    slots: NDArray[np.int32],
    block: NDArray[np.int64],
    light: NDArray[np.bool_],
    terms: Terms,
) -> None:
    for r in range(len(block)):
        front, back = terms.starts[r], terms.starts[r + 1]
        for p in range(unsigned(rows.indptr[block[r]]), unsigned(rows.indptr[block[r] + 1])):
            x = rows.indices[p]
            dense = (slots[x] >= 0) & ~light[r]
            back -= not dense
            place = unsigned(front if dense else back)
            front += dense
            terms.weights[place] = rows.data[p]
            terms.cursors[place] = slots[x] if dense else column_starts[x]
            terms.ends[place] = column_starts[x + 1]
        terms.middles[r] = front


@inner
def add_dense(
    dense: NDArray[np.uint16],
    largest: int,
    terms: Terms,
    r: int,
    pairs: NDArray[np.uint16],
    sums: NDArray[np.int32],
) -> None:
    """Add row r's dense columns to `sums`.

    Bytes are multiplied and added two at a time, as 16-bit `pairs`. That is exact while no byte
    overflows, so they are emptied into `sums` before one can.
    """
    singles = pairs.view(np.uint8)
    e, stop = terms.starts[r], terms.middles[r]
    while e < stop:
        room = 255 // largest
        while e < stop and terms.weights[e] <= room:
            a, wa = dense[terms.cursors[e]], np.uint16(terms.weights[e])
            if e + 4 <= stop:
                b, wb = dense[terms.cursors[e + 1]], np.uint16(terms.weights[e + 1])
                c, wc = dense[terms.cursors[e + 2]], np.uint16(terms.weights[e + 2])
                d, wd = dense[terms.cursors[e + 3]], np.uint16(terms.weights[e + 3])
                if signed(wa + wb + wc + wd) <= room:
                    for t in range(len(pairs)):
                        total = add_product(add_product(pairs[t], wa, a[t]), wb, b[t])
                        pairs[t] = add_product(add_product(total, wc, c[t]), wd, d[t])
                    room -= signed(wa + wb + wc + wd)
                    e += 4
                    continue
            for t in range(len(pairs)):
                pairs[t] += wa * a[t]
            room -= signed(wa)
            e += 1
        for t in range(len(singles)):
            sums[t] += singles[t]
            singles[t] = 0


@inner
def add_sparse(
    columns: Csr,
    terms: Terms,
    r: int,
    first: int,
    sums: NDArray[np.number],
    met: NDArray[np.uint32],
) -> int:
    """Add row r's sparse columns to `sums`, the part of a row of G that starts at `first`.

    If `met` is not empty, it receives each place that was 0, and their number is returned.
    """
    start, stop, count = unsigned(first), unsigned(first + len(sums)), unsigned(0)
    rows, values = columns.indices, columns.data
    for e in range(terms.middles[r], terms.starts[r + 1]):
        coming = terms.cursors[e + 2]
        for ahead in (0, 16, 32):
            prefetch(rows, coming + ahead)
        prefetch(values, coming)
        p, end, weight = unsigned(terms.cursors[e]), unsigned(terms.ends[e]), terms.weights[e]
        if len(met):
            for q in range(p, end):
                place, before = rows[q], sums[rows[q]]
                sums[place], met[count] = before + weight * values[q], place
                count += unsigned(before == 0)
        elif columns.width <= len(sums):
            for q in range(p, end):
                sums[rows[q]] += weight * values[q]
        else:
            while p < end and rows[p] < stop:
                sums[rows[p] - start] += weight * values[p]
                p += unsigned(1)
            terms.cursors[e] = p
    return signed(count)
