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
from recsys_cli.kernels.sparse import Csr, scale_rows, take_rows, values_at
from recsys_cli.models.fitted import Explanation, Fitted
from recsys_cli.models.item_weights import ItemWeights, rank_sparse_product
from recsys_cli.models.neighbors import knn
from recsys_cli.models.neighbors.all_neighbors import Regrouped, regrouped
from recsys_cli.models.neighbors.knn import Knn, parts_of, ratings_for
from recsys_cli.models.neighbors.search import NeighborSearch
from recsys_cli.models.neighbors.similarity import target_factors
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work


class ItemKnn(Knn):
    """Items similar to those the user likes: HIB, PIB, nHIB and nPIB."""

    name = "item-knn"
    side = "item"

    def fit(self, train: Training) -> Fitted:
        search, spec = self.prepare(train)
        source, shortcut = (
            _WeightSource(search, [spec], train.feedback, self.of_profile),
            regrouped(self, train.feedback),
        )
        if shortcut or len(source.shards()) > 1:
            return UnstoredWeights(source, shortcut)
        (weights,) = source.weights(search.graphs(train.work))
        return CountedWeights(weights, spec) if spec.counted_stages else ItemWeights(weights)

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        lists = {}
        for model in models:
            if shortcut := regrouped(model, train.feedback):
                lists[model] = shortcut.rank(query, train.work)
        if others := [model for model in models if model not in lists]:
            lists.update(zip(others, super().rank_family(others, train, query)))
        return [lists[model] for model in models]

    def rank_batch(
        self, search: NeighborSearch, specs: Sequence[ScoringSpec], train: Training, query: Query
    ) -> list[Lists]:
        return _WeightSource(search, specs, train.feedback, self.of_profile).rank(query, train.work)


@dataclass(frozen=True)
class _WeightSource:
    """Makes W(j,i) for each similarity of a search, for some targets i at a time."""

    search: NeighborSearch
    specs: Sequence[ScoringSpec]
    feedback: Feedback
    of_profile: bool

    def weights(
        self, graphs: list[Csr], rows: NDArray[np.int32] | slice = slice(None)
    ) -> Iterator[Csr]:
        """Each W in stages, from the neighbours of `rows`. It empties `graphs` to free memory."""
        for similarity, spec in zip(self.search.similarities, self.specs):
            graph = graphs.pop(0)
            if similarity.kind == "probabilistic":
                # A normalised score has this factor in both A and Z, where it cancels.
                scale_rows(graph, target_factors(self.feedback)[rows])
            graph = in_stages(graph, spec.cuts, reverse=not self.of_profile)  # The lists are freed.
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
    shortcut: Regrouped | None

    def rank(self, query: Query, work: Work) -> Lists:
        if self.shortcut:
            return self.shortcut.rank(query, work)
        return self.source.rank(query, work)[0]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        (weights,) = self.source.weights(self.source.search.nearest(items.astype(np.int64)), items)
        weights = weights._replace(
            indices=items.astype(np.uint32)[weights.indices], width=weights.height
        )
        return CountedWeights(weights, self.source.specs[0]).explain(query, user, items)
