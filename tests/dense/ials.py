"""iALS in plain NumPy."""

import numpy as np

BASE = {"model": "ials", "factors": 3, "alpha": 2, "regularization": 1, "iterations": 4}
SETTINGS = [
    BASE,
    BASE | {"iterations": 2},
    BASE | {"regularization": 0.1, "regularization_exponent": 0.7, "weights": "log", "seed": 3},
    BASE | {"factors": 50, "iterations": 2, "weights": "binary"},
    BASE | {"factors": 200, "iterations": 1, "regularization_exponent": 0.2},
]


def solve(r, fixed, alpha, regularization, regularization_exponent=0):
    """Yield each row's factors."""
    confidence, identity, gram = 1 + alpha * r, np.eye(fixed.shape[1]), fixed.T @ fixed
    penalties = regularization * confidence.sum(1) ** regularization_exponent
    for c, row, penalty in zip(confidence, r, penalties):
        own, c = fixed[row > 0], c[row > 0]  # Every other entry has the confidence 1.
        yield np.linalg.solve(gram + (own.T * (c - 1)) @ own + penalty * identity, own.T @ c)


def ials(case, model, factors, iterations, **objective):
    items = case.model.start(case.train)
    for _ in range(iterations):
        users = np.array([*solve(case.r, items, **objective)])
        items = np.array([*solve(case.r.T, users, **objective)])
    if not case.known:
        users = np.array([*solve(case.h, items, **objective)])
    return np.where(case.h.any(1)[:, None], users @ items.T, -np.inf)


FORMULAS = {"ials": ials}
PIECES = {"models.als.SPAN_ROWS": 16, "models.als.SPAN_PRODUCTS": 1}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 0.02, "atol": 0.02}, False
