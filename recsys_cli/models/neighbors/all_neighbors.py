"""Item kNN with every neighbour, computed without a search.

If W(j,i) = other(j) G(j,i) own(i), a history h scores own * ((h * other) G). With few items, G is
held densely. With few users, G = R'R is applied as two sparse products, and no pair is formed.
Under smoothing, the numerators of the probabilistic similarity take the place of G.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import dense_gram
from recsys_cli.kernels.products import Real, dense_product, transposed_product
from recsys_cli.kernels.ranking import Lists, rank_rows
from recsys_cli.kernels.sparse import Csr, row_sums, select, take_rows
from recsys_cli.models.neighbors import knn
from recsys_cli.models.neighbors.knn import Knn
from recsys_cli.models.neighbors.search import PAIR_COST
from recsys_cli.models.neighbors.similarity import Similarity, reciprocal, target_factors
from recsys_cli.models.work import Block, Work, blocks_of, rank_blocks

RATING_COST = 0.3
"""For one history, two products take about this many sparse additions for each training rating."""
COUNTING_COST = 10
"""They take this many times as long with `min_neighbors`."""
DENSE_COST = 0.2
"""A dense G takes this many sparse additions for each item and each entry of a history."""
TILE = 256
"""A dense G is cut in tiles of this many columns, which stay in the cache for many histories."""


class AllNeighbors(NamedTuple):
    user_items: Csr
    item_users: Csr
    own: NDArray[np.float64]
    other: NDArray[np.float64]
    numerators: NDArray[np.float64] | None
    """For normalised scores, what takes the place of `h * other` in Z for each rated item."""
    min_neighbors: int
    gram: list[NDArray[np.float64]]
    """The tiles of G, or none."""
    linked: list[NDArray[np.float32]]
    """The same with 1 wherever G is above 0, if terms must be counted."""

    def rank(self, query: Query, work: Work) -> Lists:
        rated, asked = query.histories.rated, (query.candidates, query.n)
        step = 512 if self.gram else 32

        def rank(users: Block) -> list[Lists]:
            return [rank_rows(self.scores(take_rows(rated, users)), users, *asked, least=0)]

        starts = np.arange(0, len(query.users), step)
        runs = blocks_of(starts, step * RATING_COST * len(self.user_items.data))
        blocks = [query.users[run[0] : run[-1] + step] for run in runs]
        return rank_blocks(work, rank, blocks, at_once=step)[0]

    def scores(self, histories: Csr) -> NDArray[np.float64]:
        """Histories x items, with 0 for no score. `histories` includes the ratings of weight 0."""
        scores = self._times_gram(histories, histories.data * self.other[histories.indices])
        if self.numerators is not None:
            z = self._times_gram(histories, self.numerators[histories.indices])
            scores /= np.maximum(z, np.finfo(float).tiny, out=z)  # Where Z is 0, so is A.
        scores *= self.own
        if self.linked:
            ones = histories.with_data(np.ones(len(histories.data), np.float32))
            scores[_times(ones, self.linked) < self.min_neighbors] = 0
        elif self.min_neighbors > 1:
            for row, rated in zip(scores, np.split(histories.indices, histories.indptr[1:-1])):
                row[~self._has_enough_terms(rated)] = 0
        return scores

    def _times_gram(self, histories: Csr, values: NDArray[np.float64]) -> NDArray[np.float64]:
        rows = histories.with_data(values)
        if self.gram:
            return _times(select(rows, values > 0), self.gram)
        by_user = dense_product(self.user_items, rows.dense_columns())
        return transposed_product(self.item_users, by_user)

    def _has_enough_terms(self, rated: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Whether each item shares a user with at least `min_neighbors` of the rated items."""
        likers = take_rows(self.item_users, rated)
        shared = np.bincount(likers.indices, minlength=likers.width)
        # One user who shares enough settles it. Only those who share less are counted in full.
        enough = row_sums(self.item_users, 0, shared >= self.min_neighbors) > 0
        few = np.flatnonzero((shared > 0) & (shared < self.min_neighbors))
        pairs = likers.to_scipy()[:, few] @ take_rows(self.user_items, few).to_scipy()
        return enough | (np.bincount(pairs.indices, minlength=len(enough)) >= self.min_neighbors)


def _times(rows: Csr, tiles: list[NDArray[Real]]) -> NDArray[Real]:
    return np.hstack([dense_product(rows, tile) for tile in tiles])


def all_neighbors(model: Knn, feedback: Feedback) -> AllNeighbors | None:
    """The model without a search, if it has such a form and that is the quicker."""
    mu = model.measure.mu
    if model.k != "all" or model.measure not in (Similarity(), Similarity("probabilistic", mu)):
        return None
    rows, columns = feedback.user_items, feedback.item_users
    reach = np.minimum(row_sums(columns, 0, rows.lengths), rows.width)
    counts = model.min_neighbors > 1
    sparse_cost = RATING_COST * rows.height * len(rows.data) * (COUNTING_COST if counts else 1)
    sparse_cost = np.inf if mu else sparse_cost  # Smoothing needs to know the pairs.
    dense_cost = DENSE_COST * rows.width * (len(rows.data) + PAIR_COST * rows.width)
    dense = rows.width**2 <= knn.PAIRS_AT_ONCE and dense_cost < sparse_cost
    if (dense_cost if dense else sparse_cost) >= reach @ (PAIR_COST + columns.lengths):
        return None
    if model.similarity == "cosine":
        other = numerators = reciprocal(np.sqrt(row_sums(columns, power=2)))
        own = np.ones(rows.width) if model.normalized else other
    else:
        other, numerators = reciprocal(feedback.popularity + mu), np.ones(rows.width)
        own = feedback.popularity if model.normalized else target_factors(feedback)
    gram = []
    if dense:
        whole = dense_gram(columns, rows, float)
        if mu:
            prior = mu * whole.sum(axis=0) / (feedback.popularity.sum() or 1)
            np.add(whole, prior, out=whole, where=whole > 0)
        gram = [tile.copy() for tile in np.hsplit(whole, range(TILE, rows.width, TILE))]
    linked = [(tile > 0).astype(np.float32) for tile in gram if counts]
    divisors = numerators if model.normalized else None
    return AllNeighbors(rows, columns, own, other, divisors, model.min_neighbors, gram, linked)
