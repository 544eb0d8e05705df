"""Item kNN (Cañamares and Castells, SIGIR 2017).

With N(i) the k items nearest to i, and n(i,j) the numerator of the similarity w(i,j):

    A = sum over j in N(i) of w(i,j) r(u,j)
    Z = sum of n(i,j) over the j in N(i) that u rated
    score(u,i) = A, or A / Z if it is normalised

The probabilistic similarity scores A s(i) / D(i), or A s(i) / Z. With `neighbors_of: profile`, the
sums run over the j that have i in N(j), and use w(j,i).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, merged
from recsys_cli.kernels.scoring import ScoringSpec, in_stages
from recsys_cli.kernels.sparse import Csr, row_sums, scale_rows, take_rows, values_at
from recsys_cli.models.fitted import Explanation, Fitted
from recsys_cli.models.item_weights import ItemWeights, rank_sparse_product
from recsys_cli.models.neighbors import knn
from recsys_cli.models.neighbors.all_neighbors import Regrouped, regrouping_pays
from recsys_cli.models.neighbors.knn import Knn, parts_of, ratings_for
from recsys_cli.models.neighbors.search import NeighborSearch
from recsys_cli.models.neighbors.similarity import Similarity
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work


class ItemKnn(Knn):
    """Items similar to those the user likes: HIB, PIB, nHIB and nPIB."""

    name = "item-knn"
    side = "item"

    def fit(self, train: Training) -> Fitted:
        search, spec = self.prepare(train)
        source = _WeightSource.of(search, [spec], train.feedback, self.of_profile)
        if regrouped := self._regrouped(train.feedback):
            return UnstoredWeights(source, regrouped)
        if len(source.shards()) > 1:
            return UnstoredWeights(source, None)
        (weights,) = source.weights(search.graphs(train.work))
        return CountedWeights(weights, spec) if spec.counted_stages else ItemWeights(weights)

    def _regrouped(self, feedback: Feedback) -> Regrouped | None:
        """The form without item pairs, if this model has one and it is the quicker."""
        similarity = self.measure
        separable = similarity in (Similarity("cosine"), Similarity("probabilistic"))
        if self.k != "all" or not separable or not regrouping_pays(feedback, self.min_neighbors):
            return None
        if similarity.kind == "cosine":
            own = other = numerators = _inverse(np.sqrt(row_sums(feedback.item_users, True)))
            factors = np.ones(len(own))
        else:
            own, other = _target_factors(feedback), _inverse(feedback.popularity)
            numerators, factors = np.ones(len(own)), feedback.popularity
        if self.normalized:
            return Regrouped.of(feedback, factors, other, numerators, self.min_neighbors)
        return Regrouped.of(feedback, own, other, None, self.min_neighbors)

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        lists = {}
        for model in models:
            if regrouped := model._regrouped(train.feedback):
                lists[model] = regrouped.rank(query, train.work)
        if others := [model for model in models if model not in lists]:
            lists.update(zip(others, super().rank_family(others, train, query)))
        return [lists[model] for model in models]

    def rank_batch(
        self, search: NeighborSearch, specs: Sequence[ScoringSpec], train: Training, query: Query
    ) -> list[Lists]:
        source = _WeightSource.of(search, specs, train.feedback, self.of_profile)
        return source.rank(query, train.work)


def _inverse(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / np.where(values > 0, values, np.inf)


def _target_factors(feedback: Feedback) -> NDArray[np.float64]:
    """s(i) / D(i)."""
    d = row_sums(feedback.item_users, by_column=feedback.activity)
    return feedback.popularity * _inverse(d)


@dataclass(frozen=True)
class _WeightSource:
    """Makes W(j,i) for each similarity of a search, for some targets i at a time."""

    search: NeighborSearch
    specs: Sequence[ScoringSpec]
    of_profile: bool
    target_factors: NDArray[np.float64] | None

    @classmethod
    def of(
        cls,
        search: NeighborSearch,
        specs: Sequence[ScoringSpec],
        feedback: Feedback,
        of_profile: bool,
    ) -> Self:
        needed = any(similarity.kind == "probabilistic" for similarity in search.similarities)
        return cls(search, specs, of_profile, _target_factors(feedback) if needed else None)

    def weights(
        self, graphs: list[Csr], rows: NDArray[np.int32] | slice = slice(None)
    ) -> Iterator[Csr]:
        """Each W in stages, from the neighbours of `rows`. It empties `graphs` to free memory."""
        for similarity, spec in zip(self.search.similarities, self.specs):
            graph = graphs.pop(0)
            if similarity.kind == "probabilistic" and self.target_factors is not None:
                # A normalised score has this factor in both A and Z, where it cancels.
                scale_rows(graph, self.target_factors[rows])
            graph = in_stages(graph, spec.cuts, reverse=not self.of_profile)
            yield graph

    def shards(self) -> list[range]:
        """The target items, in runs whose neighbours can be kept at one time."""
        pairs = self.search.pairs()
        count = 1 if self.of_profile else -(-pairs.sum() // knn.PAIRS_AT_ONCE)
        edges = np.searchsorted(np.cumsum(pairs), np.arange(1, count) * pairs.sum() / max(count, 1))
        return [range(*ends) for ends in pairwise(sorted({0, *edges.tolist(), len(pairs)}))]

    def rank(self, query: Query, work: Work) -> list[Lists]:
        """Rank each shard's items, and keep the best so far."""
        histories = ratings_for(self.specs, query.histories)
        best: list[Lists] = []
        for targets in self.shards():
            graphs, lists = self.search.graphs(work, np.array(targets)), []
            for weights, spec in zip(self.weights(graphs), self.specs):
                lists += rank_sparse_product(histories, weights, spec, query, work, targets)
            best = list(map(merged, best, lists)) if best else lists
        return best


class CountedWeights(ItemWeights):
    """Item weights whose scores need Z: normalised ones, and those with `min_neighbors`."""

    weights: Csr

    def __init__(self, weights: Csr, spec: ScoringSpec) -> None:
        super().__init__(weights)
        self.spec = spec

    def rank(self, query: Query, work: Work) -> Lists:
        return rank_sparse_product(query.histories.rated, self.weights, self.spec, query, work)[0]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(query.histories.rated, np.array([user]))
        weights = values_at(self.weights, history.indices, items).T
        parts = parts_of(self.spec, items, history.indices, weights, history.data)
        return Explanation("item", history.indices, parts)


@dataclass(frozen=True)
class UnstoredWeights(Fitted):
    """Item weights that are too many to keep, or quicker to do without."""

    source: _WeightSource
    regrouped: Regrouped | None

    def rank(self, query: Query, work: Work) -> Lists:
        if self.regrouped:
            return self.regrouped.rank(query, work)
        return self.source.rank(query, work)[0]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        (weights,) = self.source.weights(self.source.search.nearest(items.astype(np.int64)), items)
        weights = weights._replace(indices=items[weights.indices], width=weights.height)
        return CountedWeights(weights, self.source.specs[0]).explain(query, user, items)
