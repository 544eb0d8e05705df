"""What the protocol adds to every model's lists alike: lists for cold users, and the fill."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.bias import blocks
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.lookup import find_entries
from recsys_cli.kernels.ranking import NO_ITEM, Lists, best_first, rank_randomly, rank_shared
from recsys_cli.kernels.sparse import Csr, indptr_of


def rank_by(scores: NDArray[np.float64], users: NDArray[np.int64], query: Query) -> Lists:
    """The lists of these users under one score for each item."""
    order = best_first(scores, query.candidates)
    return rank_shared(users, scores, order, query.candidates, query.n)


def shared_places(
    items: NDArray[np.int32], others: NDArray[np.int32], width: int
) -> NDArray[np.int64]:
    """The flat places in `items` of those items that the same row of `others` holds too."""
    listed = others != NO_ITEM
    indices = others[listed].astype(np.uint32)
    rows = Csr(indptr_of(listed.sum(axis=1)), indices, np.ones(len(indices)), width)
    return find_entries(np.ascontiguousarray(items), np.arange(len(items)), rows)[0]


@dataclass(frozen=True)
class Completion:
    query: Query
    popularity: NDArray[np.float64]
    cold: NDArray[np.bool_]
    """For each user, whether they have no history."""
    possible: NDArray[np.int64]
    """For each user, the length of a list that lacks nothing."""
    fill: str
    seed: int

    def short(self, users: NDArray[np.int64], items: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Whether each list ends before the cutoff though candidates are left."""
        lengths = np.minimum(self.possible[users], items.shape[1])
        return (items[np.arange(len(users)), lengths - 1] == NO_ITEM) & (lengths > 0)

    def __call__(self, users: NDArray[np.int64], lists: Lists) -> Lists:
        """The completed lists. An added item has no score, which is written as NaN."""
        unserved = np.flatnonzero(self.cold[users] & (lists.items[:, 0] == NO_ITEM))
        if not len(unserved) and (self.fill == "none" or not self.short(users, lists.items).any()):
            return lists
        lists = Lists(lists.items.copy(), lists.scores.copy())
        liked = np.where(self.popularity > 0, self.popularity, -np.inf)
        self._extend(lists, users, unserved, liked)
        if self.fill != "none":
            short = np.flatnonzero(self.short(users, lists.items))
            self._extend(lists, users, short, None if self.fill == "random" else self.popularity)
        return lists

    def _extend(
        self,
        lists: Lists,
        users: NDArray[np.int64],
        rows: NDArray[np.int64],
        scores: NDArray[np.float64] | None,
    ) -> None:
        """Append to these rows the candidates that they lack, by `scores` or else at random."""
        query, n = self.query, lists.items.shape[1]
        for block in blocks(len(rows), n):
            chosen = rows[block]
            if scores is None:
                extra = rank_randomly(users[chosen], self.seed, query.candidates, query.n).items
            else:
                extra = rank_by(scores, users[chosen], query).items
            own = lists.items[chosen]
            extra.ravel()[shared_places(extra, own, len(self.popularity))] = NO_ITEM
            new = extra != NO_ITEM
            ranks = (own != NO_ITEM).sum(axis=1)[:, None] + np.cumsum(new, axis=1) - 1
            new &= ranks < n
            places = chosen[np.nonzero(new)[0]], ranks[new]
            lists.items[places], lists.scores[places] = extra[new], np.nan
