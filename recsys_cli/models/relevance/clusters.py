"""Relevance models whose neighbours are the rest of a user's cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, empty_lists
from recsys_cli.kernels.relevance.each_user import Neighbors, Request
from recsys_cli.kernels.relevance.large_clusters import Cluster, rank_rm1, rank_rm2
from recsys_cli.models.fitted import Explanation, Fitted
from recsys_cli.models.relevance.ppc import Clustering
from recsys_cli.models.relevance.scorer import RelevanceScorer
from recsys_cli.models.work import Work, blocks_of
from recsys_cli.support.cache import Arrays

LARGE_FROM_USERS = 100
ITEM_PAIR_COST = 0.05
"""What sharing costs for each pair of items, where one user pays 1 for each neighbour's rating."""
RM1_BLOCK, RM2_BLOCK = 1000, 40_000
"""The users of a large cluster who share one task. RM2 has more to prepare for each."""


@dataclass(frozen=True)
class ClusterRelevance(Fitted):
    clustering: Clustering
    scorer: RelevanceScorer

    def rank(self, query: Query, work: Work) -> Lists:
        return rank_in_clusters(self.clustering, [self.scorer], query, work)[0]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        request = self.scorer.request(query)
        members = self.clustering.members_of(self.clustering.assign(request, np.array([user]))[0])
        neighbors = members[members != user] if query.known else members
        return self.scorer.explain(request, user, neighbors, items)


def rank_in_clusters(
    clustering: Clustering, scorers: Sequence[RelevanceScorer], query: Query, work: Work
) -> list[Lists]:
    """The lists for each amount of each scorer."""
    users, request = query.users, scorers[0].request(query)
    clusters = clustering.assign(request, users)
    firsts, lasts = clustering.starts[clusters], clustering.starts[clusters + 1]
    if query.known:  # A user who is alone in a cluster has no neighbours.
        lasts = np.where(lasts - firsts == 1, firsts, lasts)
    neighbors, ratings = Neighbors(clustering.members, firsts, lasts), clustering.ratings
    saving = (np.bincount(clusters, minlength=len(ratings)) - LARGE_FROM_USERS) * ratings
    is_large = saving > ITEM_PAIR_COST * len(query.candidates.common) ** 2
    by_cluster = np.argsort(clusters, kind="stable")
    small = by_cluster[~is_large[clusters[by_cluster]]]
    large = [np.flatnonzero(clusters == cluster) for cluster in np.flatnonzero(is_large)]

    result = []
    for scorer in scorers:
        amounts, most = len(scorer.models.b), RM2_BLOCK if scorer.is_rm2 else RM1_BLOCK
        costs = (ratings[clusters[small]] + 1000) * 4 * amounts
        jobs = {
            _rank_in_small: blocks_of(small, costs) if len(small) else [],
            _rank_in_large: [b for one in large for b in np.array_split(one, -(-len(one) // most))],
        }
        lists = empty_lists(amounts, len(users), query.n)
        shared = users, neighbors, scorer, request
        for task, blocks in jobs.items():
            for block, part in zip(blocks, work.map(task, blocks, *shared, title="scoring")):
                lists.items[:, block], lists.scores[:, block] = part
        result += [Lists(*pair) for pair in zip(*lists)]
    return result


def _rank_in_small(
    block: NDArray[np.int64],
    users: NDArray[np.int64],
    neighbors: Neighbors,
    scorer: RelevanceScorer,
    request: Request,
) -> Arrays:
    """`block` has places in `users`."""
    members, firsts, lasts = neighbors
    return scorer.rank(users[block], Neighbors(members, firsts[block], lasts[block]), request)


def _rank_in_large(
    block: NDArray[np.int64],
    users: NDArray[np.int64],
    neighbors: Neighbors,
    scorer: RelevanceScorer,
    request: Request,
) -> Arrays:
    """The same for users of one cluster."""
    members = neighbors.members[neighbors.firsts[block[0]] : neighbors.lasts[block[0]]]
    shared = users[block], Cluster.of(members, scorer.weights)
    lists = empty_lists(len(scorer.models.b), len(block), request.n)
    for amount, (items, scores) in enumerate(zip(*lists)):
        models = scorer.models.only(amount)
        if scorer.is_rm2:
            items[:], scores[:] = rank_rm2(*shared, models, request)
            continue
        (items[:], scores[:]), unsettled = rank_rm1(*shared, models, request)
        if unsettled.any():
            one = scorer._replace(models=models)
            exact = _rank_in_small(block[unsettled], users, neighbors, one, request)
            items[unsettled], scores[unsettled] = exact
    return lists
