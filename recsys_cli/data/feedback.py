"""The training ratings as weights, and the sums that models and metrics share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsys_cli.data.interactions import Interactions, positive_weights, weights_of
from recsys_cli.kernels.sparse import Csr, row_sums, totals, transpose


@dataclass(frozen=True)
class Feedback:
    data: Interactions
    threshold: float

    @cached_property
    def rated(self) -> Csr:
        """Users x items: the weight of every rating, zeros included."""
        everything = len(self.user_items.indices) == len(self.data)
        return self.user_items if everything else weights_of(self.data.ratings, self.threshold)

    @cached_property
    def user_items(self) -> Csr:
        """Users x items: the weights above 0."""
        return positive_weights(self.data.ratings, self.threshold)

    @cached_property
    def item_users(self) -> Csr:
        """Items x users."""
        return transpose(self.user_items)

    @cached_property
    def activity(self) -> np.ndarray:
        """s(u)"""
        return row_sums(self.user_items)

    @cached_property
    def popularity(self) -> np.ndarray:
        """s(i)"""
        return totals(self.user_items.indices, self.user_items.width, self.user_items.data)

    @cached_property
    def raters(self) -> np.ndarray:
        return totals(self.data.ratings.indices, self.data.ratings.width)

    @cached_property
    def mean_rating(self) -> np.ndarray:
        """Of the ratings as given, not of their weights. NaN for an item that has none."""
        ratings = self.data.ratings
        sums = totals(ratings.indices, ratings.width, ratings.data)
        return sums / np.where(self.raters > 0, self.raters, np.nan)
