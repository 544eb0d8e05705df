"""The linear models in plain NumPy."""

import numpy as np

SETTINGS = [{"model": "ease", "regularization": 10}]


def ease(r, rated, model, regularization=500):
    p = np.linalg.inv(r.T @ r + regularization * np.eye(r.shape[1]))
    return np.where(r.any(1)[:, None], r @ (np.eye(len(p)) - p / p.diagonal()), -np.inf)


FORMULAS = {"ease": lambda c, **s: ease(c.r, c.rated, **s)}
PIECES = {"models.linear.ease.PANEL": 7}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 1e-9, "atol": 1e-11}, False
