"""Neighbourhood models (Cañamares and Castells, SIGIR 2017), and RP3beta, which is one too."""

from collections.abc import Hashable, Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Amount, NeighborCount, Weighted
from recsys_cli.models.neighbors.all_neighbors import quicker_regrouped, rank_regrouped
from recsys_cli.models.neighbors.neighborhoods import Variant, rank_by_neighbors, working_memory
from recsys_cli.models.neighbors.similarity import Side, Similarity, SimilarityName
from recsys_cli.models.training import Training


class _Neighborhood(Weighted):
    side: ClassVar[Side]
    k: NeighborCount = 100
    """The number of neighbours, or `all`."""

    def variant(self, size: int) -> Variant:
        """This setting, among `size` users or items."""
        raise NotImplementedError

    def family(self) -> Hashable:
        variant = self.variant(1)
        return self.name, variant.similarity.source, variant.of_profile

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        size = train.feedback.data.shape[cls.side == "item"]
        variants = [model.variant(size) for model in models]
        regrouped = quicker_regrouped(variants, train.feedback) if cls.side == "item" else []
        lists = dict(zip(regrouped, rank_regrouped(regrouped, train, query))) if regrouped else {}
        if rest := [variant for variant in variants if variant not in lists]:
            lists |= zip(rest, rank_by_neighbors(cls.side, rest, train, query))
        return [lists[variant] for variant in variants]

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        size = users if self.side == "user" else items
        return working_memory(self.side, size, ratings)


def at_most(k: NeighborCount, size: int) -> int:
    return size if k == "all" else min(k, size)


class _Knn(_Neighborhood):
    similarity: SimilarityName = "cosine"
    """How neighbours are chosen and weighted."""
    normalized: bool = False
    """Divide each score by the similarities that went into it."""
    mu: Amount = 0
    """Dirichlet smoothing of the probabilistic similarity."""
    shrinkage: Amount = 0
    """Added to the denominator of the other similarities."""
    min_neighbors: int = Field(1, ge=1, le=10**9)
    """An item needs this many neighbours' ratings to be recommended."""
    neighbors_of: Literal["target", "profile"] = "target"
    """Whose k neighbours count: the target's, or those of each entry of the profile."""

    def unused(self) -> dict[str, str]:
        keys = ["shrinkage"] if self.similarity == "probabilistic" else ["mu"]
        if self.similarity == "probabilistic" and self.neighbors_of == "profile":
            keys.append("neighbors_of")
        return dict.fromkeys(keys, f"`similarity: {self.similarity}`")

    def variant(self, size: int) -> Variant:
        return Variant(
            Similarity(self.similarity, self.mu, self.shrinkage),
            at_most(self.k, size),
            self.normalized,
            self.min_neighbors,
            of_profile=self.neighbors_of == "profile" and self.k != "all",
        )


class UserKnn(_Knn):
    """Items that similar users like: HUB, PUB, nHUB and nPUB."""

    name = "user-knn"
    side = "user"


class ItemKnn(_Knn):
    """Items similar to those the user likes: HIB, PIB, nHIB and nPIB."""

    name = "item-knn"
    side = "item"


class Rp3Beta(_Neighborhood):
    """A three-step random walk that discounts popular items (Paudel et al., 2016)."""

    name = "rp3beta"
    side = "item"
    alpha: float = Field(1, ge=0, le=5)
    """Steps are taken in proportion to the weight to this power."""
    beta: float = Field(0.2, ge=0, le=5)
    """Scores are divided by popularity to this power. Higher values need a larger k."""

    def variant(self, size: int) -> Variant:
        return Variant(Similarity("walk", alpha=self.alpha, beta=self.beta), at_most(self.k, size))
