"""SLIM (Ning and Karypis, "Sparse Linear Methods for Top-N Recommender Systems", ICDM 2011)."""

from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.elastic_net import LANES, Problem, regress
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.selection import best_of_rows
from recsys_cli.kernels.sparse import Csr, indptr_of, row_sums, stack, transpose
from recsys_cli.models.base import Amount, Binary, NeighborCount
from recsys_cli.models.fitted import scoring_memory
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.training import Training
from recsys_cli.models.work import Block, blocks_of, joined
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays


class Slim(Binary):
    """A sparse item-to-item model, learnt by one elastic net regression for each item.

    Column i of W minimises |x(i) - X w|^2 / 2U + alpha l1_ratio sum(w) + alpha (1 - l1_ratio)
    |w|^2 / 2 over w >= 0 with w(i) = 0, where x(i) is column i of X, and U counts its users.
    """

    name = "slim"
    family_name = "Linear"
    search_space = {
        "alpha": {"from": 3e-4, "to": 3, "log": True},
        "l1_ratio": {"from": 1e-6, "to": 0.1, "log": True},
        "k": [20, 50, 100, 200, 500, 1000, 2000],
    }
    free_parameters = ("k",)
    symbols = {"alpha": "α"}

    alpha: float = Field(0.03, gt=0, le=1e20)
    """The strength of both penalties, as in scikit-learn's ElasticNet."""
    l1_ratio: Amount = Field(1e-5, le=1)
    """The share of `alpha` that goes to the L1 penalty."""
    k: NeighborCount = 500
    """How many of each item's largest weights are kept."""

    def fit(self, train: Training) -> ItemWeights:
        return ItemWeights(transpose(self._columns(train, self._kept(train))))

    def family(self) -> Hashable:
        return self.name, self.alpha, self.l1_ratio

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        counts = [model._kept(train) for model in models]
        columns = models[0]._columns(train, max(counts))
        lists = {}
        for k in sorted(set(counts), reverse=True):
            if k < max(counts):
                columns = best_of_rows(columns, k)
            lists[k] = ItemWeights(transpose(columns)).rank(query, train.work)
        return [lists[k] for k in counts]

    def _kept(self, train: Training) -> int:
        items = train.feedback.user_items.width
        return items if self.k == "all" else min(self.k, items)

    def _columns(self, train: Training, k: int) -> Csr:
        """W transposed. Each row has its k largest weights."""
        user_items, item_users = train.feedback.user_items, train.feedback.item_users
        penalty = self.alpha * np.count_nonzero(user_items.lengths)
        problem = Problem(
            item_users.with_data(item_users.data.astype(np.float32, copy=False)),
            user_items,
            row_sums(item_users, power=2),
            penalty * self.l1_ratio,
            penalty * (1 - self.l1_ratio),
        )
        firsts = np.arange(0, item_users.height, LANES)
        # A sweep reads the ratings of every item that shares a user with one of the targets.
        reach = row_sums(item_users, 0, row_sums(user_items, 0, item_users.lengths))
        read = np.minimum(np.add.reduceat(reach, firsts), len(item_users.indices))

        def solve(block: Block) -> Arrays:
            columns = stack([best_of_rows(group, k) for group in regress(problem, block)])
            return [columns.lengths, columns.indices, columns.data.astype(np.float32)]

        blocks = blocks_of(firsts, 50 * read + 1e5)
        lengths, sources, weights = joined(train.work.map(solve, blocks, "regressions"))
        return Csr(indptr_of(lengths), sources, weights, item_users.height)

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        kept = items * min(items if self.k == "all" else self.k, items)
        solving = threads.count() * (LANES * (4 * users + 50 * items) + 30 * ratings)
        return 24 * min(kept, 50 * ratings) + 12 * ratings + solving + scoring_memory(users, items)
