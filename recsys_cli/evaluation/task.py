"""What models may see of a split. Nothing here holds a test rating."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback, Weights
from recsys_cli.kernels.ranking import Candidates
from recsys_cli.support.digest import digest


@dataclass(frozen=True)
class Query:
    """The lists that are wanted: the best `n` candidates for each of `users`."""

    histories: Feedback
    """A row of ratings for each user, over the training items."""
    users: NDArray[np.int64]
    """The rows of `histories` and of `candidates` that get a list, ascending."""
    candidates: Candidates
    n: int
    known: bool = True
    """Whether the histories are the training rows. If not, they are of users new to the model."""
    split: int = 1

    def weighted(self, weights: Weights) -> Self:
        return replace(self, histories=self.histories.weighted(weights))


@dataclass(frozen=True)
class Task:
    """The data to fit on, and what a fitted model is then asked."""

    train: Feedback
    query: Query

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything but the model that a list depends on."""
        query = self.query
        histories = None if query.known else query.histories.fingerprint
        return digest(self.train.fingerprint, histories, query.users, *query.candidates, query.n)
