"""SLIM's regressions, by coordinate descent on the residuals (Friedman et al., 2010).

A group of target items is solved at once, one in each lane of a vector, so that one reading of an
item's users serves them all. No items x items matrix is formed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr, take_rows
from recsys_cli.kernels.vectors import add_scaled, load, shape_for, store

LANES = 32
TOLERANCE = 1e-4
"""A target is solved once no weight moves in a sweep by this share of the largest weight."""
MOST_SWEEPS = 1000


class Problem(NamedTuple):
    """For a column x of X, minimise |x - X w|^2 / 2 + l1 sum(w) + l2 |w|^2 / 2 over w >= 0."""

    item_users: Csr
    """X transposed, in float32."""
    user_items: Csr
    squares: NDArray[np.float64]
    """The sum of squares of each column of X."""
    l1: float
    l2: float


def regress(problem: Problem, targets: NDArray[np.int64]) -> Csr:
    """Targets x items: the weights above 0 of at most `LANES` targets. None predicts itself."""
    columns = take_rows(problem.item_users, targets)
    residuals = np.zeros((columns.width, LANES), np.float32)
    residuals[columns.indices, columns.row_indices()] = columns.data
    # An item that shares no user with a target cannot get a positive weight.
    met = np.zeros(problem.user_items.width, bool)
    met[take_rows(problem.user_items, np.unique(columns.indices)).indices] = True
    sources = np.flatnonzero(met)
    weights = np.zeros((len(sources), LANES), np.float32)
    lanes = np.empty((3, LANES), np.float32)
    # Items are all correlated through popularity, and then a fixed order converges slowly.
    random = np.random.default_rng(0)
    for _ in range(MOST_SWEEPS):
        order = random.permutation(len(sources))
        if _sweep(problem, targets, sources, order, weights, residuals, lanes, shape_for(LANES)):
            break
    lane, place = np.nonzero(weights.T)
    starts = np.searchsorted(lane, np.arange(len(targets) + 1))
    return Csr(starts, sources[place].astype(np.uint32), weights[place, lane], len(met))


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
