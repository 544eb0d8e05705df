"""The training ratings as weights, and the sums that models and metrics share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsys_cli.data.interactions import Interactions, positive_weights, weights_of
from recsys_cli.kernels.sparse import Rows, row_sums, totals, transpose


@dataclass(frozen=True)
class Feedback:
    data: Interactions
    threshold: float

    @cached_property
    def rated(self) -> Rows:
        """Users x items: the weight of every rating, zeros included."""
        everything = len(self.liked.columns) == len(self.data)
        return self.liked if everything else weights_of(self.data.ratings, self.threshold)

    @cached_property
    def liked(self) -> Rows:
        """Users x items: the weights above 0."""
        return positive_weights(self.data.ratings, self.threshold)

    @cached_property
    def liked_by(self) -> Rows:
        """Items x users."""
        return transpose(self.liked)

    @cached_property
    def activity(self) -> np.ndarray:
        """s(u)"""
        return row_sums(self.liked)

    @cached_property
    def popularity(self) -> np.ndarray:
        """s(i)"""
        return totals(self.liked.columns, self.liked.width, self.liked.values)

    @cached_property
    def raters(self) -> np.ndarray:
        return totals(self.data.ratings.columns, self.data.ratings.width)

    @cached_property
    def mean_rating(self) -> np.ndarray:
        """Of the ratings as given, not of their weights. NaN for an item that has none."""
        ratings = self.data.ratings
        sums = totals(ratings.columns, ratings.width, ratings.values)
        return sums / np.where(self.raters > 0, self.raters, np.nan)
