"""Models that are the same for everyone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.ranking import Lists, best_first, rank_randomly, rank_shared
from recsys_cli.models.base import Amount, Seeded, Weighted
from recsys_cli.models.fitted import Fitted
from recsys_cli.models.training import Training
from recsys_cli.models.work import Work


@dataclass(frozen=True)
class ItemScores(Fitted):
    """One score for each item, whoever is asked about."""

    scores: NDArray[np.float64]

    def rank(self, query: Query, work: Work | None = None) -> Lists:
        order = best_first(self.scores, query.candidates)
        return rank_shared(query.users, self.scores, order, query.candidates, query.n)


class Popularity(Weighted):
    """The sum of an item's weights, s(i)."""

    name = "popularity"
    family_name = "Non-personalised"
    search_space = {"weights": ["graded", "binary", "log"]}

    def fit(self, train: Training) -> ItemScores:
        return self.item_scores(train.feedback)

    def item_scores(self, feedback: Feedback) -> ItemScores:
        return ItemScores(np.where(feedback.popularity > 0, feedback.popularity, -np.inf))


class Average(Weighted):
    """An item's mean weight among those who rated it."""

    name = "average"
    family_name = "Non-personalised"
    min_ratings: int = Field(5, ge=1)
    """Items with fewer ratings are not recommended."""
    smoothing: Amount = 0
    """This many pseudo-ratings at the global mean are added to each item."""
    search_space = {
        "min_ratings": {"from": 1, "to": 1000, "log": True},
        "smoothing": {"from": 0.1, "to": 10_000, "log": True},
    }

    def fit(self, train: Training) -> ItemScores:
        return self.item_scores(train.feedback)

    def item_scores(self, feedback: Feedback) -> ItemScores:
        sums, counts = feedback.popularity, feedback.raters
        prior = self.smoothing * sums.sum() / counts.sum()
        means = (sums + prior) / np.maximum(counts + self.smoothing, 1)
        return ItemScores(np.where(counts >= self.min_ratings, means, -np.inf))


@dataclass(frozen=True)
class Shuffle(Fitted):
    seed: int

    def rank(self, query: Query, work: Work) -> Lists:
        seed = seed_from(self.seed, "random", query.split)
        return rank_randomly(query.users, seed, query.candidates, query.n)


class Random(Seeded):
    """A seeded shuffle for each user."""

    name = "random"
    family_name = "Non-personalised"

    def fit(self, train: Training) -> Shuffle:
        return Shuffle(train.seed)

    def inputs(self, split: int) -> object:
        return split
