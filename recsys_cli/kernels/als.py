"""The least-squares problem of each row in implicit ALS, solved by conjugate gradients."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr
from recsys_cli.kernels.vectors import GROUP, add_scaled, dot, load, multiply, prefetch, store

Floats = NDArray[np.float32]

TOLERANCE = 1e-3
"""A row's solution is within this share of its length from the exact one."""
LINE = 16
"""The floats in a line of the processor's cache."""


def padded(factors: int) -> int:
    """The length of a row that holds this many factors and then zeros."""
    return factors + -factors % (GROUP if factors <= 3 * GROUP else LINE)


@kernel
def solve_rows(
    rows: Csr,
    first: int,
    alpha: float,
    fixed: Floats,
    extra: Floats,
    diagonal: Floats,
    solved: Floats,
    shape: tuple[int, ...],
) -> None:
    """Improve each x in `solved`, for the rows from `first` on, until

        (I + extra[row] diag(diagonal[0]) + sum_j alpha r_j y_j y_j') x = sum_j (1 + alpha r_j) y_j

    over the row's entries r_j and the rows y_j of `fixed`. The matrix has no eigenvalue below 1,
    so the residual bounds the error.
    """
    one, gain, last = np.float32(1), np.float32(alpha), unsigned(len(rows.indices) - 1)
    width = GROUP * len(shape)
    distance = unsigned(max(2, min(8, 512 // width)))
    for r in range(len(solved)):
        start, stop = unsigned(rows.indptr[first + r]), unsigned(rows.indptr[first + r + 1])
        x, more = load(solved, r, shape), extra[first + r]
        zero = add_scaled(x, -one, x)
        if start == stop:
            store(solved, r, zero)
            continue
        residual = add_scaled(
            zero, -one, add_scaled(x, more, multiply(load(diagonal, 0, shape), x))
        )
        for p in range(start, stop):
            ahead = fixed[rows.indices[min(p + distance, last)]]
            for lane in range(0, width, LINE):
                prefetch(ahead, lane)
            y, bonus = load(fixed, rows.indices[p], shape), gain * np.float32(rows.data[p])
            residual = add_scaled(residual, one + bonus - bonus * dot(y, x), y)
        direction, error = residual, dot(residual, residual)
        for _ in range(2 * width):
            if error <= TOLERANCE**2 * dot(x, x) + 1e-30:
                break
            image = add_scaled(direction, more, multiply(load(diagonal, 0, shape), direction))
            for p in range(start, stop):
                y, bonus = load(fixed, rows.indices[p], shape), gain * np.float32(rows.data[p])
                image = add_scaled(image, bonus * dot(y, direction), y)
            step = error / dot(direction, image)
            x, residual = add_scaled(x, step, direction), add_scaled(residual, -step, image)
            previous, error = error, dot(residual, residual)
            direction = add_scaled(residual, error / previous, direction)
        store(solved, r, x)
