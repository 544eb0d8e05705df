"""Rows of G = R R', one tile of columns at a time.

A column of R that many rows share is also kept densely, one byte an entry, and is added 32 entries
to an instruction. The long tail is added entry by entry. Small whole weights (and half stars) are
summed as integers, so G is exact; other weights take the sparse route alone, in float64.
"""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.sparse import Csr, row_sums, sums_over_entries, transpose
from recsys_cli.kernels.vectors import add_product, prefetch
from recsys_cli.support import threads

TILE = 16384
"""Columns of G that are summed at once: few enough to stay in the processor's cache."""
DENSE_SHARE = 1 / 30
"""A column this full is quicker to add densely."""
DENSE_BYTES = 600_000_000
LARGEST_CODE = 15
"""The product of two weights must fit in a byte."""


class Index(NamedTuple):
    rows: Csr
    columns: Csr
    """The transpose of `rows`."""
    dense: np.ndarray
    """Tiles x slots x pairs of bytes."""
    slots: np.ndarray
    """Each column's place in `dense`, or -1."""
    tile: int
    largest: int
    """The largest stored weight."""
    unit: float
    """The value of G that a stored sum of 1 stands for."""
    reach: np.ndarray
    """For each row, an upper bound on the number of rows that it meets."""
    cost: np.ndarray
    """For each row, about how many sparse additions its row of G is worth."""


def build_index(rows: Csr, columns: Csr | None = None) -> Index:
    """Prepare R, given as `rows`, and as `columns` too if its transpose is at hand."""
    scale = _whole_scale(rows)

    def stored(matrix: Csr) -> Csr:
        if not scale:
            return matrix.with_data(matrix.data.astype(np.float64, copy=False))
        codes = np.empty(len(matrix.data), np.uint8)
        return matrix.with_data(np.multiply(matrix.data, scale, out=codes, casting="unsafe"))

    rows = stored(rows)
    columns = transpose(rows) if columns is None else stored(columns)
    size, lengths = rows.height, columns.lengths
    tiles = 1 if size <= 2 * TILE else -(-size // TILE)
    tile = -(-size // (128 * tiles)) * 128
    popular = np.flatnonzero(lengths >= max(DENSE_SHARE * size, 8) if scale else [])
    popular = popular[np.argsort(-lengths[popular])][: DENSE_BYTES // size]
    slots = np.full(rows.width, -1, np.int32)
    slots[popular] = np.arange(len(popular))
    dense = np.zeros((tiles, len(popular), tile), np.uint8)
    if len(popular):
        parts = np.array_split(popular, 8)
        threads.each(lambda part: _spread(columns, part, slots, dense), parts)
    reach = np.minimum(sums_over_entries(rows, lengths), size).astype(np.int64)
    cost = sums_over_entries(rows, np.where(slots < 0, lengths + tiles, size // 32)) + reach + 50
    return Index(
        rows,
        columns,
        dense.view(np.uint16),
        slots,
        tile,
        int(rows.data.max(initial=1)) if scale else 0,
        1 / (scale or 1) ** 2,
        reach,
        cost,
    )


def _whole_scale(rows: Csr) -> int:
    """The factor that turns the weights into small whole numbers, or 0."""
    values = rows.data
    if not len(values):
        return 1
    largest = float(values.max())
    parts = np.array_split(values, len(values) // 100_000 + 1)
    for scale in (1, 2, 4):
        if largest * scale > LARGEST_CODE or values.min() <= 0:
            break
        if all(np.array_equal(part * scale, np.rint(part * scale)) for part in parts):
            fits = (largest * scale) ** 2 * rows.width < 2**31
            return scale if fits or row_sums(rows, squared=True).max() * scale**2 < 2**31 else 0
    return 0


@kernel
def _spread(columns: Csr, chosen: np.ndarray, slots: np.ndarray, dense: np.ndarray) -> None:
    tile = np.uint32(dense.shape[2])
    for x in chosen:
        for p in range(unsigned(columns.indptr[x]), unsigned(columns.indptr[x + 1])):
            row = columns.indices[p]
            dense[row // tile, slots[x], row % tile] = columns.data[p]


class Terms(NamedTuple):
    """The entries of a block of rows. Each row has its dense columns first, then its sparse."""

    starts: np.ndarray
    middles: np.ndarray
    weights: np.ndarray
    cursors: np.ndarray
    """A dense column's slot, or how far a sparse one has been read."""
    ends: np.ndarray


def terms_of(index: Index, block: np.ndarray) -> Terms:
    size = int((index.rows.indptr[block + 1] - index.rows.indptr[block]).sum())
    terms = Terms(
        np.zeros(len(block) + 1, np.int64),
        np.empty(len(block), np.int64),
        np.empty(size, index.rows.data.dtype),
        np.zeros(size + 8, np.int64),
        np.empty(size, np.int64),
    )
    _arrange(index.rows, index.columns.indptr, index.slots, block, terms)
    return terms


@kernel
def _arrange(
    rows: Csr, column_starts: np.ndarray, slots: np.ndarray, block: np.ndarray, terms: Terms
) -> None:
    for r in range(len(block)):
        start, stop = rows.indptr[block[r]], rows.indptr[block[r] + 1]
        front = terms.starts[r]
        back = terms.starts[r + 1] = front + stop - start
        for p in range(unsigned(start), unsigned(stop)):
            x = rows.indices[p]
            dense = slots[x] >= 0
            back -= not dense
            place = unsigned(front if dense else back)
            front += dense
            terms.weights[place] = rows.data[p]
            terms.cursors[place] = slots[x] if dense else column_starts[x]
            terms.ends[place] = column_starts[x + 1]
        terms.middles[r] = front


@inner
def add_dense(
    dense: np.ndarray, largest: int, terms: Terms, r: int, pairs: np.ndarray, sums: np.ndarray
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
    columns: Csr, terms: Terms, r: int, first: int, sums: np.ndarray, met: np.ndarray
) -> int:
    """Add row r's sparse columns to `sums`, the tile that starts at `first`.

    If `met` has room, it receives the place of every addition. Returns their number then.
    """
    start, stop, count = unsigned(first), unsigned(first + len(sums)), 0
    rows, values, whole = columns.indices, columns.data, columns.width <= len(sums)
    for e in range(terms.middles[r], terms.starts[r + 1]):
        for ahead in range(terms.cursors[e + 2], terms.cursors[e + 2] + 48, 16):
            prefetch(rows, ahead)
        prefetch(values, terms.cursors[e + 2])
        p, end, weight = unsigned(terms.cursors[e]), unsigned(terms.ends[e]), terms.weights[e]
        if whole:
            for q in range(p, end):
                sums[rows[q]] += weight * values[q]
            p = end
        while p < end and rows[p] < stop:
            sums[rows[p] - start] += weight * values[p]
            p += unsigned(1)
        if len(met):
            for q in range(unsigned(terms.cursors[e]), p):
                met[unsigned(count)] = rows[q] - start
                count += 1
        terms.cursors[e] = p
    return count


def fill_gram(index: Index, block: np.ndarray, gram: np.ndarray) -> None:
    """Write the rows `block` of G into the matrix `gram`."""
    _fill_gram(index, block, terms_of(index, block), *accumulators(index), gram)


def accumulators(index: Index) -> tuple[np.ndarray, np.ndarray]:
    """The `sums` and `pairs` of one tile."""
    sums = np.zeros(index.tile, np.int32 if index.largest else np.float64)
    return sums, np.zeros(index.tile // 2, np.uint16)


@kernel
def _fill_gram(
    index: Index,
    block: np.ndarray,
    terms: Terms,
    sums: np.ndarray,
    pairs: np.ndarray,
    gram: np.ndarray,
) -> None:
    for first in range(0, len(gram), index.tile):
        for r in range(len(block)):
            add_dense(index.dense[first // index.tile], index.largest, terms, r, pairs, sums)
            add_sparse(index.columns, terms, r, first, sums, index.columns.indices[:0])
            row = gram[block[r], first : first + index.tile]
            for t in range(len(row)):
                row[t], sums[t] = sums[t] * index.unit, 0
