"""Relevance models' lists, with each user's circle taken from clusters or from nearest users."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import Index
from recsys_cli.kernels.neighbors import Search, nearest, search_for
from recsys_cli.kernels.ranking import Candidates, Lists, best_first, empty_lists, rank_shared
from recsys_cli.kernels.relevance import Neighborhoods, Smoothings, languages, rank_by_relevance
from recsys_cli.kernels.relevance.pooled import rank_pooled
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.models.neighbors.neighborhoods import PAIR_BYTES
from recsys_cli.models.neighbors.similarity import Similarity, Space
from recsys_cli.models.training import Training
from recsys_cli.models.work import blocks_of, joined
from recsys_cli.support.cache import Arrays

POOLED_FROM_MEMBERS = 100
POOLED_ITEM_PAIR_COST = 0.05
"""Beside the cost of one member's rating for one other member."""
POOLED_AT_ONCE = 40_000


class Estimate(NamedTuple):
    """One relevance model, where p(i|v) = scale[v] max(r(v,i) - discount, 0) + b[v] c(i)."""

    second: bool
    """Whether it is RM2."""
    scale: np.ndarray
    discount: float
    b: np.ndarray
    uniform: bool
    """Whether c(i) is the same for all items. Otherwise it is p(i|C)."""


class _Scorer(NamedTuple):
    weights: Csr
    collection: np.ndarray
    """p(i|C), which ranks for users without a profile or neighbours."""
    order: np.ndarray
    candidates: Candidates
    n: int

    def smoothings(self, estimates: Sequence[Estimate]) -> Smoothings:
        second, scale, discount, b, uniform = map(np.array, zip(*estimates))
        c = np.array([self.collection, np.full(len(self.collection), 1 / len(self.collection))])
        orders = np.array([best_first(row, self.candidates) for row in c])
        return Smoothings(second, scale, discount.astype(float), b, uniform.astype(int), c, orders)

    def rank(self, users: np.ndarray, around: Neighborhoods, smoothings: Smoothings) -> Lists:
        wanted = self.candidates, self.n
        lists, alone = rank_by_relevance(users, around, self.weights, smoothings, *wanted)
        if alone.any():
            popular = rank_shared(users[alone], _log(self.collection), self.order, *wanted)
            lists.items[:, alone], lists.scores[:, alone] = popular
        return lists


def _log(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _scorer(feedback: Feedback, query: Query) -> _Scorer:
    collection = feedback.popularity / (feedback.popularity.sum() or 1)
    order = best_first(_log(collection), query.candidates)
    return _Scorer(feedback.user_items, collection, order, query.candidates, query.n)


def rank_in_clusters(
    estimates: Sequence[Estimate], clusters: np.ndarray, train: Training, query: Query
) -> list[Lists]:
    """`clusters` has each user's, or -1 for a user in none."""
    scorer, users, clusters = _scorer(train.feedback, query), query.users, clusters + 1
    sizes, ratings = np.bincount(clusters), np.bincount(clusters, scorer.weights.lengths)
    starts, members = indptr_of(sizes), np.argsort(clusters, kind="stable").astype(np.uint32)
    lasts = np.where(clusters > 0, starts[clusters + 1], 0)
    everyone = Neighborhoods(members, starts[clusters], lasts)
    saving = (sizes - POOLED_FROM_MEMBERS) * ratings
    pooled = (saving > POOLED_ITEM_PAIR_COST * scorer.weights.width**2)[clusters[users]]
    second = np.array([estimate.second for estimate in estimates])
    lists = empty_lists(len(estimates), len(users), query.n)

    def fill(settings: np.ndarray, task: Callable, blocks: list[np.ndarray], title: str) -> None:
        smoothings = scorer.smoothings(list(compress(estimates, settings)))
        parts = train.work.map(task, blocks, everyone, smoothings, scorer, title=title)
        for block, (items, scores) in zip(blocks, parts):
            places = np.ix_(settings, np.searchsorted(users, block))
            lists.items[places], lists.scores[places] = items, scores

    def one_by_one(settings: np.ndarray, chosen: np.ndarray, title: str) -> None:
        if settings.any() and len(chosen):
            costs = (ratings[clusters[chosen]] + 1000) * 4 * (1 + settings.sum())
            fill(settings, _rank_each, blocks_of(chosen, costs), title)

    one_by_one(np.ones_like(second), users[~pooled], "scoring")
    one_by_one(~second, users[pooled], "scoring RM1 in large clusters")
    if second.any() and pooled.any():
        groups = [users[clusters[users] == one] for one in np.unique(clusters[users[pooled]])]
        blocks = [b for g in groups for b in np.array_split(g, len(g) // POOLED_AT_ONCE + 1)]
        fill(second, _rank_together, blocks, "scoring RM2 in large clusters")
    return [Lists(*pair) for pair in zip(*lists)]


def _rank_each(
    users: np.ndarray, everyone: Neighborhoods, smoothings: Smoothings, scorer: _Scorer
) -> Arrays:
    around = Neighborhoods(everyone.members, everyone.firsts[users], everyone.lasts[users])
    return scorer.rank(users, around, smoothings)


def _rank_together(
    users: np.ndarray, everyone: Neighborhoods, smoothings: Smoothings, scorer: _Scorer
) -> Arrays:
    members = everyone.members[everyone.firsts[users[0]] : everyone.lasts[users[0]]]
    lists = [
        rank_pooled(users, members, scorer.weights, language, scorer.candidates, scorer.n)
        for language in languages(smoothings)
    ]
    return [np.stack(field) for field in zip(*lists)]


def rank_among_nearest(
    estimates: Sequence[Estimate],
    circles: Sequence[tuple[str, int]],
    train: Training,
    query: Query,
) -> list[Lists]:
    """`circles` has the similarity and k of each estimate."""
    scorer, users = _scorer(train.feedback, query), query.users
    weights, kinds = scorer.weights, list(dict.fromkeys(kind for kind, _ in circles))
    groups: dict[tuple[int, int], list[int]] = {}
    for number, (kind, k) in enumerate(circles):
        groups.setdefault((kinds.index(kind), k), []).append(number)
    space = Space(train.feedback, "user", Similarity(kinds[0]).source)
    longest = [max(k for s, k in groups if s == kind) for kind in range(len(kinds))]
    weightings = [space.weighting(Similarity(kind)) for kind in kinds]
    search = search_for(space.index, weightings, longest, ordered=[True] * len(kinds))
    settings = {
        key: scorer.smoothings([estimates[n] for n in group]) for key, group in groups.items()
    }
    pairs = np.minimum(space.index.reach[users], max(longest))
    profile = len(weights.indices) / weights.height
    costs = space.index.cost[users] + (pairs * profile + 200) * 8 * (1 + len(estimates))
    blocks = blocks_of(users, costs, PAIR_BYTES * pairs)
    shared = space.index, search, settings, scorer
    lists = joined(train.work.map(_rank_by_neighbors, blocks, *shared, title="scoring"))
    return [lists[place] for place in np.argsort(np.concatenate(list(groups.values())))]


def _rank_by_neighbors(
    users: np.ndarray,
    index: Index,
    search: Search,
    settings: dict[tuple[int, int], Smoothings],
    scorer: _Scorer,
) -> Arrays:
    found, lists = nearest(index, search, users), []
    for (similarity, k), smoothings in settings.items():
        rows = found[similarity]
        firsts = rows.indptr[:-1]
        around = Neighborhoods(rows.indices, firsts, firsts + np.minimum(rows.lengths, k))
        lists.append(scorer.rank(users, around, smoothings))
    return [np.concatenate(field) for field in zip(*lists)]
