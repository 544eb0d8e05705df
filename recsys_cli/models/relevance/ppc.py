"""Posterior Probability Clustering (Ding, Li, Luo and Peng, SIGIR 2008).

It factors the weights R, users x items, as H W'. A row of H is a user's probability of each
cluster, and W is items x clusters.
"""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.products import dense_product
from recsys_cli.kernels.random import uniform_start
from recsys_cli.kernels.relevance import Neighbors, Request
from recsys_cli.kernels.sparse import Csr, indptr_of, take_rows, transpose
from recsys_cli.models.training import Training
from recsys_cli.models.work import Block
from recsys_cli.support.cache import Arrays

Matrix = NDArray[np.float64]

FLOOR = 1e-100
"""Entries would otherwise decay into denormal numbers, which are very slow."""
RATINGS_PER_ITEM, MOST_BLOCKS = 32, 32
"""A block of users returns its part of R'H, so it needs more ratings than there are items."""


class Clustering:
    """Users without a weight above 0 are in a further cluster, the last, which lists nobody."""

    def __init__(self, found: NDArray[np.int64], r: Csr, w: Matrix, iterations: int) -> None:
        self.w, self.gram, self.iterations, count = w, w.T @ w, iterations, w.shape[1]
        self.clusters = np.where(r.lengths > 0, found, count)
        self.members = np.argsort(self.clusters, kind="stable").astype(np.uint32)
        self.starts = indptr_of(np.bincount(found[r.lengths > 0], minlength=count + 1))
        self.ratings = np.bincount(self.clusters, r.lengths, count + 1)

    def neighbors(
        self, request: Request, users: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], Neighbors]:
        """Each user's cluster, and its members."""
        if request.known:
            clusters = self.clusters[users]
        else:
            clusters = self.assign(take_rows(request.profiles, users))
        firsts, lasts = self.starts[clusters], self.starts[clusters + 1]
        if request.known:  # A user who is alone in a cluster has no neighbours.
            lasts = np.where(lasts == firsts + 1, firsts, lasts)
        return clusters, Neighbors(users, firsts, lasts, self.members)

    def assign(self, profiles: Csr) -> NDArray[np.int64]:
        """New users' likeliest clusters that have members, from even rows of H and with W fixed."""
        x, count = dense_product(profiles, self.w), len(self.gram)
        h = np.full(x.shape, 1 / count)
        for _ in range(self.iterations):
            h = _as_probabilities(step_h(h, x, self.gram))
        likeliest = np.where(self.ratings[:count] > 0, h, 0).argmax(axis=1)
        return np.where(profiles.lengths > 0, likeliest, count)


def start(train: Training, clusters: int) -> list[Matrix]:
    """H and W at random, with rows that sum to 1."""
    sides = {"H": train.feedback.user_items, "W": train.feedback.item_users}
    factors = [uniform_start(rows, clusters, train.seed, name) for name, rows in sides.items()]
    return [factor / np.maximum(factor.sum(axis=1, keepdims=True), FLOOR) for factor in factors]


def cluster_users(train: Training, clusters: int, iterations: int) -> Clustering:
    """Update H by `step_h`, and then W to W * R'H / (W H'H + 1e-12), again and again.

    A user's cluster is the largest entry of their row of H.
    """
    r = train.feedback.user_items
    wanted = np.clip(len(r.indices) / (RATINGS_PER_ITEM * r.width), 1, MOST_BLOCKS)
    blocks = np.array_split(np.arange(r.height), min(2 ** round(np.log2(wanted)), r.height))
    transposed = {block[0]: transpose(take_rows(r, block)) for block in blocks}

    def iteration(_: int, state: Arrays) -> Arrays:
        h, w = state
        gram = w.T @ w

        def update(block: Block) -> Arrays:
            """A block of H's new rows, and their parts of R'H and H'H."""
            first, stop = block[0], block[-1] + 1
            x = dense_product(r._replace(indptr=r.indptr[first : stop + 1]), w)
            new = _as_probabilities(step_h(h[first:stop], x, gram))
            return new, dense_product(transposed[first], new), new.T @ new

        rows, rth, hth = zip(*train.work.map(update, blocks))
        return [np.concatenate(rows), np.maximum(w * sum(rth) / (w @ sum(hth) + 1e-12), FLOOR)]

    h, w = train.work.iterate(iteration, start(train, clusters), iterations, "clustering")
    return Clustering(h.argmax(axis=1), r, w, iterations)


def step_h(h: Matrix, x: Matrix, gram: Matrix) -> Matrix:
    """H * (X + rowsum(H * Y)) / (Y + rowsum(H * X) + 1e-12), with X = R W and Y = H W'W."""
    y = h @ gram
    return np.asarray(h * (x + np.vecdot(h, y)[:, None]) / (y + (np.vecdot(h, x)[:, None] + 1e-12)))


def _as_probabilities(h: Matrix) -> Matrix:
    """The step alone does not keep a row's sum at 1. Left so, the sums grow without bound."""
    h /= np.maximum(h.sum(axis=1, keepdims=True), FLOOR)
    return np.maximum(h, FLOOR, out=h)
