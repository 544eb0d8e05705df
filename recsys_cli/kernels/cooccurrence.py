"""Rows of the Gram matrix G = R R'.

Weights that are whole multiples of one step are stored as those multiples, so that G is exact and
does not depend on their scale. Small multiples are bytes. A column of bytes that many rows share is
also kept densely and added as a vector, while the long tail is added entry by entry.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from recsys_cli.kernels.gram_rows import Terms, add_dense, add_sparse, terms_of
from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr, row_sums, transpose
from recsys_cli.support import threads
from recsys_cli.support.memory import aligned_zeros

TILE = 16384
"""Columns of G that are summed at once: few enough to stay in the processor's cache."""
DENSE_SHARE = 1 / 30
"""A column this full is quicker to add densely."""
DENSE_BYTES = 600_000_000
LIGHT_SHARE = 1 / 6
"""A light row of G has fewer terms than this share of its length. It lists the rows it meets."""
LARGEST_BYTE = 15
"""The product of two weights must fit in a byte."""


class Index(NamedTuple):
    """R in units of `step`, and the rows that are multiplied with it."""

    rows: Csr
    columns: Csr
    """The transpose of R."""
    step: float
    dense: NDArray[np.uint16] | None
    """Tiles x slots x pairs of bytes, or None if `rows` or `columns` are not bytes."""
    slots: NDArray[np.int32]
    """Each column's place in `dense`, or -1."""
    largest: int
    """The largest byte in `dense`."""
    reach: NDArray[np.int64]
    """For each row, an upper bound on the number of rows of R that it meets."""
    cost: NDArray[np.float64]
    """For each row, about how many sparse additions its row of G is worth."""

    @property
    def tile(self) -> int:
        return _tiling(self.columns.width)[1]


def _tiling(size: int) -> tuple[int, int]:
    """The number of tiles, and their width."""
    tiles = 1 if size <= 2 * TILE else -(-size // TILE)
    return tiles, -(-size // (128 * tiles)) * 128


def build_index(rows: Csr, columns: Csr | None = None) -> Index:
    """Prepare R, given as `rows`, and as `columns` too if its transpose is at hand."""
    least = float(rows.data.min(initial=np.inf))
    steps = [least / parts for parts in range(1, LARGEST_BYTE + 1)] if 0 < least < np.inf else []
    step = next((step for step in steps if _are_multiples(rows.data, step)), None)
    stored = _in_steps(rows, step, np.uint8) if step and _fit_in_bytes(rows, step) else None
    stored = _in_steps(rows, step, np.float64) if stored is None else stored
    columns = transpose(stored) if columns is None else _in_steps(columns, step, stored.data.dtype)
    slots, dense, largest = np.full(rows.width, -1, np.int32), None, 0
    if stored.data.dtype == np.uint8:
        dense, largest = _dense_columns(columns, slots), int(stored.data.max())
    return Index(
        stored, columns, step or 1.0, dense, slots, largest, *_work(stored, columns, slots)
    )


def with_rows(index: Index, rows: Csr) -> Index:
    """The index that multiplies other rows with the same R."""
    step = index.step
    if index.dense is not None and _are_multiples(rows.data, step) and _fit_in_bytes(rows, step):
        index = index._replace(rows=_in_steps(rows, step, np.uint8))
    else:
        rows = rows.with_data(rows.data / np.float64(step))
        index = index._replace(rows=rows, dense=None, slots=np.full_like(index.slots, -1))
    reach, cost = _work(index.rows, index.columns, index.slots)
    return index._replace(reach=reach, cost=cost)


def _parts(values: NDArray[np.floating]) -> list[slice]:
    """Pieces that are small enough for their temporary arrays to stay in the cache."""
    return [slice(start, start + 30_000) for start in range(0, len(values), 30_000)]


def _are_multiples(values: NDArray[np.floating], step: float) -> bool:
    multiples = (values[part] / np.float64(step) for part in _parts(values))
    return all((np.abs(part - np.rint(part)) <= 1e-12 * part).all() for part in multiples)


def _fit_in_bytes(rows: Csr, step: float) -> bool:
    """Whether products fit in a byte, and their sums in 32 bits."""
    largest = np.rint(float(rows.data.max(initial=0)) / step)
    return bool(largest <= LARGEST_BYTE and largest**2 * rows.lengths.max() < 2**31)


def _in_steps(matrix: Csr, step: float | None, dtype: DTypeLike) -> Csr:
    if step is None:
        return matrix.as_float64()
    multiples = np.empty(len(matrix.data), dtype)
    for part in _parts(matrix.data):
        multiples[part] = np.rint(matrix.data[part] / np.float64(step))
    return matrix.with_data(multiples)


def _dense_columns(columns: Csr, slots: NDArray[np.int32]) -> NDArray[np.uint16]:
    """The fullest columns as `Index.dense`. Their places go to `slots`."""
    size, lengths = columns.width, columns.lengths
    popular = np.flatnonzero(lengths >= max(DENSE_SHARE * size, 8))
    popular = popular[np.argsort(-lengths[popular])][: DENSE_BYTES // size]
    slots[popular] = np.arange(len(popular))
    tiles, tile = _tiling(size)
    dense = aligned_zeros((tiles, len(popular), tile), np.uint8)
    threads.each(lambda part: _spread(columns, part, slots, dense), np.array_split(popular, 8))
    return dense.view(np.uint16)


def _work(
    rows: Csr, columns: Csr, slots: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The `reach` and `cost` of an index."""
    size, lengths = columns.width, columns.lengths
    reach = np.minimum(row_sums(rows, 0, lengths), size).astype(np.int64)
    additions = row_sums(rows, 0, np.where(slots < 0, lengths, size // 32))
    return reach, additions + np.minimum(2 * reach, size / 3) + 100


@kernel
def _spread(
    columns: Csr, chosen: NDArray[np.int64], slots: NDArray[np.int32], dense: NDArray[np.uint8]
) -> None:
    tile = np.uint32(dense.shape[2])
    for x in chosen:
        for p in range(unsigned(columns.indptr[x]), unsigned(columns.indptr[x + 1])):
            row = columns.indices[p]
            dense[row // tile, slots[x], row % tile] = columns.data[p]


def sums_for(index: Index, size: int) -> NDArray[np.number]:
    return aligned_zeros((size,), np.float64 if index.dense is None else np.int32)


def dense_gram(rows: Csr, columns: Csr, dtype: DTypeLike) -> NDArray[Any]:
    """G as a matrix, where R is `rows` and R' is `columns`."""
    index, gram = build_index(rows, columns), np.empty((rows.height, rows.height), dtype)
    matrix = index.columns, index.dense, index.largest, index.step * index.step

    def fill(block: NDArray[np.int64]) -> None:
        terms = terms_of(index.rows, index.columns, index.slots, block, np.zeros(len(block), bool))
        sums, pairs = sums_for(index, index.tile), aligned_zeros((index.tile // 2,), np.uint16)
        _fill_gram(*matrix, block, terms, sums, pairs, gram)

    threads.each(fill, np.array_split(np.arange(rows.height), rows.height // 128 + 1))
    return gram


@kernel
def _fill_gram(
    columns: Csr,
    dense: NDArray[np.uint16] | None,
    largest: int,
    unit: float,
    block: NDArray[np.int64],
    terms: Terms,
    sums: NDArray[np.number],
    pairs: NDArray[np.uint16],
    gram: NDArray[np.floating],
) -> None:
    for first in range(0, columns.width, len(sums)):
        for r in range(len(block)):
            if dense is not None:
                add_dense(dense[first // len(sums)], largest, terms, r, pairs, sums)
            add_sparse(columns, terms, r, first, sums, columns.indices[:0])
            row = gram[block[r], first : first + len(sums)]
            for t in range(len(row)):
                row[t], sums[t] = sums[t] * unit, 0
