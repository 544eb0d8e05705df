"""The per-row steps of the two factorisations: implicit ALS, and PPC's sparse product."""

import numpy as np

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr
from recsys_cli.kernels.vectors import add_scaled, dot, load, prefetch, store

TOLERANCE = 1e-3
"""A row's solution is within this share of its length from the exact one."""


@kernel
def solve_rows(
    rows: Csr, first: int, alpha: float, fixed: np.ndarray, solved: np.ndarray, shape: tuple[int]
) -> None:
    """Improve each x in `solved`, the rows from `first` on, by conjugate gradients until

        (I + sum_j alpha r_j y_j y_j') x = sum_j (1 + alpha r_j) y_j

    over the row's entries r_j and the rows y_j of `fixed`. The matrix has no eigenvalue below 1,
    so the residual bounds the error.
    """
    one, gain, last = np.float32(1), np.float32(alpha), unsigned(len(rows.indices) - 1)
    for r in range(len(solved)):
        start, stop = unsigned(rows.indptr[first + r]), unsigned(rows.indptr[first + r + 1])
        x = load(solved, r, shape)
        zero = add_scaled(x, -one, x)
        if start == stop:
            store(solved, r, zero)
            continue
        residual = add_scaled(zero, -one, x)
        for p in range(start, stop):
            ahead = rows.indices[min(p + unsigned(8), last)]
            for lane in range(0, 8 * len(shape), 16):
                prefetch(fixed[ahead], lane)
            y, extra = load(fixed, rows.indices[p], shape), gain * np.float32(rows.data[p])
            residual = add_scaled(residual, one + extra - extra * dot(y, x), y)
        direction, error = residual, dot(residual, residual)
        for _ in range(16 * len(shape)):
            if error <= TOLERANCE**2 * dot(x, x) + 1e-30:
                break
            image = direction
            for p in range(start, stop):
                y, extra = load(fixed, rows.indices[p], shape), gain * np.float32(rows.data[p])
                image = add_scaled(image, extra * dot(y, direction), y)
            step = error / dot(direction, image)
            x, residual = add_scaled(x, step, direction), add_scaled(residual, -step, image)
            previous, error = error, dot(residual, residual)
            direction = add_scaled(residual, error / previous, direction)
        store(solved, r, x)


@kernel
def multiply_rows(rows: Csr, first: int, dense: np.ndarray, out: np.ndarray) -> None:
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
