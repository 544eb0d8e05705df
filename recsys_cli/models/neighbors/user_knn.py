"""User kNN (Cañamares and Castells, SIGIR 2017).

With N(u) the k users nearest to u, and n(u,v) the numerator of the similarity w(u,v):

    A = sum over v in N(u) of w(u,v) r(v,i)
    Z = sum of n(u,v) over the v in N(u) who rated i
    score(u,i) = A, or A / Z if it is normalised

With `neighbors_of: profile`, the sums run over the v that have u in N(v), and use w(v,u).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.scoring import ScoringSpec, in_stages, rank_product
from recsys_cli.kernels.sparse import Csr, take_rows, values_at
from recsys_cli.models.fitted import Explanation
from recsys_cli.models.item_weights import rank_sparse_product, ratings_for
from recsys_cli.models.neighbors.knn import Knn
from recsys_cli.models.neighbors.search import NeighborSearch
from recsys_cli.models.neighbors.user_neighbors import UserNeighbors
from recsys_cli.models.training import Training
from recsys_cli.models.work import Block, Work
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

    def fit_search(
        self, search: NeighborSearch, specs: list[ScoringSpec], train: Training
    ) -> "UserKnnScorer":
        graphs = search.graphs(train.work) if self.of_profile else []
        chosen_by = [in_stages(one, spec.cuts, reverse=True) for one, spec in zip(graphs, specs)]
        ratings = ratings_for(specs, train.feedback).as_float64()
        return UserKnnScorer(search, specs, ratings, chosen_by)


@dataclass(frozen=True)
class UserKnnScorer(UserNeighbors):
    specs: list[ScoringSpec]
    ratings: Csr
    chosen_by: list[Csr]
    """Under `neighbors_of: profile`, row u holds w(v,u) for each v that has u as a neighbour."""

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        specs, ratings, asked = self.specs, self.ratings, (query.candidates, query.n)

        def score(users: Block, neighbors: list[Csr]) -> list[Lists]:
            lists = []
            for found, spec in zip(neighbors, specs):
                lists += rank_product(users, in_stages(found, spec.cuts), ratings, spec, *asked)
            return lists

        if not self.chosen_by:
            return self.rank_with(score, len(ratings.data) / ratings.height, query, work)
        if not query.known:
            raise InputError(NO_NEW_HISTORIES)
        lists = []
        for graph, spec in zip(self.chosen_by, specs):
            lists += rank_sparse_product(graph, ratings, spec, query, work)
        return lists

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        if self.chosen_by:
            neighbors = take_rows(self.chosen_by[0], np.array([user]))
        else:
            neighbors = self.neighbors(query, user)
        ratings = values_at(self.ratings, neighbors.indices, items).T
        parts = self.specs[0].parts(items, neighbors.indices, neighbors.data, ratings)
        return Explanation("user", neighbors.indices, parts)
