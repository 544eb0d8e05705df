"""Compressed sparse rows, and the few operations on them that everything else builds on."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.vectors import prefetch
from recsys_cli.support import threads


class Csr(NamedTuple):
    """Row r holds the entries `indptr[r]:indptr[r + 1]`, as in SciPy."""

    indptr: NDArray[np.int64]
    """64 bits, so that the number of entries can pass 2**31."""
    indices: NDArray[np.uint32]
    data: NDArray[Any]
    width: int

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.indptr)

    def row_indices(self) -> NDArray[np.uint32]:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.uint32), self.lengths)

    def with_data(self, values: NDArray[Any]) -> "Csr":
        return self._replace(data=values)

    def as_float64(self) -> "Csr":
        return self.with_data(self.data.astype(np.float64, copy=False))

    def dense_columns(self, dtype: DTypeLike = float) -> NDArray[Any]:
        """The transposed matrix, with zeros where there is no entry."""
        columns = np.zeros((self.width, self.height), dtype)
        columns[self.indices, self.row_indices()] = self.data
        return columns

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Csr":
        rows = matrix.tocsr(copy=True)
        rows.sum_duplicates()
        parts = rows.indptr.astype(np.int64), rows.indices.astype(np.uint32)
        return cls(*parts, rows.data.astype(np.float64, copy=False), rows.shape[1])

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        parts = self.data.astype(float), self.indices.astype(np.int32), self.indptr.copy()
        return csr_array(parts, shape=(self.height, self.width))


def indptr_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def stack(parts: list[Csr]) -> Csr:
    """The rows of `parts`, one below the other."""
    return Csr(
        indptr_of(np.concatenate([part.lengths for part in parts])),
        np.concatenate([part.indices for part in parts]),
        np.concatenate([part.data for part in parts]),
        parts[0].width,
    )


def _shares(rows: Csr) -> list[tuple[int, int]]:
    """One range of rows for each thread, with about as many entries as the next."""
    entries = len(rows.indices)
    parts = min(threads.count(), 1 + entries // max(200_000, rows.width))
    inside = np.searchsorted(rows.indptr, np.arange(1, parts) * entries // parts)
    return list(pairwise([0, *inside.tolist(), rows.height]))


def row_sums(
    rows: Csr, power: Literal[0, 1, 2] = 1, by_column: NDArray[Any] | None = None
) -> NDArray[np.float64]:
    """For each row, the sum over its entries of value^power, each times `by_column[column]`."""
    sums = np.empty(rows.height)
    factors = np.empty(0) if by_column is None else by_column.astype(float, copy=False)
    threads.each(lambda share: _row_sums(rows, *share, power, factors, sums), _shares(rows))
    return sums


@kernel
def _row_sums(
    rows: Csr,
    first: int,
    last: int,
    power: int,
    factors: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    for row in range(first, last):
        total = 0.0
        for p in range(unsigned(rows.indptr[row]), unsigned(rows.indptr[row + 1])):
            value = np.float64(rows.data[p]) if power else 1.0
            value *= value if power == 2 else 1.0
            total += value * factors[rows.indices[p]] if len(factors) else value
        sums[row] = total


def totals(
    keys: NDArray[np.integer], size: int, values: NDArray[np.floating] | None = None
) -> NDArray[Any]:
    """`np.bincount`, without its 8-byte copies of both arguments."""
    sums = np.zeros(size)
    _totals(keys, np.empty(0, np.float32) if values is None else values, sums)
    return sums.astype(np.int64) if values is None else sums


@kernel
def _totals(
    keys: NDArray[np.integer], values: NDArray[np.floating], sums: NDArray[np.float64]
) -> None:
    for p in range(len(keys)):
        sums[keys[p]] += values[p] if len(values) else 1.0


def select(rows: Csr, keep: NDArray[np.bool_]) -> Csr:
    """The entries that the mask `keep` marks."""
    size = int(np.count_nonzero(keep))
    columns, values = np.empty(size + 1, np.uint32), np.empty(size + 1, rows.data.dtype)
    starts = np.zeros_like(rows.indptr)
    _select(rows, keep, Csr(starts, columns, values, rows.width))
    return Csr(starts, columns[:size], values[:size], rows.width)


@kernel
def _select(rows: Csr, keep: NDArray[np.bool_], kept: Csr) -> None:
    size = unsigned(0)
    for row in range(len(rows.indptr) - 1):
        for p in range(unsigned(rows.indptr[row]), unsigned(rows.indptr[row + 1])):
            kept.indices[size] = rows.indices[p]
            kept.data[size] = rows.data[p]
            size += unsigned(keep[p])
        kept.indptr[row + 1] = size


def transpose(rows: Csr) -> Csr:
    """The transposed matrix, with each row's columns ascending."""
    shares = _shares(rows)
    counts = threads.each(
        lambda share: totals(rows.indices[slice(*rows.indptr[list(share)])], rows.width), shares
    )
    starts = indptr_of(np.sum(counts, axis=0))
    cursors = np.cumsum([starts[:-1], *counts[:-1]], axis=0)
    result = Csr(starts, np.empty_like(rows.indices), np.empty_like(rows.data), rows.height)
    threads.each(lambda n: _scatter(rows, *shares[n], cursors[n], result), range(len(shares)))
    return result


@kernel
def _scatter(rows: Csr, first: int, last: int, cursors: NDArray[np.int64], result: Csr) -> None:
    end = unsigned(len(rows.indices) - 1)
    for row in range(first, last):
        for p in range(unsigned(rows.indptr[row]), unsigned(rows.indptr[row + 1])):
            coming = cursors[rows.indices[min(p + unsigned(24), end)]]
            prefetch(result.indices, coming)
            prefetch(result.data, coming)
            place = unsigned(cursors[rows.indices[p]])
            cursors[rows.indices[p]] += 1
            result.indices[place] = row
            result.data[place] = rows.data[p]


def take_rows(rows: Csr, chosen: NDArray[np.integer]) -> Csr:
    lengths = rows.indptr[chosen + 1] - rows.indptr[chosen]
    starts = indptr_of(lengths)
    entries = np.arange(starts[-1]) + np.repeat(rows.indptr[chosen] - starts[:-1], lengths)
    return Csr(starts, rows.indices[entries], rows.data[entries], rows.width)


def values_at(
    rows: Csr, chosen: NDArray[np.integer], columns: NDArray[np.integer]
) -> NDArray[np.float64]:
    """The dense matrix of the rows `chosen` and of distinct `columns`, with NaN for no entry."""
    part, places = take_rows(rows, chosen), np.full(rows.width, -1)
    places[columns] = np.arange(len(columns))
    values = np.full((len(chosen), len(columns) + 1), np.nan)
    values[part.row_indices(), places[part.indices]] = part.data
    return values[:, :-1]
