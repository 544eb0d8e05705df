"""SLIM's regressions, by coordinate descent on the residuals (Friedman et al., 2010).

A group of target items is solved at once, one in each lane of a vector, so that one reading of an
item's users serves them all. No items x items matrix is formed.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr, indptr_of, take_rows
from recsys_cli.kernels.vectors import add_scaled, load, shape_for, store
from recsys_cli.support import threads

LANES = 32
TOLERANCE = 1e-4
"""A target is solved once no weight moves in a sweep by this share of the largest weight."""
MOST_SWEEPS = 200
"""Descent takes tens of sweeps, unless large counts make some items nearly parallel."""
ENTERING = 64


class Problem(NamedTuple):
    """For a column x of X, minimise |x - X w|^2 / 2 + l1 sum(w) + l2 |w|^2 / 2 over w >= 0."""

    item_users: Csr
    """X transposed, in float32."""
    user_items: Csr
    squares: NDArray[np.float64]
    """The sum of squares of each column of X."""
    l1: float
    l2: float


def regress(problem: Problem, firsts: NDArray[np.int64]) -> Iterator[Csr]:
    """Targets x items: the weights above 0 of the `LANES` targets from each of `firsts` on."""
    columns = problem.item_users
    residuals = np.zeros((columns.width, LANES), np.float32)
    for first in firsts:
        targets = np.arange(first, min(first + LANES, columns.height))
        wanted = take_rows(columns, targets)
        residuals[wanted.indices, wanted.row_indices()] = wanted.data
        # An item that shares no user with a target cannot get a positive weight.
        sources = _columns_in(problem.user_items, np.unique(wanted.indices).astype(np.int64))
        weights = _descend(problem, targets, sources, residuals).T.copy()
        residuals[_columns_in(columns, sources)] = 0
        kept = weights > 0
        items = np.broadcast_to(sources.astype(np.uint32), kept.shape)[kept]
        yield Csr(indptr_of(kept.sum(axis=1)[: len(targets)]), items, weights[kept], columns.height)


def _descend(
    problem: Problem,
    targets: NDArray[np.int64],
    sources: NDArray[np.int64],
    residuals: NDArray[np.float32],
) -> NDArray[np.float32]:
    """The weights, sources x lanes."""
    weights, lanes = np.zeros((len(sources), LANES), np.float32), np.empty((3, LANES), np.float32)
    # Items are all correlated through popularity, and then a fixed order converges slowly.
    random = np.random.default_rng(0)
    for _ in range(MOST_SWEEPS):
        order = random.permutation(len(sources))
        if _sweep(problem, targets, sources, order, weights, residuals, lanes, shape_for(LANES)):
            return weights
    rows = take_rows(problem.item_users, sources).to_scipy()
    for lane, place in enumerate(np.searchsorted(sources, targets)):
        if problem.squares[targets[lane]]:
            weights[:, lane] = _solve_exactly(problem, rows, problem.squares[sources], place)
    return weights


def _solve_exactly(
    problem: Problem, rows: Any, squares: NDArray[np.float64], target: int
) -> NDArray[np.float64]:
    """The weights with which the other `rows`, a SciPy array, predict the row `target`.

    Non-negative least squares solves for a few rows at a time. Those with the steepest slopes are
    added, until no slope leads further down.
    """
    from scipy.optimize import nnls

    threads.serial_blas()  # SciPy has a BLAS of its own.
    wanted, weights = rows[[target]].toarray()[0], np.zeros(len(squares))
    residual, products = wanted, rows @ wanted - problem.l1
    for _ in range(len(squares)):
        slopes = (rows @ residual - problem.l1) / np.sqrt(squares + problem.l2)
        slopes[weights > 0] = slopes[target] = 0
        steep = np.flatnonzero(slopes > 1e-10 * np.sqrt(squares[target]))
        if not len(steep):
            break
        chosen = np.union1d(np.flatnonzero(weights), steep[np.argsort(-slopes[steep])[:ENTERING]])
        part = rows[chosen]
        ridge = np.maximum(problem.l2, 1e-13 * squares[chosen])
        root = np.linalg.cholesky((part @ part.T).toarray() + np.diag(ridge))
        side = np.linalg.solve(root, products[chosen])
        weights[chosen] = nnls(root.T, side, maxiter=100 * len(chosen))[0]
        residual = wanted - weights[chosen] @ part
    return weights


def _columns_in(rows: Csr, chosen: NDArray[np.int64]) -> NDArray[np.int64]:
    """The columns that have an entry in one of the `chosen` rows."""
    present = np.zeros(rows.width, bool)
    _mark_columns(rows.indptr, rows.indices, chosen, present)
    return np.flatnonzero(present)


@kernel
def _mark_columns(
    indptr: NDArray[np.int64],
    indices: NDArray[np.uint32],
    chosen: NDArray[np.int64],
    present: NDArray[np.bool_],
) -> None:
    for row in chosen:
        for p in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            present[indices[p]] = True


@kernel
def _sweep(
    problem: Problem,
    targets: NDArray[np.int64],
    sources: NDArray[np.int64],
    order: NDArray[np.int64],
    weights: NDArray[np.float32],
    residuals: NDArray[np.float32],
    lanes: NDArray[np.float32],
    shape: tuple[int, ...],
) -> bool:
    """Minimise over each source's weights in turn. Returns whether all targets are solved."""
    columns = problem.item_users
    steps, largest_step, largest_weight = lanes[0], lanes[1], lanes[2]
    for lane in range(lanes.shape[1]):
        largest_step[lane] = largest_weight[lane] = 0
    for place in order:
        item = sources[place]
        start, stop = unsigned(columns.indptr[item]), unsigned(columns.indptr[item + 1])
        square = problem.squares[item]
        share, length = np.float32(1 / (square + problem.l2)), np.float32(np.sqrt(square))
        own, l1 = np.float32(square), np.float32(problem.l1)
        for lane in range(lanes.shape[1]):
            steps[lane] = 0
        products = load(lanes, 0, shape)
        for p in range(start, stop):
            residual = load(residuals, columns.indices[p], shape)
            products = add_scaled(products, columns.data[p], residual)
        store(lanes, 0, products)
        current, moved = weights[place], 0
        for lane in range(len(targets)):
            best = (steps[lane] + own * current[lane] - l1) * share
            best = best if (best > 0) & (targets[lane] != item) else np.float32(0)
            steps[lane], current[lane] = current[lane] - best, best
            moved += steps[lane] != 0
            largest_step[lane] = max(largest_step[lane], abs(steps[lane]) * length)
            largest_weight[lane] = max(largest_weight[lane], best * length)
        if moved:
            step = load(lanes, 0, shape)
            for p in range(start, stop):
                user = columns.indices[p]
                residual = load(residuals, user, shape)
                store(residuals, user, add_scaled(residual, columns.data[p], step))
    solved = True
    for lane in range(len(targets)):
        solved &= largest_step[lane] <= TOLERANCE * largest_weight[lane]
    return solved
