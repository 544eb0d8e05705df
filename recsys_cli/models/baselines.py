"""Models that are the same for everyone."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.ranking import Lists, best_first, rank_randomly, rank_shared
from recsys_cli.models.base import Amount, Model
from recsys_cli.models.training import Request, Training


class _Unpersonal(Model):
    def item_scores(self, feedback: Feedback) -> np.ndarray:
        raise NotImplementedError

    def lists(self, feedback: Feedback, request: Request) -> Lists:
        users, candidates, n, _ = request
        scores = self.item_scores(feedback)
        return rank_shared(users, scores, best_first(scores, candidates), candidates, n)

    @classmethod
    def rank(cls, models: Sequence[Self], train: Training, request: Request) -> list[Lists]:
        return [model.lists(train.feedback, request) for model in models]


class Popularity(_Unpersonal):
    """The sum of an item's weights, s(i)."""

    name = "popularity"

    def item_scores(self, feedback: Feedback) -> np.ndarray:
        return np.where(feedback.popularity > 0, feedback.popularity, -np.inf)


class Average(_Unpersonal):
    """An item's mean weight among those who rated it."""

    name = "average"
    min_ratings: int = Field(5, ge=1)
    """Items with fewer ratings are not recommended."""
    smoothing: Amount = 0
    """This many pseudo-ratings at the global mean are added to each item."""

    def item_scores(self, feedback: Feedback) -> np.ndarray:
        sums, counts = feedback.popularity, feedback.raters
        prior = self.smoothing * sums.sum() / counts.sum()
        means = (sums + prior) / np.maximum(counts + self.smoothing, 1)
        return np.where(counts >= self.min_ratings, means, -np.inf)


class Random(Model):
    """A seeded shuffle for each user."""

    name = "random"

    @classmethod
    def rank(cls, models: Sequence[Self], train: Training, request: Request) -> list[Lists]:
        users, candidates, n, split = request
        return [rank_randomly(users, seed_from(train.seed, "random", split), candidates, n)]

    def inputs(self, split: int) -> object:
        return split
