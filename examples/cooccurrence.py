"""A model of your own: recsys run CONFIG --plugin cooccurrence.py"""

from typing import Any

import numpy as np
from pydantic import Field

from recsys_cli import Model, Training


class Cooccurrence(Model):
    """Items that are liked together with the user's, damped by their popularity."""

    name = "cooccurrence"
    damping: float = Field(0.5, ge=0)
    """Scores are divided by popularity to this power."""
    search_space = {"damping": {"from": 0, "to": 1}}  # What `grid: auto` searches.

    def fit(self, train: Training) -> Any:
        liked = train.weights  # A SciPy sparse array, users x items.
        popularity = np.maximum(liked.sum(axis=0), 1)
        return liked, liked.T @ liked, popularity**-self.damping

    def score(self, fitted: Any, users: np.ndarray) -> np.ndarray:
        liked, together, factors = fitted
        return (liked[users] @ together).toarray() * factors
