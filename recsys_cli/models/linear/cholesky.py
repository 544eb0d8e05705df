"""The inverse of a positive definite matrix through its Cholesky factor, in place.

These are the steps of LAPACK's `potrf`, `trtri` and `lauum`, made of library calls on fixed tiles.
So they use every thread, round alike on any number of them, and can pass 2**31 entries.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from recsys_cli.models.work import Work
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays

TILE = 512


def inverse_root(
    build: Callable[[], NDArray[np.floating]], size: int, work: Work
) -> NDArray[np.floating]:
    """The upper triangular U with U U' = A^-1. A run that resumes does not `build` A again."""
    tiles = _tiles(size)

    def step(number: int, state: Arrays) -> Arrays:
        matrix = state[0] if state else build()
        _eliminate(matrix, tiles[number], tiles)
        return [matrix]

    return work.iterate(step, [], len(tiles), "factorising")[0]


def _eliminate(matrix: NDArray[np.floating], pivot: slice, tiles: list[slice]) -> None:
    """With A = R'R, find the pivot's rows of R, and replace its columns by those of U = R^-1."""
    done = pivot.start
    column = matrix[:done, pivot].copy()
    corner = np.linalg.inv(np.linalg.cholesky(matrix[pivot, pivot] - column.T @ column).T)

    def update(tile: slice) -> None:
        if tile.start > done:
            matrix[pivot, tile] = corner.T @ (matrix[pivot, tile] - column.T @ matrix[:done, tile])
        elif tile.start < done:
            matrix[tile, pivot] = matrix[tile, tile.start : done] @ column[tile.start :] @ -corner

    threads.each(update, tiles)
    matrix[pivot, :done], matrix[pivot, pivot] = 0, corner


def multiply_by_transpose(root: NDArray[np.floating]) -> None:
    """Replace the upper triangular U by U U'."""

    def fill_lower(tile: slice) -> None:
        root[tile, : tile.stop] = root[tile, tile.start :] @ root[: tile.stop, tile.start :].T

    def mirror(tile: slice) -> None:
        root[: tile.start, tile] = root[tile, : tile.start].T

    threads.each(fill_lower, _tiles(len(root)))
    threads.each(mirror, _tiles(len(root)))


def _tiles(size: int) -> list[slice]:
    return [slice(start, start + TILE) for start in range(0, size, TILE)]
