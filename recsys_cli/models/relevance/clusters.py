"""Relevance models whose neighbours are the rest of a user's cluster."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, empty_lists
from recsys_cli.kernels.relevance import Neighbors, Request
from recsys_cli.kernels.relevance.large_clusters import rank_rm1, rank_rm2
from recsys_cli.models.fitted import Explanation, Fitted
from recsys_cli.models.relevance.ppc import Clustering
from recsys_cli.models.relevance.scorer import Scorer
from recsys_cli.models.work import Work, blocks_of
from recsys_cli.support.cache import Arrays

LARGE_FROM_USERS, ITEM_PAIR_COST = 100, 0.05
"""Sharing costs this much for each pair of items, where a user alone pays 1 for each rating."""
RM1_BLOCK, RM2_BLOCK = 1000, 40_000
"""The users of a large cluster who share one task. RM2 has more to prepare for each."""


@dataclass(frozen=True)
class ClusterRelevance(Fitted):
    clustering: Clustering
    scorers: list[Scorer]

    def rank(self, query: Query, work: Work) -> Lists:
        return self.rank_all(query, work)[0]

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        """The lists for each amount of each scorer."""
        request, result = self.scorers[0].request(query), list[Lists]()
        clusters, who = self.clustering.neighbors(request, query.users)
        ratings = self.clustering.ratings[clusters]
        saving = (np.bincount(clusters)[clusters] - LARGE_FROM_USERS) * ratings
        is_large = saving > ITEM_PAIR_COST * request.profiles.width**2
        small = np.flatnonzero(~is_large)[np.argsort(clusters[~is_large], kind="stable")]
        large = [np.flatnonzero(clusters == one) for one in np.unique(clusters[is_large])]
        for scorer in self.scorers:
            amounts, most = len(scorer.models.b), RM2_BLOCK if scorer.is_rm2 else RM1_BLOCK
            blocks = [b for users in large for b in np.array_split(users, -(-len(users) // most))]
            blocks += blocks_of(small, (ratings[small] + 1000) * 4 * amounts) if len(small) else []
            parts = work.map(_rank_block, blocks, is_large, who, scorer, request, title="scoring")
            lists = empty_lists(amounts, len(clusters), query.n)
            for block, part in zip(blocks, parts):
                lists.items[:, block], lists.scores[:, block] = part
            result += map(Lists, *lists)
        return result

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        _, who = self.clustering.neighbors(self.scorers[0].request(query), np.array([user]))
        members = who.members[who.firsts[0] : who.lasts[0]]
        neighbors = members[members != user] if query.known else members
        return self.scorers[0].explain(query, user, neighbors, items)


def _rank_block(
    block: NDArray[np.int64],
    is_large: NDArray[np.bool_],
    who: Neighbors,
    scorer: Scorer,
    request: Request,
) -> Arrays:
    """`block` has places in `who`: of users in small clusters, or in the same large one."""
    if not is_large[block[0]]:
        return scorer.rank(who.take(block), request)
    rank, models = rank_rm2 if scorer.is_rm2 else rank_rm1, scorer.models
    lists = [rank(who.take(block), models.only(amount), request) for amount in range(len(models.b))]
    return [np.concatenate(field) for field in zip(*lists)]
