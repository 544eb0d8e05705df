"""Posterior Probability Clustering (Ding, Li, Luo and Peng, SIGIR 2008).

It factors the weights R, users x items, as H W'. A row of H is a user's probability of each
cluster, and W is items x clusters.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.factors import multiply_rows
from recsys_cli.kernels.sparse import Csr, indptr_of, take_rows
from recsys_cli.models.factorization import gathered, row_blocks, uniform_start
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Arrays

Matrix = NDArray[np.float64]

FLOOR = 1e-100
"""Entries would otherwise decay into denormal numbers, which are very slow."""


@dataclass(frozen=True)
class Clustering:
    """Users without a weight above 0 belong to a further cluster, the last, which lists nobody."""

    clusters: NDArray[np.int64]
    """Each training user's."""
    members: NDArray[np.uint32]
    starts: NDArray[np.int64]
    """Where each cluster begins in `members`."""
    ratings: NDArray[np.float64]
    """The number of weights above 0 in each cluster."""
    w: Matrix
    iterations: int

    @classmethod
    def of(cls, found: NDArray[np.int64], weights: Csr, w: Matrix, iterations: int) -> Self:
        active, count = weights.lengths > 0, w.shape[1]
        clusters = np.where(active, found, count)
        members = np.argsort(clusters, kind="stable").astype(np.uint32)
        starts = indptr_of(np.bincount(clusters[active], minlength=count + 1))
        ratings = np.bincount(clusters, weights.lengths, count + 1)
        return cls(clusters, members, starts, ratings, w, iterations)

    def members_of(self, cluster: int) -> NDArray[np.uint32]:
        return self.members[self.starts[cluster] : self.starts[cluster + 1]]

    def assign(self, query: Query, users: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each user's cluster.

        A new user's row of H starts even and is updated with W fixed. They join the likeliest
        cluster that has members.
        """
        if query.known:
            return self.clusters[users]
        rows, count = take_rows(query.histories.user_items, users), self.w.shape[1]
        x, gram = _product(np.arange(len(users)), rows, self.w), self.w.T @ self.w
        h = np.full(x.shape, 1 / count)
        for _ in range(self.iterations):
            h = _as_probabilities(step_h(h, x, gram))
        likeliest = np.where(self.ratings[:count] > 0, h, 0).argmax(axis=1)
        return np.where(rows.lengths > 0, likeliest, count)


def start(train: Training, clusters: int) -> list[Matrix]:
    """H and W at random, with rows that sum to 1."""
    sides = {"H": train.feedback.user_items, "W": train.feedback.item_users}
    factors = [uniform_start(rows, clusters, train.seed, name) for name, rows in sides.items()]
    return [factor / np.maximum(factor.sum(axis=1, keepdims=True), FLOOR) for factor in factors]


def cluster_users(train: Training, clusters: int, iterations: int) -> Clustering:
    """Update H and W in turn. A user's cluster is then the largest entry of their row of H."""
    r, transposed = train.feedback.user_items, train.feedback.item_users
    users, items = row_blocks(r, cost=clusters / 2), row_blocks(transposed, cost=clusters / 2)

    def iteration(_: int, state: Arrays) -> Arrays:
        h, w, gram = state
        h, gram = gathered(train.work.map(_update_h, users, r, h, w, gram))
        return [h, *gathered(train.work.map(_update_w, items, transposed, w, h, gram))]

    h, w = start(train, clusters)
    h, w, _ = train.work.iterate(iteration, [h, w, w.T @ w], iterations, "clustering")
    return Clustering.of(h.argmax(axis=1), r, w, iterations)


def step_h(h: Matrix, x: Matrix, gram: Matrix) -> Matrix:
    """H * (X + rowsum(H * Y)) / (Y + rowsum(H * X) + 1e-12), with X = R W and Y = H W'W."""
    y = h @ gram
    return np.asarray(h * (x + np.vecdot(h, y)[:, None]) / (y + (np.vecdot(h, x)[:, None] + 1e-12)))


def _as_probabilities(h: Matrix) -> Matrix:
    """The step alone does not keep a row's sum at 1. Left so, the sums grow without bound."""
    h /= np.maximum(h.sum(axis=1, keepdims=True), FLOOR)
    return np.maximum(h, FLOOR, out=h)


def _update_h(block: NDArray[np.int64], r: Csr, h: Matrix, w: Matrix, gram: Matrix) -> Arrays:
    """A block of H's new rows, and their part of H'H."""
    h = _as_probabilities(step_h(h[block[0] : block[-1] + 1], _product(block, r, w), gram))
    return h, h.T @ h


def _update_w(block: NDArray[np.int64], rt: Csr, w: Matrix, h: Matrix, gram: Matrix) -> Arrays:
    """A block of W * R'H / (W H'H + 1e-12), and its part of W'W."""
    w = w[block[0] : block[-1] + 1]
    w = np.maximum(w * _product(block, rt, h) / (w @ gram + 1e-12), FLOOR)
    return w, w.T @ w


def _product(block: NDArray[np.int64], rows: Csr, dense: Matrix) -> Matrix:
    product = np.zeros((len(block), dense.shape[1]))
    multiply_rows(rows, int(block[0]), dense, product)
    return product
