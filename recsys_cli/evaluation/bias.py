"""Metrics of what is recommended, whether or not it is relevant."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.statistics import gini, head_of
from recsys_cli.evaluation.metric import MetricValue, TopN
from recsys_cli.kernels.ranking import NO_ITEM

CELLS_AT_ONCE = 4_000_000


def blocks(lists: int, n: int) -> list[slice]:
    """Runs of this many lists of n items that are small enough to copy."""
    step = max(CELLS_AT_ONCE // n, 1)
    return [slice(start, start + step) for start in range(0, lists, step)]


def _exposure(lists: TopN) -> NDArray[np.int64]:
    """How many lists hold each item."""
    counts = np.zeros(len(lists.popularity) + 1, np.int64)
    for block in blocks(*lists.items.shape):
        counts += np.bincount(lists.items[block].ravel() + 1, minlength=len(counts))
    return counts[1:]


def _pooled(lists: TopN, by_item: NDArray[np.float64]) -> MetricValue:
    """R = sum of s(u) / sum of c(u), where u's list has c(u) items with a value, summing to s(u).

    A user's value is R + (s(u) - R c(u)) / mean c, the ratio's linearisation. Its mean is R, and
    where all lists are full it is the user's own mean.
    """
    table, (sums, counts) = np.append(by_item, np.nan), np.empty((2, len(lists.items)))
    for block in blocks(*lists.items.shape):
        values = table[lists.items[block]]  # NO_ITEM picks the NaN.
        sums[block], counts[block] = np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1)
    if not counts.any():
        return MetricValue(np.nan)
    ratio = float(sums.sum() / counts.sum())
    return MetricValue(ratio, ratio + (sums - ratio * counts) / counts.mean())


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Pearson's, over the places where x is known. NaN if either side is constant."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    return float(np.corrcoef(x, y)[0, 1]) if len(x) and np.ptp(x) and np.ptp(y) else np.nan


def popularity(lists: TopN) -> MetricValue:
    """The mean s(i) of the recommended items."""
    return _pooled(lists, lists.popularity)


def mean_rating(lists: TopN) -> MetricValue:
    """The mean of the recommended items' mean training ratings."""
    return _pooled(lists, lists.feedback.mean_rating)


def novelty(lists: TopN) -> MetricValue:
    """The mean of -log2(raters of i / training users). An unrated item counts as rated once."""
    users = np.count_nonzero(lists.feedback.data.ratings.lengths)
    return _pooled(lists, np.log2(users / np.maximum(lists.feedback.raters, 1)))


def long_tail(lists: TopN) -> MetricValue:
    """The share of recommended items outside the fifth with the largest s(i)."""
    tail = np.ones(len(lists.popularity))
    tail[head_of(lists.popularity)] = 0
    return _pooled(lists, tail)


def full_list(lists: TopN) -> MetricValue:
    """The share of users who get n items."""
    full = (lists.items[:, -1] != NO_ITEM) & (lists.items.shape[1] == lists.n)
    return MetricValue(float(full.mean()), full.astype(float))


def coverage(lists: TopN) -> MetricValue:
    """The share of items that some list holds."""
    return MetricValue(float(np.mean(_exposure(lists) > 0)))


def concentration(lists: TopN) -> MetricValue:
    """The Gini index of the times that each item is recommended."""
    return MetricValue(gini(_exposure(lists)))


def popularity_correlation(lists: TopN) -> MetricValue:
    """The correlation, over items, of the times recommended with s(i)."""
    return MetricValue(correlation(lists.popularity, _exposure(lists)))


def rating_correlation(lists: TopN) -> MetricValue:
    """The correlation, over rated items, of the times recommended with the mean rating."""
    return MetricValue(correlation(lists.feedback.mean_rating, _exposure(lists)))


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
