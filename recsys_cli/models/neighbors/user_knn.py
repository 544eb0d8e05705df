"""User kNN (Cañamares and Castells, SIGIR 2017).

With N(u) the k users nearest to u, and n(u,v) the numerator of the similarity w(u,v):

    A = sum over v in N(u) of w(u,v) r(v,i)
    Z = sum of n(u,v) over the v in N(u) who rated i
    score(u,i) = A, or A / Z if it is normalised

With `neighbors_of: profile`, the sums run over the v that have u in N(v), and use w(v,u).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Candidates, Lists
from recsys_cli.kernels.scoring import ScoringSpec, in_stages, rank_product
from recsys_cli.kernels.sparse import Csr, take_rows, transpose, values_at
from recsys_cli.models.fitted import Explanation
from recsys_cli.models.item_weights import rank_sparse_product
from recsys_cli.models.neighbors.knn import Knn, parts_of, ratings_for
from recsys_cli.models.neighbors.search import NeighborSearch
from recsys_cli.models.neighbors.user_neighbors import UserNeighbors, rank_by_neighbors
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work
from recsys_cli.support.errors import InputError

NO_NEW_HISTORIES = (
    "`user-knn` with `neighbors_of: profile` cannot rank for a new history, as no training user "
    "has it as a neighbour. Use `neighbors_of: target`."
)


class UserKnn(Knn):
    """Items that similar users like: HUB, PUB, nHUB and nPUB."""

    name = "user-knn"
    side = "user"

    def check_new_histories(self) -> None:
        if self.of_profile:
            raise InputError(NO_NEW_HISTORIES)

    def fit(self, train: Training) -> "UserKnnScorer":
        search, spec = self.prepare(train)
        chosen_by = transpose(search.graphs(train.work)[0]) if self.of_profile else None
        ratings = ratings_for([spec], train.feedback).as_float64()
        return UserKnnScorer(search, spec, ratings, chosen_by)

    def rank_batch(
        self, search: NeighborSearch, specs: Sequence[ScoringSpec], train: Training, query: Query
    ) -> list[Lists]:
        ratings, work = ratings_for(specs, train.feedback).as_float64(), train.work
        if not self.of_profile:
            return _rank(search, specs, ratings, query, work)
        if not query.known:
            raise InputError(NO_NEW_HISTORIES)
        lists = []
        for graph, spec in zip(search.graphs(work), specs):
            chosen_by = in_stages(graph, spec.cuts, reverse=True)
            lists += rank_sparse_product(chosen_by, ratings, spec, query, work)
        return lists


@dataclass(frozen=True)
class UserKnnScorer(UserNeighbors):
    spec: ScoringSpec
    ratings: Csr
    chosen_by: Csr | None
    """Under `neighbors_of: profile`, row u holds w(v,u) for each v that has u as a neighbour."""

    def neighbors(self, query: Query, user: int) -> Csr:
        if self.chosen_by is None:
            return super().neighbors(query, user)
        return take_rows(self.chosen_by, np.array([user]))

    def rank(self, query: Query, work: Work) -> Lists:
        if self.chosen_by is None:
            return _rank(self.search, [self.spec], self.ratings, query, work)[0]
        if not query.known:
            raise InputError(NO_NEW_HISTORIES)
        return rank_sparse_product(self.chosen_by, self.ratings, self.spec, query, work)[0]

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        neighbors = self.neighbors(query, user)
        ratings = values_at(self.ratings, neighbors.indices, items).T
        parts = parts_of(self.spec, items, neighbors.indices, neighbors.data, ratings)
        return Explanation("user", neighbors.indices, parts)


def _rank(
    search: NeighborSearch, specs: Sequence[ScoringSpec], ratings: Csr, query: Query, work: Work
) -> list[Lists]:
    shared, cost = (specs, ratings, query.candidates, query.n), len(ratings.data) / ratings.height
    return rank_by_neighbors(search, query, work, _score, *shared, neighbor_cost=cost)


def _score(
    users: NDArray[np.int64],
    neighbors: Sequence[Csr],
    specs: Sequence[ScoringSpec],
    ratings: Csr,
    candidates: Candidates,
    n: int,
) -> Lists:
    lists = [
        rank_product(users, in_stages(found, spec.cuts), ratings, spec, candidates, n)
        for found, spec in zip(neighbors, specs)
    ]
    return Lists(*map(np.concatenate, zip(*lists)))
