"""The fitted state of models that score from a user's nearest training users."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.fitted import SharedFit
from recsys_cli.models.neighbors.search import PAIR_BYTES, NeighborSearch
from recsys_cli.models.work import Block, Work, blocks_of, rank_blocks

Scoring = Callable[[Block, list[Csr]], list[Lists]]
"""From some users, and their neighbours under each similarity, to each setting's lists."""


@dataclass(frozen=True)
class UserNeighbors(SharedFit):
    """It keeps the search and no neighbours, as they depend on who is asked about."""

    search: NeighborSearch

    def neighbors(self, query: Query, user: int) -> Csr:
        """One row, which holds the weights of this user's neighbours."""
        return self.search.for_query(query).nearest(np.array([user]))[0]

    def rank_with(self, score: Scoring, cost: float, query: Query, work: Work) -> list[Lists]:
        """A block's neighbours are found, used at once and dropped.

        Using one neighbour is worth `cost` sparse additions.
        """
        search, users = self.search.for_query(query), query.users
        pairs = search.pairs(users)
        blocks = blocks_of(users, search.costs(users) + cost * pairs, PAIR_BYTES * pairs)
        return rank_blocks(work, lambda block: score(block, search.nearest(block)), blocks)
