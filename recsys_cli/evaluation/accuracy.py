"""Accuracy metrics, as trec_eval defines them. Each gives one value for each user."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Ranked(NamedTuple):
    """The relevant items in users' lists, in order of user and then rank."""

    user: np.ndarray
    rank: np.ndarray
    """From 1."""
    gain: np.ndarray
    users: int

    def top(self, n: int) -> "Ranked":
        keep = self.rank <= n
        return Ranked(self.user[keep], self.rank[keep], self.gain[keep], self.users)

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.user, values, self.users).astype(float)

    def ordinals(self) -> np.ndarray:
        """1 for a user's first relevant item, 2 for the second, and so on."""
        return np.arange(len(self.user)) - np.searchsorted(self.user, self.user) + 1

    def dcg(self) -> np.ndarray:
        return self.total(self.gain / np.log2(self.rank + 1))


class Hits(NamedTuple):
    """Lists cut at n, beside the best lists possible."""

    hits: Ranked
    ideal: Ranked
    relevant: np.ndarray
    """The number of each user's relevant test ratings."""
    n: int


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)


def precision(lists: Hits) -> np.ndarray:
    """hits / n, however short the list"""
    return lists.hits.total() / lists.n


def recall(lists: Hits) -> np.ndarray:
    """hits / relevant"""
    return _share(lists.hits.total(), lists.relevant)


def ndcg(lists: Hits) -> np.ndarray:
    """sum of gain / log2(rank + 1), over the same sum for the best list"""
    return _share(lists.hits.dcg(), lists.ideal.dcg())


def average_precision(lists: Hits) -> np.ndarray:
    """sum of the precision at each hit / relevant"""
    return _share(lists.hits.total(lists.hits.ordinals() / lists.hits.rank), lists.relevant)


def reciprocal_rank(lists: Hits) -> np.ndarray:
    """1 / the rank of the first hit"""
    return lists.hits.total((lists.hits.ordinals() == 1) / lists.hits.rank)


def hit(lists: Hits) -> np.ndarray:
    """1 if there is any hit"""
    return np.minimum(lists.hits.total(), 1)


ACCURACY: dict[str, Callable[[Hits], np.ndarray]] = {
    "P": precision,
    "R": recall,
    "nDCG": ndcg,
    "MAP": average_precision,
    "MRR": reciprocal_rank,
    "Hit": hit,
}
