"""Posterior Probability Clustering (Ding et al., SIGIR 2008)."""

import numpy as np

from recsys_cli.kernels.factors import multiply_rows
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.factorization import gathered, row_blocks, uniform_start
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Arrays
from recsys_cli.support.console import log

FLOOR = 1e-100
"""Entries would otherwise decay into denormal numbers, which are very slow."""
COLLAPSED_SHARE = 0.9


def start(train: Training, clusters: int) -> list[np.ndarray]:
    """H, users x clusters, and W, items x clusters, with rows that sum to 1."""
    sides = {"H": train.feedback.user_items, "W": train.feedback.item_users}
    factors = [uniform_start(rows, clusters, train.seed, name) for name, rows in sides.items()]
    return [factor / np.maximum(factor.sum(axis=1, keepdims=True), FLOOR) for factor in factors]


def cluster_users(train: Training, clusters: int, iterations: int) -> np.ndarray:
    """Each user's cluster, or -1 for a user without a weight above 0."""
    sides = train.feedback.user_items, train.feedback.item_users
    blocks = [row_blocks(rows, cost=clusters / 2) for rows in sides]

    def iteration(_: int, state: Arrays) -> Arrays:
        factors, gram = list(state[:2]), state[2]
        for side, update in enumerate((update_h, update_w)):
            shared = sides[side], factors[side], factors[1 - side], gram
            parts = train.work.map(update, blocks[side], *shared)
            factors[side], gram = gathered(parts)
        return [*factors, gram]

    h, w = start(train, clusters)
    h = train.work.iterate(iteration, [h, w, w.T @ w], iterations, "clustering")[0]
    active, found = sides[0].lengths > 0, h.argmax(axis=1)
    largest = np.bincount(found[active], minlength=1).max()
    if clusters > 1 and largest > COLLAPSED_SHARE * active.sum():
        log.warning(
            f"PPC put {largest:,} of {active.sum():,} users in one of its {clusters} clusters, so "
            "nearly everyone is a neighbour. Try more `clusters`, or `neighborhood: knn`."
        )
    return np.where(active, found, -1)


def _product(block: np.ndarray, rows: Csr, dense: np.ndarray) -> np.ndarray:
    product = np.zeros((len(block), dense.shape[1]))
    multiply_rows(rows, int(block[0]), dense, product)
    return product


def _floored(factor: np.ndarray) -> Arrays:
    """The factor's rows, and their share of its Gram matrix."""
    np.maximum(factor, FLOOR, out=factor)
    return factor, factor.T @ factor


def update_h(block: np.ndarray, r: Csr, h: np.ndarray, w: np.ndarray, wtw: np.ndarray) -> Arrays:
    """H * (X + rowsum(H*Y)) / (Y + rowsum(H*X) + 1e-12), with X = R W and Y = H W'W."""
    h = h[block[0] : block[-1] + 1]
    x, y = _product(block, r, w), h @ wtw
    hx, hy = np.vecdot(h, x)[:, None], np.vecdot(h, y)[:, None]
    return _floored(h * (x + hy) / (y + (hx + 1e-12)))


def update_w(block: np.ndarray, rt: Csr, w: np.ndarray, h: np.ndarray, hth: np.ndarray) -> Arrays:
    """W * R'H / (W H'H + 1e-12)"""
    w = w[block[0] : block[-1] + 1]
    return _floored(w * _product(block, rt, h) / (w @ hth + 1e-12))
