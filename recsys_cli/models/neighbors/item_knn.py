"""Item kNN (Cañamares and Castells, SIGIR 2017).

With N(i) the k items nearest to i, and n(i,j) the numerator of the similarity w(i,j):

    A = sum over j in N(i) of w(i,j) r(u,j)
    Z = sum of n(i,j) over the j in N(i) that u rated
    score(u,i) = A, or A / Z if it is normalised

The probabilistic similarity scores A s(i) / D(i), or A s(i) / Z. With `neighbors_of: profile`, the
sums run over the j that have i in N(j), and use w(j,i).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, merged
from recsys_cli.kernels.scoring import ScoringSpec, in_stages
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.fitted import Explanation, Fitted, SharedFit
from recsys_cli.models.item_weights import ItemWeights, rank_sparse_product, ratings_for
from recsys_cli.models.neighbors import knn
from recsys_cli.models.neighbors.all_neighbors import AllNeighbors, all_neighbors
from recsys_cli.models.neighbors.knn import Knn
from recsys_cli.models.neighbors.search import NeighborSearch
from recsys_cli.models.neighbors.similarity import target_factors
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work


class ItemKnn(Knn):
    """Items similar to those the user likes: HIB, PIB, nHIB and nPIB."""

    name = "item-knn"
    side = "item"

    def fit(self, train: Training) -> Fitted:
        source = cast(ItemNeighbors, super().fit(train))
        if (shortcut := all_neighbors(self, train.feedback)) or len(source.shards()) > 1:
            return replace(source, shortcut=shortcut)
        (weights,) = source.weights(source.search.graphs(train.work))
        return ItemWeights(weights, source.specs[0])

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        lists = {}
        for model in models:
            if shortcut := all_neighbors(model, train.feedback):
                lists[model] = shortcut.rank(query, train.work)
        if others := [model for model in models if model not in lists]:
            lists.update(zip(others, super().rank_family(others, train, query)))
        return [lists[model] for model in models]

    def fit_search(
        self, search: NeighborSearch, specs: list[ScoringSpec], train: Training
    ) -> "ItemNeighbors":
        return ItemNeighbors(search, specs, train.feedback, self.of_profile)


@dataclass(frozen=True)
class ItemNeighbors(SharedFit):
    """Item weights that are not kept. W(j,i) is made when it is needed, for some i at a time."""

    search: NeighborSearch
    specs: list[ScoringSpec]
    feedback: Feedback
    of_profile: bool
    shortcut: AllNeighbors | None = None

    def weights(
        self, graphs: list[Csr], rows: NDArray[np.int32] | slice = slice(None)
    ) -> Iterator[Csr]:
        """Each W in stages, from the neighbours of `rows`. It empties `graphs` to free memory."""
        for similarity, spec in zip(self.search.similarities, self.specs):
            graph = graphs.pop(0)
            if similarity.kind == "probabilistic":
                # A normalised score has this factor in both A and Z, where it cancels.
                graph.data[:] *= np.repeat(target_factors(self.feedback)[rows], graph.lengths)
            graph = in_stages(graph, spec.cuts, reverse=not self.of_profile)  # The lists are freed.
            yield graph

    def shards(self) -> list[range]:
        """The target items, in runs whose neighbours can be kept at one time."""
        pairs = self.search.pairs()
        count = 1 if self.of_profile else -(-pairs.sum() // knn.PAIRS_AT_ONCE)
        edges = np.searchsorted(np.cumsum(pairs), np.arange(1, count) * pairs.sum() / max(count, 1))
        return [range(*ends) for ends in pairwise(sorted({0, *edges.tolist(), len(pairs)}))]

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        """Rank each shard's items, and keep the best so far."""
        if self.shortcut:
            return [self.shortcut.rank(query, work)]
        histories = ratings_for(self.specs, query.histories)
        best: list[Lists] = []
        for targets in self.shards():
            graphs, lists = self.search.graphs(work, np.array(targets)), []
            for weights, spec in zip(self.weights(graphs), self.specs):
                lists += rank_sparse_product(histories, weights, spec, query, work, targets)
            best = list(map(merged, best, lists)) if best else lists
        return best

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        (weights,) = self.weights(self.search.nearest(items.astype(np.int64)), items)
        columns = items.astype(np.uint32)[weights.indices]
        weights = weights._replace(indices=columns, width=weights.height)
        return ItemWeights(weights, self.specs[0]).explain(query, user, items)
