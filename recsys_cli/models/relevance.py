"""Relevance models under four smoothings (Valcarce, Parapar and Barreiro, ECIR 2015)."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.cooccurrence import Index
from recsys_cli.kernels.neighbors import Search, nearest, search_for
from recsys_cli.kernels.ranking import Candidates, Lists, best_first, rank_shared
from recsys_cli.kernels.relevance import Neighborhoods, Smoothings, rank_by_relevance
from recsys_cli.kernels.sparse import Rows, row_sums, starts_of
from recsys_cli.models.base import Amount, Model, NeighborCount
from recsys_cli.models.knn import at_most
from recsys_cli.models.neighborhoods import PAIR_BYTES, working_memory
from recsys_cli.models.ppc import cluster_users
from recsys_cli.models.similarity import Similarity, SimilarityName, Space
from recsys_cli.models.training import Request, Training, blocks_of, joined
from recsys_cli.support.cache import Arrays

SMOOTHING_PARAMETER = {
    "jelinek-mercer": "lambda",
    "dirichlet": "mu",
    "absolute-discounting": "delta",
    "additive": "gamma",
}


class _Relevance(Model):
    smoothing: Literal["jelinek-mercer", "dirichlet", "absolute-discounting", "additive"] = (
        "absolute-discounting"
    )
    """How p(i|v) is smoothed."""
    lambda_: Annotated[float, Field(ge=0, le=1, alias="lambda")] = 0.1
    """The share of the collection model (jelinek-mercer)."""
    mu: Amount = 100
    """The weight of the prior (dirichlet)."""
    delta: Amount = 0.1
    """Taken from each weight (absolute-discounting)."""
    gamma: Amount = 0.01
    """Added to each item's weight (additive)."""
    neighborhood: Literal["ppc", "knn"] = "ppc"
    """A user's cluster, or the nearest users."""
    clusters: int = Field(50, ge=1, le=10_000)
    """The number of clusters (ppc)."""
    iterations: int = Field(100, ge=1, le=100_000)
    """Of the clustering (ppc)."""
    k: NeighborCount = 50
    """The number of neighbours, or `all` (knn)."""
    similarity: SimilarityName = "cosine"
    """How neighbours are chosen (knn)."""

    def unused(self) -> dict[str, str]:
        amounts = [key for kind, key in SMOOTHING_PARAMETER.items() if kind != self.smoothing]
        others = ["k", "similarity"] if self.neighborhood == "ppc" else ["clusters", "iterations"]
        return dict.fromkeys(amounts, f"`smoothing: {self.smoothing}`") | dict.fromkeys(
            others, f"`neighborhood: {self.neighborhood}`"
        )

    def family(self) -> Hashable:
        if self.neighborhood == "ppc":
            return "rm", self.clusters, self.iterations
        return "rm", Similarity(self.similarity).source

    def language(self, feedback: Feedback) -> tuple[np.ndarray, float, np.ndarray]:
        """(scale, discount, b) such that p(i|v) = scale max(r(v,i) - discount, 0) + b c(i)."""
        s, weights = np.where(feedback.activity > 0, feedback.activity, 1), feedback.liked
        if self.smoothing == "jelinek-mercer":
            return (1 - self.lambda_) / s, 0, np.full(len(s), float(self.lambda_))
        if self.smoothing == "absolute-discounting":
            taken = row_sums(weights.having(np.minimum(weights.values, np.float64(self.delta))))
            return 1 / s, self.delta, taken / s
        prior = self.mu if self.smoothing == "dirichlet" else self.gamma * weights.width
        return 1 / (s + prior), 0, prior / (s + prior)

    @classmethod
    def rank(cls, models: Sequence[Self], train: Training, request: Request) -> list[Lists]:
        feedback = train.feedback
        with np.errstate(divide="ignore"):
            fallback = np.log(_collection_model(feedback))
        order = best_first(fallback, request.candidates)
        scorer = _Scorer(feedback.liked, fallback, order, request.candidates, request.n)
        by = _by_clusters if models[0].neighborhood == "ppc" else _by_neighbors
        return by(models, scorer, train, request.users)

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        if self.neighborhood == "ppc":
            return 24.0 * self.clusters * (users + items) + 30 * ratings
        everyone = at_most(self.k, users) / users
        return working_memory("user", users, ratings) + 100 * ratings * everyone


class Rm1(_Relevance):
    """ln sum_v p(i|v) prod_j p(j|v), over the user's neighbours v and profile items j."""

    name = "rm1"


class Rm2(_Relevance):
    """sum_j ln sum_v p(i|v) p(j|v), over the user's profile items j and neighbours v."""

    name = "rm2"


def _collection_model(feedback: Feedback) -> np.ndarray:
    """p(i|C)"""
    return feedback.popularity / (feedback.popularity.sum() or 1)


def _smoothings(
    models: Sequence[_Relevance], feedback: Feedback, candidates: Candidates
) -> Smoothings:
    scales, discounts, b = zip(*(model.language(feedback) for model in models))
    collection = _collection_model(feedback)
    c = np.array([collection, np.full(len(collection), 1 / len(collection))])
    return Smoothings(
        np.array([isinstance(model, Rm2) for model in models]),
        np.array(scales),
        np.array(discounts, float),
        np.array(b),
        np.array([int(model.smoothing == "additive") for model in models]),
        c,
        np.array([best_first(row, candidates) for row in c]),
    )


class _Scorer(NamedTuple):
    weights: Rows
    fallback: np.ndarray
    """ln p(i|C), for users without a profile or neighbours."""
    fallback_order: np.ndarray
    candidates: Candidates
    n: int

    def rank(self, users: np.ndarray, around: Neighborhoods, smoothings: Smoothings) -> Lists:
        wanted = self.candidates, self.n
        lists, alone = rank_by_relevance(users, around, self.weights, smoothings, *wanted)
        if alone.any():
            popular = rank_shared(users[alone], self.fallback, self.fallback_order, *wanted)
            lists.items[:, alone], lists.scores[:, alone] = popular
        return lists


def _by_clusters(
    models: Sequence[_Relevance], scorer: _Scorer, train: Training, users: np.ndarray
) -> list[Lists]:
    clusters = cluster_users(train, models[0].clusters, models[0].iterations) + 1
    starts = starts_of(np.bincount(clusters))
    lasts = np.where(clusters > 0, starts[clusters + 1], 0)
    members = np.argsort(clusters, kind="stable").astype(np.uint32)
    everyone = Neighborhoods(members, starts[clusters], lasts)
    smoothings = _smoothings(models, train.feedback, scorer.candidates)
    ratings = np.bincount(clusters, scorer.weights.lengths)[clusters[users]]
    blocks = blocks_of(users, (ratings + 1000) * 4 * (1 + len(models)))
    return joined(
        train.work.map(_rank_in_clusters, blocks, everyone, smoothings, scorer, title="scoring")
    )


def _rank_in_clusters(
    users: np.ndarray, everyone: Neighborhoods, smoothings: Smoothings, scorer: _Scorer
) -> Arrays:
    around = Neighborhoods(everyone.members, everyone.firsts[users], everyone.lasts[users])
    return scorer.rank(users, around, smoothings)


def _by_neighbors(
    models: Sequence[_Relevance], scorer: _Scorer, train: Training, users: np.ndarray
) -> list[Lists]:
    weights, kinds = scorer.weights, list(dict.fromkeys(model.similarity for model in models))
    groups: dict[tuple[int, int], list[_Relevance]] = {}
    for model in models:
        key = kinds.index(model.similarity), at_most(model.k, weights.height)
        groups.setdefault(key, []).append(model)
    space = Space(train.feedback, "user", Similarity(kinds[0]).source)
    longest = [max(k for s, k in groups if s == kind) for kind in range(len(kinds))]
    weightings = [space.weighting(Similarity(kind)) for kind in kinds]
    search = search_for(space.index, weightings, longest, ordered=[True] * len(kinds))
    settings = {
        key: _smoothings(group, train.feedback, scorer.candidates) for key, group in groups.items()
    }
    pairs = np.minimum(space.index.reach[users], max(longest))
    profile = len(weights.columns) / weights.height
    costs = space.index.cost[users] + (pairs * profile + 200) * 8 * (1 + len(models))
    blocks = blocks_of(users, costs, PAIR_BYTES * pairs)
    shared = space.index, search, settings, scorer
    lists = joined(train.work.map(_rank_by_neighbors, blocks, *shared, title="scoring"))
    by_model = dict(zip((model for group in groups.values() for model in group), lists))
    return [by_model[model] for model in models]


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
        firsts = rows.starts[:-1]
        around = Neighborhoods(rows.columns, firsts, firsts + np.minimum(rows.lengths, k))
        lists.append(scorer.rank(users, around, smoothings))
    return [np.concatenate(field) for field in zip(*lists)]
