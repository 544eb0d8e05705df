"""Relevance models under four smoothings (Valcarce, Parapar and Barreiro, ECIR 2015)."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import row_sums
from recsys_cli.models.base import Amount, NeighborCount, Seeded, Weighted
from recsys_cli.models.neighbors.knn import at_most
from recsys_cli.models.neighbors.neighborhoods import working_memory
from recsys_cli.models.neighbors.similarity import Similarity, SimilarityName
from recsys_cli.models.relevance.circles import Estimate, rank_among_nearest, rank_in_clusters
from recsys_cli.models.relevance.ppc import cluster_users
from recsys_cli.models.training import Training

SMOOTHING_PARAMETER = {
    "jelinek-mercer": "lambda",
    "dirichlet": "mu",
    "absolute-discounting": "delta",
    "additive": "gamma",
}


class _Relevance(Seeded, Weighted):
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

    def estimate(self, feedback: Feedback) -> Estimate:
        return Estimate(self.name == "rm2", *self._language(feedback), self.smoothing == "additive")

    def _language(self, feedback: Feedback) -> tuple[np.ndarray, float, np.ndarray]:
        """The scale, discount and b of an Estimate."""
        s, weights = np.where(feedback.activity > 0, feedback.activity, 1), feedback.user_items
        if self.smoothing == "jelinek-mercer":
            return (1 - self.lambda_) / s, 0, np.full(len(s), float(self.lambda_))
        if self.smoothing == "absolute-discounting":
            taken = row_sums(weights.with_data(np.minimum(weights.data, np.float64(self.delta))))
            return 1 / s, self.delta, taken / s
        prior = self.mu if self.smoothing == "dirichlet" else self.gamma * weights.width
        return 1 / (s + prior), 0, prior / (s + prior)

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        estimates, first = [model.estimate(train.feedback) for model in models], models[0]
        if first.neighborhood == "ppc":
            clusters = cluster_users(train, first.clusters, first.iterations)
            return rank_in_clusters(estimates, clusters, train, query)
        users = train.feedback.user_items.height
        circles = [(model.similarity, at_most(model.k, users)) for model in models]
        return rank_among_nearest(estimates, circles, train, query)

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        if self.neighborhood == "ppc":
            return 24.0 * self.clusters * (users + items) + 50 * ratings
        everyone = at_most(self.k, users) / users
        return working_memory("user", users, ratings) + 100 * ratings * everyone


class Rm1(_Relevance):
    """ln sum_v p(i|v) prod_j p(j|v), over the user's neighbours v and profile items j."""

    name = "rm1"


class Rm2(_Relevance):
    """sum_j ln sum_v p(i|v) p(j|v), over the user's profile items j and neighbours v."""

    name = "rm2"
