"""The fitted relevance models, whose neighbours are the nearest users or a cluster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, best_first, rank_shared
from recsys_cli.kernels.relevance import Neighbors, Request, SmoothedModels
from recsys_cli.kernels.relevance.each_user import rank_each
from recsys_cli.kernels.relevance.large_clusters import rank_rm1, rank_rm2
from recsys_cli.kernels.sparse import Csr, select, take_rows
from recsys_cli.models.fitted import Explanation, SharedFit
from recsys_cli.models.neighbors.user_neighbors import UserNeighbors
from recsys_cli.models.relevance.formulas import probabilities, score_parts
from recsys_cli.models.relevance.ppc import Clustering
from recsys_cli.models.work import Block, Work, blocks_of, rank_blocks

LARGE_FROM_USERS, ITEM_PAIR_COST = 100, 0.05
"""Sharing costs this much for each pair of items, where a user alone pays 1 for each rating."""
RM1_BLOCK, RM2_BLOCK = 1000, 40_000
"""The users of a large cluster who share one task. RM2 has more to prepare for each."""


class Scorer(NamedTuple):
    """RM1 or RM2 under one smoothing, in one or more amounts."""

    is_rm2: bool
    models: SmoothedModels
    collection: NDArray[np.float64]

    def request(self, query: Query) -> Request:
        """A profile leaves out items without a training weight, which no neighbour can explain."""
        profiles = query.histories.user_items
        if not query.known:
            profiles = select(profiles, self.collection[profiles.indices] > 0)
        return Request(profiles, query.known, query.candidates, query.n)

    def rank(self, who: Neighbors, request: Request) -> list[Lists]:
        """Each amount's lists. Without a profile or neighbours, items score ln p(i|C)."""
        (profiles, _, candidates, n), users = request, who.users
        lists = rank_each(who, self.models, self.is_rm2, request)
        alone = (profiles.indptr[users] == profiles.indptr[users + 1]) | (who.firsts == who.lasts)
        if alone.any():
            with np.errstate(divide="ignore"):
                logs = np.log(self.collection)
            popular = rank_shared(users[alone], logs, best_first(logs, candidates), candidates, n)
            lists.items[:, alone], lists.scores[:, alone] = popular
        return list(map(Lists, *lists))

    def explain(
        self, query: Query, user: int, neighbors: NDArray[np.uint32], items: NDArray[np.int32]
    ) -> Explanation | None:
        profile = take_rows(self.request(query).profiles, np.array([user])).indices
        if len(profile) == 0 or len(neighbors) == 0:
            return None
        p = probabilities(self.models, neighbors, np.r_[items, profile])
        return Explanation("user", neighbors, score_parts(self.is_rm2, *np.hsplit(p, [len(items)])))


@dataclass(frozen=True)
class NearestRelevance(UserNeighbors):
    scorers: list[Scorer]
    ks: list[int]
    """Each scorer takes that many of the neighbours that the search finds."""

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        scorers, ks, request = self.scorers, self.ks, self.scorers[0].request(query)

        def score(users: Block, found: list[Csr]) -> list[Lists]:
            (rows,), lists = found, []
            for scorer, k in zip(scorers, ks):
                firsts, sizes = rows.indptr[:-1], np.minimum(rows.lengths, k)
                who = Neighbors(users, firsts, firsts + sizes, rows.indices)
                lists += scorer.rank(who, request)
            return lists

        r, passes = scorers[0].models.r, sum(1 + len(one.models.b) for one in scorers)
        return self.rank_with(score, 4 * passes * len(r.indices) / r.height, query, work)

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        return self.scorers[0].explain(query, user, self.neighbors(query, user).indices, items)


@dataclass(frozen=True)
class ClusterRelevance(SharedFit):
    clustering: Clustering
    scorers: list[Scorer]

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        request, lists = self.scorers[0].request(query), []
        clusters, who = self.clustering.neighbors(request, query.users)
        for scorer in self.scorers:
            lists += self._rank(scorer, request, clusters, who, work)
        return lists

    def _rank(
        self,
        scorer: Scorer,
        request: Request,
        clusters: NDArray[np.int64],
        who: Neighbors,
        work: Work,
    ) -> list[Lists]:
        """A block has places in `who`: of users in small clusters, or in the same large one."""
        amounts = len(scorer.models.b)
        ratings = self.clustering.ratings[clusters]
        saving = (np.bincount(clusters)[clusters] - LARGE_FROM_USERS) * ratings
        is_large = saving > ITEM_PAIR_COST * request.profiles.width**2
        rank_large, most = (rank_rm2, RM2_BLOCK) if scorer.is_rm2 else (rank_rm1, RM1_BLOCK)

        def rank(block: Block) -> list[Lists]:
            some = who.take(block)
            if not is_large[block[0]]:
                return scorer.rank(some, request)
            return [rank_large(some, scorer.models.only(n), request) for n in range(amounts)]

        small = np.flatnonzero(~is_large)[np.argsort(clusters[~is_large], kind="stable")]
        large = [np.flatnonzero(clusters == one) for one in np.unique(clusters[is_large])]
        blocks = [b for users in large for b in np.array_split(users, -(-len(users) // most))]
        blocks += blocks_of(small, (ratings[small] + 1000) * 4 * amounts) if len(small) else []
        places, found = np.argsort(np.concatenate(blocks)), rank_blocks(work, rank, blocks)
        return [found.pop(0).take(places) for _ in range(amounts)]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        _, who = self.clustering.neighbors(self.scorers[0].request(query), np.array([user]))
        members = who.members[who.firsts[0] : who.lasts[0]]
        neighbors = members[members != user] if query.known else members
        return self.scorers[0].explain(query, user, neighbors, items)
