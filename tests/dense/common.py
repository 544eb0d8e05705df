"""What the dense statements share."""

from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    r: np.ndarray
    """The training weights, users x items, as the model's `weights` makes them."""
    rated: np.ndarray
    h: np.ndarray
    """The weights of the histories to score."""
    h_rated: np.ndarray
    known: bool
    """Whether the histories are the training rows."""
    model: Any
    train: Any
    """The model's `Training`, for its random start."""


def best(values, n):
    """Indices by descending value, then by index, with rounding noise removed."""
    rounded = np.array([float(f"{value:.10e}") for value in values])
    return [i for i in np.argsort(-rounded, kind="stable")[:n] if values[i] > -np.inf]
