"""The fitted state of models that score from a user's nearest training users."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.fitted import Fitted
from recsys_cli.models.neighbors.search import PAIR_BYTES, NeighborSearch
from recsys_cli.models.work import Work, blocks_of, joined
from recsys_cli.support.cache import Arrays


@dataclass(frozen=True)
class UserNeighbors(Fitted):
    """It keeps the search and no neighbours, as they depend on who is asked about."""

    search: NeighborSearch

    def neighbors(self, query: Query, user: int) -> Csr:
        """One row, which holds the weights of this user's neighbours."""
        return self.search.for_query(query).nearest(np.array([user]))[0]


def rank_by_neighbors(
    search: NeighborSearch,
    query: Query,
    work: Work,
    score: Callable[..., Lists],
    *shared: Any,
    neighbor_cost: float,
) -> list[Lists]:
    """The lists of each setting. A block's neighbours are found, used at once and dropped.

    `score(users, neighbors, *shared)` gets a matrix of neighbours for each similarity, and returns
    settings x users x ranks. Using one neighbour is worth `neighbor_cost` sparse additions.
    """
    search, users = search.for_query(query), query.users
    pairs = search.pairs(users)
    blocks = blocks_of(users, search.costs(users) + neighbor_cost * pairs, PAIR_BYTES * pairs)
    return joined(work.map(_rank_block, blocks, search, score, *shared, title="scoring"))


def _rank_block(
    users: NDArray[np.int64], search: NeighborSearch, score: Callable[..., Lists], *shared: Any
) -> Arrays:
    return list(score(users, search.nearest(users), *shared))
