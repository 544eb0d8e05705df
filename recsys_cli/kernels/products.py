"""Products of sparse and dense matrices."""

from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr

Real = TypeVar("Real", bound=np.floating)
PIECE = 50_000


@kernel
def multiply_rows(
    rows: Csr, first: int, dense: NDArray[np.floating], out: NDArray[np.floating]
) -> None:
    """Add the rows from `first` on, times the matrix `dense`, to `out`."""
    columns, values = rows.indices, rows.data
    for r in range(len(out)):
        total, p, stop = out[r], rows.indptr[first + r], rows.indptr[first + r + 1]
        while p + 4 <= stop:
            a, b = dense[columns[p]], dense[columns[p + 1]]
            c, d = dense[columns[p + 2]], dense[columns[p + 3]]
            wa, wb, wc, wd = values[p], values[p + 1], values[p + 2], values[p + 3]
            for t in range(len(total)):
                total[t] += wa * a[t] + wb * b[t] + wc * c[t] + wd * d[t]
            p += 4
        for q in range(p, stop):
            a, wa = dense[columns[q]], values[q]
            for t in range(len(total)):
                total[t] += wa * a[t]


def sparse_product(left: Csr, right: Csr) -> NDArray[np.float32]:
    """The transpose of `left` times `right`, as a dense matrix."""
    product = np.zeros((right.width, left.height), np.float32)
    _sparse_product(left, right, product)
    return product


@kernel
def _sparse_product(left: Csr, right: Csr, product: NDArray[np.float32]) -> None:
    for row in range(product.shape[1]):
        for p in range(left.indptr[row], left.indptr[row + 1]):
            middle, value = left.indices[p], np.float64(left.data[p])
            for q in range(unsigned(right.indptr[middle]), unsigned(right.indptr[middle + 1])):
                product[right.indices[q], row] += value * right.data[q]


def dense_product(rows: Csr, dense: NDArray[Real]) -> NDArray[Real]:
    """`rows` times `dense`."""
    product = np.zeros((rows.height, dense.shape[1]), dense.dtype)
    multiply_rows(rows, 0, dense, product)
    return product


def transposed_product(rows: Csr, dense: NDArray[Real]) -> NDArray[Real]:
    """The transpose of `rows` times `dense`, turned in pieces that stay in the cache."""
    product = np.empty((dense.shape[1], rows.height), dense.dtype)
    step = PIECE // len(product) + 1
    for first in range(0, rows.height, step):
        piece = np.zeros((min(step, rows.height - first), len(product)), dense.dtype)
        multiply_rows(rows, first, dense, piece)
        product[:, first : first + step] = piece.T
    return product


def sampled_product(left: NDArray[np.floating], right: NDArray[np.floating], wanted: Csr) -> Csr:
    """`left` times the transpose of `right`, at the entries of `wanted` alone."""
    product = wanted.with_data(np.empty(len(wanted.indices)))
    _sampled_product(left, right, product)
    return product


@partial(kernel, fastmath={"reassoc", "contract"})
def _sampled_product(left: NDArray[np.floating], right: NDArray[np.floating], product: Csr) -> None:
    for row in range(len(left)):
        for p in range(product.indptr[row], product.indptr[row + 1]):
            a, b, total = left[row], right[product.indices[p]], np.float32(0)
            for t in range(len(a)):
                total += a[t] * b[t]
            product.data[p] = total
