"""Ratings as weights, and the sums that models and metrics share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.interactions import Interactions, positive_weights, weights_of
from recsys_cli.kernels.sparse import Csr, row_sums, totals, transpose
from recsys_cli.support.digest import digest

Weights = Literal["graded", "binary", "log"]


@dataclass(frozen=True)
class Feedback:
    """With r = max(rating - threshold, 0), a weight is r, 1 where r > 0, or ln(1 + r)."""

    data: Interactions
    threshold: float
    weights: Weights = "graded"
    _others: dict[Weights, "Feedback"] = field(default_factory=dict, repr=False, compare=False)

    def weighted(self, weights: Weights) -> "Feedback":
        """The same ratings under other weights. Models that ask alike share the result."""
        if weights == self.weights:
            return self
        return self._others.setdefault(weights, Feedback(self.data, self.threshold, weights))

    def _transformed(self, graded: Csr) -> Csr:
        if self.weights == "binary":
            return graded.with_data((graded.data > 0).astype(np.float32))
        if self.weights == "log":
            return graded.with_data(np.log1p(graded.data, dtype=np.float64))
        return graded

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.data.fingerprint(), self.data.times, self.threshold, self.weights)

    @cached_property
    def rated(self) -> Csr:
        """Users x items: the weight of every rating, zeros included."""
        if len(self.user_items.indices) == len(self.data):
            return self.user_items
        return self._transformed(weights_of(self.data.ratings, self.threshold))

    @cached_property
    def user_items(self) -> Csr:
        """Users x items: the weights above 0."""
        return self._transformed(positive_weights(self.data.ratings, self.threshold))

    @cached_property
    def item_users(self) -> Csr:
        """Items x users: the weights above 0."""
        return transpose(self.user_items)

    @cached_property
    def activity(self) -> NDArray[np.float64]:
        """s(u), the sum of each user's weights."""
        return row_sums(self.user_items)

    @cached_property
    def popularity(self) -> NDArray[np.float64]:
        """s(i), the sum of each item's weights."""
        return totals(self.user_items.indices, self.user_items.width, self.user_items.data)

    @cached_property
    def raters(self) -> NDArray[np.int64]:
        """The number of each item's ratings, whatever their weights."""
        return totals(self.data.ratings.indices, self.data.ratings.width)

    @cached_property
    def mean_rating(self) -> NDArray[np.float64]:
        """Each item's mean of the ratings as given. It is NaN for an item that has none."""
        ratings = self.data.ratings
        sums = totals(ratings.indices, ratings.width, ratings.data)
        return sums / np.where(self.raters > 0, self.raters, np.nan)
