"""What a model has learnt: something that ranks items for histories, and explains a score."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Candidates, Lists, rank_rows
from recsys_cli.kernels.sparse import Csr, take_rows
from recsys_cli.models.work import Block, Work, blocks_of, rank_blocks
from recsys_cli.support import threads

SCORES_AT_ONCE = 8_000_000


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


class SharedFit(Fitted):
    """What several settings of a family learn together. `fit` returns one with a single setting."""

    def rank_all(self, query: Query, work: Work) -> list[Lists]:
        """The lists of each setting."""
        raise NotImplementedError

    def rank(self, query: Query, work: Work) -> Lists:
        return self.rank_all(query, work)[0]


class Batch(NamedTuple):
    """The part of a query whose scores are held at one time."""

    histories: Csr
    """A row for each of `users`."""
    users: NDArray[np.int64]
    known: bool
    candidates: Candidates
    n: int

    @property
    def training_rows(self) -> NDArray[np.int64] | None:
        return self.users.copy() if self.known else None

    def rank(self, scores: NDArray[np.floating]) -> Lists:
        return rank_rows(scores, self.users, self.candidates, self.n)


class RowScorer(Fitted):
    """A fitted model that gives a whole row of scores for each user."""

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        """Histories x items, with -inf for "do not recommend". Many threads call it at once.

        `users` has the training row of each history, and is None for new users.
        """
        raise NotImplementedError

    def rank_batch(self, batch: Batch) -> Lists:
        return batch.rank(self.scores(batch.histories, batch.training_rows))

    @classmethod
    def rank_batch_for_all(cls, scorers: Sequence[Self], batch: Batch) -> list[Lists]:
        """Each scorer's lists. An override shares what their scores have in common."""
        return [scorer.rank_batch(batch) for scorer in scorers]

    def rank(self, query: Query, work: Work) -> Lists:
        return rank_together([self], query, work)[0]


def rank_together(scorers: Sequence[RowScorer], query: Query, work: Work) -> list[Lists]:
    """The lists of several scorers of one class, from one pass over the users."""
    histories, asked = query.histories.user_items, (query.known, query.candidates, query.n)

    def rank(users: Block) -> list[Lists]:
        batch = Batch(take_rows(histories, users), users, *asked)
        return scorers[0].rank_batch_for_all(scorers, batch)

    blocks = blocks_of(query.users, histories.width)
    return rank_blocks(work, rank, blocks, at_once=SCORES_AT_ONCE // histories.width + 1)


def scoring_memory(users: int, items: int, width: int = 4) -> float:
    """The bytes of one matrix of scores on each thread, at `width` bytes a score."""
    return width * min(users * items, threads.count() * max(SCORES_AT_ONCE, items))
