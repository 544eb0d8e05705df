"""Metrics of what is recommended, whether or not it is relevant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.statistics import gini, head_of
from recsys_cli.kernels.ranking import NO_ITEM


class MetricValue(NamedTuple):
    value: float
    per_user: np.ndarray | None = None
    """NaN for a user who has no value."""


class TopN(NamedTuple):
    """Lists cut at n."""

    items: np.ndarray
    n: int
    feedback: Feedback

    def exposure(self) -> np.ndarray:
        """How many lists hold each item."""
        return np.bincount(self.items.ravel() + 1, minlength=self.feedback.user_items.width + 1)[1:]

    def mean_of(self, by_item: np.ndarray) -> MetricValue:
        """The mean over all recommended items that have a value, and over each user's."""
        values = np.append(by_item, np.nan)[self.items]  # NO_ITEM picks the NaN.
        sums, counts = np.nansum(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
        pooled = sums.sum() / counts.sum() if counts.any() else np.nan
        return MetricValue(pooled, sums / np.where(counts > 0, counts, np.nan))


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Pearson's, over the places where x is known. NaN if either side is constant."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    return float(np.corrcoef(x, y)[0, 1]) if len(x) and np.ptp(x) and np.ptp(y) else np.nan


def popularity(lists: TopN) -> MetricValue:
    """mean s(i)"""
    return lists.mean_of(lists.feedback.popularity)


def mean_rating(lists: TopN) -> MetricValue:
    """mean of the items' mean training ratings"""
    return lists.mean_of(lists.feedback.mean_rating)


def novelty(lists: TopN) -> MetricValue:
    """mean -log2(raters of i / training users); an unrated item counts as rated once"""
    users = np.count_nonzero(lists.feedback.data.ratings.lengths)
    return lists.mean_of(np.log2(users / np.maximum(lists.feedback.raters, 1)))


def long_tail(lists: TopN) -> MetricValue:
    """share of recommended items outside the fifth with the largest s(i)"""
    tail = np.ones(len(lists.feedback.popularity))
    tail[head_of(lists.feedback.popularity)] = 0
    return lists.mean_of(tail)


def full_list(lists: TopN) -> MetricValue:
    """share of users who get n items"""
    full = np.count_nonzero(lists.items != NO_ITEM, axis=1) == lists.n
    return MetricValue(float(full.mean()), full.astype(float))


def coverage(lists: TopN) -> MetricValue:
    """share of items that some list holds"""
    return MetricValue(float(np.mean(lists.exposure() > 0)))


def concentration(lists: TopN) -> MetricValue:
    """Gini index of the times that each item is recommended"""
    return MetricValue(gini(lists.exposure()))


def popularity_correlation(lists: TopN) -> MetricValue:
    """Pearson correlation, over items, of times recommended and s(i)"""
    return MetricValue(correlation(lists.feedback.popularity, lists.exposure()))


def rating_correlation(lists: TopN) -> MetricValue:
    """Pearson correlation, over rated items, of times recommended and mean rating"""
    return MetricValue(correlation(lists.feedback.mean_rating, lists.exposure()))


BIAS: dict[str, Callable[[TopN], MetricValue]] = {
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
