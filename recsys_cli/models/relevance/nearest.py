"""Relevance models whose neighbours are the users most similar to a history."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.relevance import Neighbors, Request
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.fitted import Explanation
from recsys_cli.models.neighbors.user_neighbors import UserNeighbors, rank_by_neighbors
from recsys_cli.models.relevance.scorer import Scorer
from recsys_cli.models.work import Work


@dataclass(frozen=True)
class NearestRelevance(UserNeighbors):
    scorers: list[Scorer]
    ks: list[int]
    """Each scorer takes that many of the neighbours that the search finds."""

    def rank(self, query: Query, work: Work) -> Lists:
        return self.rank_all(query, work)[0]

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        """The lists for each amount of each scorer."""
        r, passes = self.scorers[0].models.r, sum(1 + len(one.models.b) for one in self.scorers)
        shared = self.scorers, self.ks, self.scorers[0].request(query)
        cost = 4 * passes * len(r.indices) / r.height
        return rank_by_neighbors(self.search, query, work, _rank, *shared, neighbor_cost=cost)

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        return self.scorers[0].explain(query, user, self.neighbors(query, user).indices, items)


def _rank(
    users: NDArray[np.int64],
    found: list[Csr],
    scorers: list[Scorer],
    ks: list[int],
    request: Request,
) -> Lists:
    (rows,), lists = found, []
    for scorer, k in zip(scorers, ks):
        firsts, sizes = rows.indptr[:-1], np.minimum(rows.lengths, k)
        lists.append(scorer.rank(Neighbors(users, firsts, firsts + sizes, rows.indices), request))
    return Lists(*map(np.concatenate, zip(*lists)))
