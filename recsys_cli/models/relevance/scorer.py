"""Lists and explanations from given neighbours, wherever those come from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, best_first, rank_shared
from recsys_cli.kernels.relevance.each_user import Neighbors, Request, rank_each_user
from recsys_cli.kernels.relevance.neighborhood import SmoothedModels
from recsys_cli.kernels.sparse import Csr, select, take_rows
from recsys_cli.models.fitted import Explanation
from recsys_cli.models.relevance import formulas


class RelevanceScorer(NamedTuple):
    """RM1 or RM2 under one smoothing, in one or more amounts."""

    is_rm2: bool
    models: SmoothedModels
    weights: Csr
    log_collection: NDArray[np.float64]
    """ln p(i|C), which ranks for users without a profile or neighbours."""

    @classmethod
    def of(
        cls, feedback: Feedback, is_rm2: bool, kind: formulas.Smoothing, amounts: Sequence[float]
    ) -> Self:
        with np.errstate(divide="ignore"):
            fallback = np.log(formulas.collection_model(feedback))
        return cls(is_rm2, formulas.smooth(feedback, kind, amounts), feedback.user_items, fallback)

    def request(self, query: Query) -> Request:
        """A profile leaves out items without a training weight, which no neighbour can explain."""
        profiles = query.histories.user_items
        if not query.known:
            profiles = select(profiles, (self.log_collection > -np.inf)[profiles.indices])
        return Request(profiles, query.known, query.candidates, query.n)

    def rank(self, users: NDArray[np.int64], neighbors: Neighbors, request: Request) -> Lists:
        """Amounts x users x ranks."""
        profiles, _, candidates, n = request
        lists = rank_each_user(users, neighbors, self.weights, self.models, self.is_rm2, request)
        alone = profiles.indptr[users] == profiles.indptr[users + 1]
        alone |= neighbors.firsts == neighbors.lasts
        if alone.any():
            order = best_first(self.log_collection, candidates)
            popular = rank_shared(users[alone], self.log_collection, order, candidates, n)
            lists.items[:, alone], lists.scores[:, alone] = popular
        return lists

    def explain(
        self, request: Request, user: int, neighbors: NDArray[np.uint32], items: NDArray[np.int32]
    ) -> Explanation | None:
        profile = take_rows(request.profiles, np.array([user])).indices
        if len(profile) == 0 or len(neighbors) == 0:
            return None
        p = formulas.probabilities(self.models, self.weights, neighbors, np.r_[items, profile])
        parts = formulas.explain(self.is_rm2, p[:, : len(items)], p[:, len(items) :])
        return Explanation("user", neighbors, parts)
