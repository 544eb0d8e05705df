"""Lists and explanations from given neighbours, wherever those come from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists, best_first, rank_shared
from recsys_cli.kernels.relevance import Neighbors, Request, SmoothedModels
from recsys_cli.kernels.relevance.each_user import rank_each
from recsys_cli.kernels.sparse import select, take_rows
from recsys_cli.models.fitted import Explanation
from recsys_cli.models.relevance.formulas import probabilities, score_parts


class Scorer(NamedTuple):
    """RM1 or RM2 under one smoothing, in one or more amounts."""

    is_rm2: bool
    models: SmoothedModels
    collection: NDArray[np.float64]

    def request(self, query: Query) -> Request:
        """A profile leaves out items without a training weight, which no neighbour can explain."""
        profiles = query.histories.user_items
        if not query.known:
            profiles = select(profiles, self.collection[profiles.indices] > 0)
        return Request(profiles, query.known, query.candidates, query.n)

    def rank(self, who: Neighbors, request: Request) -> Lists:
        """Amounts x users x ranks. Without a profile or neighbours, items score ln p(i|C)."""
        (profiles, _, candidates, n), users = request, who.users
        lists = rank_each(who, self.models, self.is_rm2, request)
        alone = (profiles.indptr[users] == profiles.indptr[users + 1]) | (who.firsts == who.lasts)
        if alone.any():
            with np.errstate(divide="ignore"):
                logs = np.log(self.collection)
            popular = rank_shared(users[alone], logs, best_first(logs, candidates), candidates, n)
            lists.items[:, alone], lists.scores[:, alone] = popular
        return lists

    def explain(
        self, query: Query, user: int, neighbors: NDArray[np.uint32], items: NDArray[np.int32]
    ) -> Explanation | None:
        profile = take_rows(self.request(query).profiles, np.array([user])).indices
        if len(profile) == 0 or len(neighbors) == 0:
            return None
        p = probabilities(self.models, neighbors, np.r_[items, profile])
        return Explanation("user", neighbors, score_parts(self.is_rm2, *np.hsplit(p, [len(items)])))
