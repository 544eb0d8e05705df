"""Item kNN with every neighbour, computed without any pairs of items.

If W(j,i) = other(j) G(j,i) own(i) and G = R'R, the product of a history h with W regroups as
own * (((h * other) R') R). That is quicker where users are few beside the pairs of items.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.factors import multiply_rows
from recsys_cli.kernels.ranking import Candidates, Lists, rank_rows
from recsys_cli.kernels.sparse import Csr, row_sums, sums_over_entries, take_rows
from recsys_cli.models.neighbors.knn import Knn
from recsys_cli.models.neighbors.search import PAIR_COST
from recsys_cli.models.neighbors.similarity import Similarity, reciprocal, target_factors
from recsys_cli.models.work import Work, blocks_of, joined
from recsys_cli.support.cache import Arrays

RATING_COST = 0.3
"""For one history, regrouping takes about this many sparse additions for each training rating."""
COUNTING_COST = 10
"""It takes this many times as long with `min_neighbors`."""
HISTORIES_AT_ONCE = 32


class Regrouped(NamedTuple):
    user_items: Csr
    item_users: Csr
    own: NDArray[np.float64]
    other: NDArray[np.float64]
    numerators: NDArray[np.float64] | None
    """For normalised scores, what takes the place of `h * other` in Z for each rated item."""
    min_neighbors: int

    def rank(self, query: Query, work: Work) -> Lists:
        batches = np.arange(0, len(query.users), HISTORIES_AT_ONCE)
        blocks = blocks_of(batches, HISTORIES_AT_ONCE * RATING_COST * len(self.user_items.data))
        shared = self, query.users, query.histories.rated, query.candidates, query.n
        return joined(work.map(_rank_block, blocks, *shared, title="scoring"))[0]

    def scores(self, histories: Csr) -> NDArray[np.float64]:
        """Histories x items. `histories` includes the ratings of weight 0."""
        scores = self._times_gram(histories, histories.data * self.other[histories.indices])
        if self.numerators is not None:
            z = self._times_gram(histories, self.numerators[histories.indices])
            scores /= np.where(z > 0, z, 1)
        scores = np.multiply(scores, self.own, order="C")
        if self.min_neighbors > 1:
            for row, rated in zip(scores, np.split(histories.indices, histories.indptr[1:-1])):
                row[~self._has_enough_terms(rated)] = 0
        scores[scores <= 0] = -np.inf
        return scores

    def _times_gram(self, histories: Csr, values: NDArray[np.float64]) -> NDArray[np.float64]:
        by_item = np.zeros((histories.width, histories.height))
        by_item[histories.indices, histories.row_indices()] = values
        by_user = np.zeros((self.user_items.height, histories.height))
        multiply_rows(self.user_items, 0, by_item, by_user)
        by_item[:] = 0
        multiply_rows(self.item_users, 0, by_user, by_item)
        return by_item.T

    def _has_enough_terms(self, rated: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Whether each item shares a user with at least `min_neighbors` of the rated items."""
        likers = take_rows(self.item_users, rated)
        shared = np.bincount(likers.indices, minlength=likers.width)
        # One user who shares enough settles it. Only those who share less are counted in full.
        enough = sums_over_entries(self.item_users, shared >= self.min_neighbors) > 0
        few = np.flatnonzero((shared > 0) & (shared < self.min_neighbors))
        pairs = likers.to_scipy()[:, few] @ take_rows(self.user_items, few).to_scipy()
        return enough | (np.bincount(pairs.indices, minlength=len(enough)) >= self.min_neighbors)


def regrouped(model: Knn, feedback: Feedback) -> Regrouped | None:
    """The model without item pairs, if it has such a form and that is the quicker."""
    if model.k != "all" or model.measure not in (Similarity("cosine"), Similarity("probabilistic")):
        return None
    rows, columns = feedback.user_items, feedback.item_users
    reach = np.minimum(sums_over_entries(columns, rows.lengths), rows.width)
    cost = (
        RATING_COST
        * rows.height
        * len(rows.data)
        * (COUNTING_COST if model.min_neighbors > 1 else 1)
    )
    if cost >= reach @ (PAIR_COST + columns.lengths):
        return None
    if model.similarity == "cosine":
        other = numerators = reciprocal(np.sqrt(row_sums(columns, squared=True)))
        own = np.ones(rows.width) if model.normalized else other
    else:
        other, numerators = reciprocal(feedback.popularity), np.ones(rows.width)
        own = feedback.popularity if model.normalized else target_factors(feedback)
    return Regrouped(
        rows, columns, own, other, numerators if model.normalized else None, model.min_neighbors
    )


def _rank_block(
    starts: NDArray[np.int64],
    model: Regrouped,
    users: NDArray[np.int64],
    histories: Csr,
    candidates: Candidates,
    n: int,
) -> Arrays:
    batches = (users[start : start + HISTORIES_AT_ONCE] for start in starts)
    lists = [rank_rows(model.scores(take_rows(histories, b)), b, candidates, n) for b in batches]
    return [np.concatenate(field)[None] for field in zip(*lists)]
