"""The parameters of RM1 and RM2, and how they are fitted. `formulas.py` has their scores."""

from collections.abc import Hashable, Sequence
from functools import cache, partial
from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Amount, NeighborCount, Seeded, Weighted
from recsys_cli.models.fitted import Fitted, SharedFit
from recsys_cli.models.neighbors.knn import PARAMETERS_OF
from recsys_cli.models.neighbors.search import NeighborSearch, at_most, search_memory
from recsys_cli.models.neighbors.similarity import Similarity, SimilarityName, Space, TermWeighting
from recsys_cli.models.relevance.fitted import ClusterRelevance, NearestRelevance, Scorer
from recsys_cli.models.relevance.formulas import Smoothing, collection_model, smooth
from recsys_cli.models.relevance.ppc import MOST_BLOCKS, RATINGS_PER_ITEM, cluster_users
from recsys_cli.models.training import Training

AMOUNT_OF = {
    "jelinek-mercer": "lambda",
    "dirichlet": "mu",
    "absolute-discounting": "delta",
    "additive": "gamma",
}
SIMILARITY_KEYS = ("asymmetry", "term_weighting")
USED_BY = {"ppc": ("clusters", "iterations", "seed"), "knn": ("k", "similarity", *SIMILARITY_KEYS)}


class _Relevance(Seeded, Weighted):
    search_space = {
        "neighborhood": ["knn", "ppc"],
        "k": [10, 20, 50, 100, 200, 400],
        "similarity": ["cosine", "asymmetric", "jaccard"],
        "asymmetry": {"from": 0.0, "to": 1.0},
        "term_weighting": ["none", "tf-idf", "bm25"],
        "clusters": {"from": 10, "to": 500, "log": True},
        "weights": ["graded", "binary", "log"],
        "smoothing": list(AMOUNT_OF),
        "lambda": {"from": 0.01, "to": 0.99},
        "mu": {"from": 1, "to": 10_000, "log": True},
        "delta": {"from": 0.001, "to": 3, "log": True},
        "gamma": {"from": 1e-4, "to": 10, "log": True},
    }
    free_parameters = ("k", *AMOUNT_OF.values())
    symbols = {"lambda": "λ", "mu": "μ", "delta": "δ", "gamma": "γ"}
    smoothing_parameters = tuple(AMOUNT_OF.values())

    smoothing: Smoothing = "absolute-discounting"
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
    asymmetry: float = Field(0.5, ge=0, le=1)
    """The exponent of the user's own squared norm (asymmetric). 0.5 gives the cosine."""
    term_weighting: TermWeighting = "none"
    """Rescales the weights for the similarity alone (cosine, asymmetric and dot)."""

    @property
    def measure(self) -> Similarity:
        used = {key: value for key, value in self.resolved().items() if key in SIMILARITY_KEYS}
        return Similarity(self.similarity, **used)

    def unused(self) -> dict[str, str]:
        idle = {
            "smoothing": [key for kind, key in AMOUNT_OF.items() if kind != self.smoothing],
            "similarity": [k for k in SIMILARITY_KEYS if k not in PARAMETERS_OF[self.similarity]],
            "neighborhood": USED_BY["knn" if self.neighborhood == "ppc" else "ppc"],
        }
        return {key: f"`{by}: {getattr(self, by)}`" for by, keys in idle.items() for key in keys}

    def fit(self, train: Training) -> Fitted:
        return _fit([[self]], train)

    def family(self) -> Hashable:
        if self.neighborhood == "ppc":
            return "rm", self.clusters, self.iterations
        return "rm", self.measure

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        groups: dict[Hashable, list[_Relevance]] = {}
        for model in models:
            groups.setdefault((model.name, model.smoothing, model.k), []).append(model)
        lists = _fit(list(groups.values()), train).rank_all(query, train.work)
        by_model = dict(zip(chain(*groups.values()), lists))
        return [by_model[model] for model in models]

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        if self.neighborhood == "ppc":
            parts = min(MOST_BLOCKS * items, ratings / RATINGS_PER_ITEM)
            return 8.0 * self.clusters * (3 * (users + items) + parts) + 50 * ratings
        return search_memory(ratings) + 100 * ratings * at_most(self.k, users) / users

    @classmethod
    def family_memory(cls, models: Sequence[Self], users: int, items: int, ratings: int) -> float:
        return super().family_memory(models, users, items, ratings) + 32 * users * len(models)


def _fit(groups: list[list[_Relevance]], train: Training) -> SharedFit:
    """One clustering or search serves all. A group's models differ only in their amount."""
    feedback, first, scorers = train.feedback, groups[0][0], []
    collection, smoothed = collection_model(feedback), cache(partial(smooth, feedback))
    for group in groups:
        amounts = tuple(model.resolved()[AMOUNT_OF[model.smoothing]] for model in group)
        scorers.append(
            Scorer(group[0].name == "rm2", smoothed(group[0].smoothing, amounts), collection)
        )
    if first.neighborhood == "ppc":
        return ClusterRelevance(cluster_users(train, first.clusters, first.iterations), scorers)
    ks = [at_most(group[0].k, feedback.user_items.height) for group in groups]
    space = Space(feedback, "user", first.measure.source)
    search = NeighborSearch.within(space, {first.measure: max(ks)}, (True,))
    return NearestRelevance(search, scorers, ks)


class Rm1(_Relevance):
    """ln sum_v p(i|v) prod_j p(j|v), over the user's neighbours v and profile items j."""

    name = "rm1"
    family_name = "RM1"


class Rm2(_Relevance):
    """sum_j ln sum_v p(i|v) p(j|v), over the user's profile items j and neighbours v."""

    name = "rm2"
    family_name = "RM2"
