"""RP3beta (Paudel et al., 2016), pruned as in the benchmarks of Ferrari Dacrema et al. (2021).

With X the users x items weights, d the sums of its rows or columns, and n(i) the users of item i:

    W(j,i) = sum over users v of (X(v,j) / d(j))^alpha (X(v,i) / d(v))^alpha / n(i)^beta

for i other than j. Each row keeps its k largest entries and, if `normalized`, is scaled to sum 1.
Then each column keeps its k largest. A history h scores h W.
"""

import numpy as np
from pydantic import Field

from recsys_cli.kernels.cooccurrence import build_index
from recsys_cli.kernels.neighbors import Weighting, stack_weightings
from recsys_cli.kernels.selection import best_of_rows
from recsys_cli.kernels.sparse import row_sums, transpose
from recsys_cli.models.base import Binary, NeighborCount
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.neighbors.search import PAIR_BYTES, NeighborSearch, at_most, likely_pairs
from recsys_cli.models.neighbors.similarity import reciprocal
from recsys_cli.models.training import Training


class Rp3Beta(Binary):
    """A three-step random walk that discounts popular items (Paudel et al., 2016)."""

    name = "rp3beta"
    family_name = "RP3beta"
    k: NeighborCount = 400
    """The most weights that an item keeps towards others, and from others; or `all`."""
    alpha: float = Field(0.7, ge=0, le=5)
    """The probability of each step is raised to this power."""
    beta: float = Field(0.25, ge=0, le=5)
    """Weights are divided by the target's number of users to this power."""
    normalized: bool = False
    """Scale the weights from each item to sum 1."""

    search_space = {
        "k": {"from": 10, "to": 1000, "log": True},
        "alpha": {"from": 0.0, "to": 2.0},
        "beta": {"from": 0.0, "to": 1.0},
        "normalized": [True, False],
    }
    symbols = {"alpha": "α", "beta": "β"}

    def fit(self, train: Training) -> ItemWeights:
        feedback, k = train.feedback, at_most(self.k, train.feedback.user_items.width)
        by_user, by_item = feedback.user_items, feedback.item_users
        # Each side of the product takes the root of 1 / d(v), so that one matrix serves as both.
        roots = np.sqrt(feedback.activity)
        steps = (by_item.data / roots[by_item.indices]) ** self.alpha
        across = (by_user.data / np.repeat(roots, by_user.lengths)) ** self.alpha
        index = build_index(by_item.with_data(steps), by_user.with_data(across))
        leaving = np.where(feedback.popularity > 0, feedback.popularity, 1) ** self.alpha
        weighting = Weighting(by_item.lengths**self.beta, scale=index.step**2 / leaving)
        search = NeighborSearch(index, stack_weightings(index, [weighting], [k]), (False,))
        (weights,) = search.graphs(train.work)
        if self.normalized:
            weights.data[:] *= np.repeat(reciprocal(row_sums(weights)), weights.lengths)
        weights = transpose(weights)
        weights = best_of_rows(weights, k)  # Each step frees the matrix before it.
        return ItemWeights(transpose(weights))

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        pairs = likely_pairs(items, users, ratings, at_most(self.k, items))
        return 32 * ratings + PAIR_BYTES * pairs
