"""Relevance models whose neighbours are the users most similar to a history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.relevance.each_user import Neighbors, Request
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.fitted import Explanation
from recsys_cli.models.neighbors.search import NeighborSearch
from recsys_cli.models.neighbors.user_neighbors import UserNeighbors, rank_by_neighbors
from recsys_cli.models.relevance.scorer import RelevanceScorer
from recsys_cli.models.work import Work


class Variant(NamedTuple):
    """A scorer, which takes the first k neighbours under one of a search's similarities."""

    similarity: int
    k: int
    scorer: RelevanceScorer


@dataclass(frozen=True)
class NearestRelevance(UserNeighbors):
    variant: Variant

    def rank(self, query: Query, work: Work) -> Lists:
        return rank_among_nearest(self.search, [self.variant], query, work)[0]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        scorer, neighbors = self.variant.scorer, self.neighbors(query, user).indices
        return scorer.explain(scorer.request(query), user, neighbors, items)


def rank_among_nearest(
    search: NeighborSearch, variants: Sequence[Variant], query: Query, work: Work
) -> list[Lists]:
    """The lists for each amount of each variant."""
    weights, passes = variants[0].scorer.weights, sum(1 + len(v.scorer.models.b) for v in variants)
    cost = 4 * passes * len(weights.indices) / weights.height
    shared = list(variants), variants[0].scorer.request(query)
    return rank_by_neighbors(search, query, work, _rank_block, *shared, neighbor_cost=cost)


def _rank_block(
    users: NDArray[np.int64], found: list[Csr], variants: list[Variant], request: Request
) -> Lists:
    lists = []
    for similarity, k, scorer in variants:
        rows = found[similarity]
        firsts = rows.indptr[:-1]
        neighbors = Neighbors(rows.indices, firsts, firsts + np.minimum(rows.lengths, k))
        lists.append(scorer.rank(users, neighbors, request))
    return Lists(*map(np.concatenate, zip(*lists)))
