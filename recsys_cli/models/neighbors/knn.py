"""What user kNN and item kNN share: their parameters, and one pass for a whole grid."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.scoring import ScoringSpec
from recsys_cli.models.base import Amount, NeighborCount, Weighted
from recsys_cli.models.fitted import Fitted, SharedFit
from recsys_cli.models.neighbors.search import (
    PAIR_BYTES,
    NeighborSearch,
    at_most,
    likely_pairs,
    search_memory,
)
from recsys_cli.models.neighbors.similarity import (
    Side,
    Similarity,
    SimilarityName,
    Space,
    TermWeighting,
)
from recsys_cli.models.training import Training
from recsys_cli.models.work import BLOCK_BYTES
from recsys_cli.support import threads
from recsys_cli.support.errors import InputError

SIMILARITIES_AT_ONCE = 16
"""One search serves at most this many, so that memory does not grow with a grid."""
SIMILARITY_BYTES = 80
"""For each user or item, under each similarity of a search."""
PAIRS_AT_ONCE = 30_000_000
"""No more item neighbours than this are kept at one time."""

PARAMETERS_OF = {
    "cosine": ("shrinkage", "term_weighting", "neighbors_of"),
    "asymmetric": ("shrinkage", "asymmetry", "term_weighting", "neighbors_of"),
    "dot": ("term_weighting", "neighbors_of"),
    "jaccard": ("shrinkage", "neighbors_of"),
    "pearson": ("shrinkage", "neighbors_of"),
    "probabilistic": ("mu",),
}


class Knn(Weighted):
    side: ClassVar[Side]
    k: NeighborCount = 100
    """The number of neighbours, or `all`."""
    similarity: SimilarityName = "cosine"
    """How neighbours are chosen and weighted."""
    normalized: bool = False
    """Divide each score by the similarities that went into it."""
    mu: Amount = 0
    """Dirichlet smoothing of the probabilistic similarity."""
    shrinkage: Amount = 0
    """Added to the denominator of cosine, asymmetric, jaccard and pearson."""
    asymmetry: float = Field(0.5, ge=0, le=1)
    """The exponent of a row's own squared norm (asymmetric). 0.5 gives the cosine."""
    term_weighting: TermWeighting = "none"
    """Rescales the weights for the similarity alone (cosine, asymmetric and dot)."""
    min_neighbors: int = Field(1, ge=1, le=10**9)
    """An item needs this many neighbours' ratings to be recommended."""
    neighbors_of: Literal["target", "profile"] = "target"
    """Whose k neighbours count: the target's, or those of each entry of the profile."""

    search_space = {
        "k": [5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 500, 800],
        "similarity": ["cosine", "asymmetric", "jaccard"],
        "shrinkage": {"from": 0.1, "to": 1000, "log": True},
        "mu": {"from": 1, "to": 10_000, "log": True},
        "asymmetry": {"from": 0.0, "to": 1.0},
        "term_weighting": ["none", "tf-idf", "bm25"],
        "neighbors_of": ["target", "profile"],
        "weights": ["graded", "binary", "log"],
    }
    free_parameters = ("k",)
    symbols = {"mu": "μ"}

    def unused(self) -> dict[str, str]:
        keys = {key for keys in PARAMETERS_OF.values() for key in keys}
        others = sorted(keys.difference(PARAMETERS_OF[self.similarity]))
        return dict.fromkeys(others, f"`similarity: {self.similarity}`")

    @property
    def of_profile(self) -> bool:
        """Whether `neighbors_of: profile` chooses other pairs than `target` does."""
        possible = "neighbors_of" in PARAMETERS_OF[self.similarity] and self.k != "all"
        return possible and self.neighbors_of == "profile"

    @property
    def measure(self) -> Similarity:
        used = {key: getattr(self, key) for key in PARAMETERS_OF[self.similarity]}
        turned = used.pop("neighbors_of", None) == "profile" and not self.of_profile
        if turned and "asymmetry" in used:  # Every pair counts, and it has the weight w(b,a).
            used["asymmetry"] = 1 - self.asymmetry
        return Similarity(self.similarity, **used)

    @property
    def family_name(self) -> str:  # type: ignore[override]
        return "Probabilistic kNN" if self.similarity == "probabilistic" else "kNN"

    def family(self) -> Hashable:
        return self.name, self.measure.source, self.of_profile

    def fit(self, train: Training) -> Fitted:
        space = Space(train.feedback, self.side, self.measure.source)
        return self._fit_groups([[self]], space, train)

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        """G is summed once for several similarities, and each is searched once for all its k."""
        space = Space(train.feedback, cls.side, models[0].measure.source)
        lists: dict[Knn, Lists] = {}
        for batch in _batches(models, space.index.reach):
            found = models[0]._fit_groups(batch, space, train).rank_all(query, train.work)
            lists.update(zip((model for group in batch for model in group), found))
        return [lists[model] for model in models]

    def _fit_groups(self, groups: list[list["Knn"]], space: Space, train: Training) -> SharedFit:
        """The models of a group have the same similarity."""
        specs = [_spec(group, train.feedback) for group in groups]
        k = {group[0].measure: int(spec.cuts[-1]) for group, spec in zip(groups, specs)}
        search = NeighborSearch.within(space, k, tuple(len(spec.cuts) > 1 for spec in specs))
        return self.fit_search(search, specs, train)

    def fit_search(
        self, search: NeighborSearch, specs: list[ScoringSpec], train: Training
    ) -> SharedFit:
        """`specs` has one entry for each similarity of the search."""
        raise NotImplementedError

    @property
    def keeps_neighbors(self) -> bool:
        """Whether the neighbours of many rows are held at one time."""
        return self.side == "item" or self.of_profile

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        return self.family_memory([self], users, items, ratings)

    @classmethod
    def family_memory(cls, models: Sequence[Self], users: int, items: int, ratings: int) -> float:
        size, across = (users, items) if cls.side == "user" else (items, users)
        first, groups = models[0], _groups(models, size)
        largest_k = sorted(k for k, _ in groups)[-SIMILARITIES_AT_ONCE:]
        pairs = [likely_pairs(size, across, ratings, k) for k in largest_k]
        kept = min(sum(pairs), PAIRS_AT_ONCE) if first.keeps_neighbors else 0
        kept = max(kept, pairs[-1]) if first.of_profile else kept
        copies = 8 * ratings * (1 if first.measure.source == "none" else 4)
        weightings = SIMILARITY_BYTES * size * len(pairs)
        # Each thread also holds the candidates of one block of rows.
        blocks = min(threads.count() * BLOCK_BYTES, PAIR_BYTES * sum(pairs))
        return search_memory(ratings) + copies + weightings + blocks + PAIR_BYTES * kept


def _groups(models: Sequence[Knn], size: int) -> list[tuple[int, list[Knn]]]:
    """The models of each similarity, with their largest k."""
    groups: dict[Similarity, list[Knn]] = {}
    for model in models:
        groups.setdefault(model.measure, []).append(model)
    return [(max(at_most(one.k, size) for one in group), group) for group in groups.values()]


def _batches(models: Sequence[Knn], reach: NDArray[np.int64]) -> Iterator[list[list[Knn]]]:
    """As many groups at a time as one search may serve."""
    batch: list[list[Knn]] = []
    total = 0
    for k, group in _groups(models, len(reach)):
        pairs = np.minimum(reach, k).sum() if group[0].keeps_neighbors else 0
        if batch and (len(batch) == SIMILARITIES_AT_ONCE or total + pairs > PAIRS_AT_ONCE):
            yield batch
            batch, total = [], 0
        batch.append(group)
        total += pairs
    yield batch


def _spec(models: Sequence[Knn], feedback: Feedback) -> ScoringSpec:
    """For the probabilistic similarity n(a,b) = w(a,b) (s(b) + mu), and for the others n = w."""
    by_user, similarity = models[0].side == "user", models[0].measure
    users, items = feedback.data.shape
    size = users if by_user else items
    numerators, factors = np.ones(size), np.ones(items)
    if similarity.kind == "probabilistic":
        numerators = (feedback.activity if by_user else feedback.popularity) + similarity.mu
        factors = factors if by_user else feedback.popularity
    cuts, stage = np.unique([at_most(model.k, size) for model in models], return_inverse=True)
    normalized = np.array([model.normalized for model in models])
    minimums = np.array([model.min_neighbors for model in models])
    return ScoringSpec(by_user, cuts, stage, normalized, minimums, numerators, factors)


def nearest_neighbors(
    train: Training,
    side: Side,
    k: NeighborCount,
    similarity: SimilarityName = "cosine",
    **parameters: Any,
) -> Any:
    """A square SciPy CSR array over users or items, whose row a holds w(a,b) for its k neighbours.

    They are the neighbours that `user-knn` and `item-knn` use. The `parameters` are `shrinkage`,
    `mu`, `asymmetry` and `term_weighting`, as for those models.
    """
    if side not in ("user", "item"):
        raise InputError(f'`nearest_neighbors`: `side` must be "user" or "item", not {side!r}.')
    if unknown := parameters.keys() - {"shrinkage", "mu", "asymmetry", "term_weighting"}:
        raise InputError(f"`nearest_neighbors` has no parameter `{min(unknown)}`.")
    try:
        model = Knn(k=k, similarity=similarity, **parameters)
    except ValidationError as error:
        mistake = error.errors()[0]
        cause: Any = mistake.get("ctx", {}).get("error")
        key = (mistake["loc"] or cause.path)[0]
        raise InputError(f"`nearest_neighbors`: `{key}`: {cause or mistake['msg']}.") from None
    space = Space(train.feedback, side, model.measure.source)
    search = NeighborSearch.within(space, {model.measure: model.k}, (False,))
    matrix = search.graphs(train.work)[0].to_scipy()
    matrix.sort_indices()
    return matrix
