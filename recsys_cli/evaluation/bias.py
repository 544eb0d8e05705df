"""Metrics of what is recommended, whether or not it is relevant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.statistics import gini, head_of
from recsys_cli.kernels.ranking import NO_ITEM


class Measured(NamedTuple):
    value: float
    per_user: np.ndarray | None = None
    """NaN for a user who has no value."""


class Shown(NamedTuple):
    """Lists cut at n."""

    items: np.ndarray
    n: int
    feedback: Feedback

    def exposure(self) -> np.ndarray:
        """How many lists hold each item."""
        return np.bincount(self.items.ravel() + 1, minlength=self.feedback.liked.width + 1)[1:]

    def mean_of(self, by_item: np.ndarray) -> Measured:
        """The mean over all recommended items that have a value, and over each user's."""
        values = np.append(by_item, np.nan)[self.items]  # NO_ITEM picks the NaN.
        sums, counts = np.nansum(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
        pooled = sums.sum() / counts.sum() if counts.any() else np.nan
        return Measured(pooled, sums / np.where(counts > 0, counts, np.nan))


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Pearson's, over the places where x is known. NaN if either side is constant."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    return float(np.corrcoef(x, y)[0, 1]) if len(x) and np.ptp(x) and np.ptp(y) else np.nan


def popularity(lists: Shown) -> Measured:
    """mean s(i)"""
    return lists.mean_of(lists.feedback.popularity)


def mean_rating(lists: Shown) -> Measured:
    """mean of the items' mean training ratings"""
    return lists.mean_of(lists.feedback.mean_rating)


def novelty(lists: Shown) -> Measured:
    """mean -log2(raters of i / training users); an unrated item counts as rated once"""
    users = np.count_nonzero(lists.feedback.data.ratings.lengths)
    return lists.mean_of(np.log2(users / np.maximum(lists.feedback.raters, 1)))


def long_tail(lists: Shown) -> Measured:
    """share of recommended items outside the fifth with the largest s(i)"""
    tail = np.ones(len(lists.feedback.popularity))
    tail[head_of(lists.feedback.popularity)] = 0
    return lists.mean_of(tail)


def full_list(lists: Shown) -> Measured:
    """share of users who get n items"""
    full = np.count_nonzero(lists.items != NO_ITEM, axis=1) == lists.n
    return Measured(float(full.mean()), full.astype(float))


def coverage(lists: Shown) -> Measured:
    """share of items that some list holds"""
    return Measured(float(np.mean(lists.exposure() > 0)))


def concentration(lists: Shown) -> Measured:
    """Gini index of the times that each item is recommended"""
    return Measured(gini(lists.exposure()))


def popularity_correlation(lists: Shown) -> Measured:
    """Pearson correlation, over items, of times recommended and s(i)"""
    return Measured(correlation(lists.feedback.popularity, lists.exposure()))


def rating_correlation(lists: Shown) -> Measured:
    """Pearson correlation, over rated items, of times recommended and mean rating"""
    return Measured(correlation(lists.feedback.mean_rating, lists.exposure()))


BIAS: dict[str, Callable[[Shown], Measured]] = {
    "Popularity": popularity,
    "MeanRating": mean_rating,
    "PopularityCorrelation": popularity_correlation,
    "RatingCorrelation": rating_correlation,
    "Coverage": coverage,
    "Gini": concentration,
    "Novelty": novelty,
    "LongTail": long_tail,
    "FullList": full_list,
}
