"""What a model has learnt: something that ranks items for histories, and explains a score."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Candidates, Lists, rank_rows
from recsys_cli.kernels.sparse import Csr, take_rows
from recsys_cli.models.work import Work, blocks_of, joined
from recsys_cli.support.cache import Arrays

SCORES_AT_ONCE = 2_000_000


class Explanation(NamedTuple):
    """The scores of some items for one user, each as a sum of parts."""

    side: Literal["item", "user"]
    """Whether the parts come from the items of the history or from neighbours."""
    sources: NDArray[np.integer]
    """Those items, or those training users."""
    parts: NDArray[np.float64]
    """Scored items x sources. Each row sums to the item's score."""


class Fitted:
    """The result of `Model.fit`. It does not know who will be asked about."""

    def rank(self, query: Query, work: Work) -> Lists:
        """A list for each of `query.users`."""
        raise NotImplementedError

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation | None:
        """The parts of these items' scores, or None if the model's scores have no parts."""
        return None


class RowScorer(Fitted):
    """A fitted model that gives a whole row of scores for each user."""

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        """Histories x items, with -inf for "do not recommend". Many threads call it at once.

        `users` has the training row of each history, and is None for new users.
        """
        raise NotImplementedError

    def rank(self, query: Query, work: Work) -> Lists:
        blocks = blocks_of(query.users, len(query.candidates.common))
        shared = self, query.histories.user_items, query.known, query.candidates, query.n
        return joined(work.map(_rank_block, blocks, *shared, title="scoring"))[0]


def _rank_block(
    users: NDArray[np.int64],
    scorer: RowScorer,
    histories: Csr,
    known: bool,
    candidates: Candidates,
    n: int,
) -> Arrays:
    count = min(len(users), len(users) * histories.width // SCORES_AT_ONCE + 1)
    lists = []
    for batch in np.array_split(users, count):
        scores = scorer.scores(take_rows(histories, batch), batch.copy() if known else None)
        lists.append(rank_rows(scores, batch, candidates, n))
    return [np.concatenate(field)[None] for field in zip(*lists)]
