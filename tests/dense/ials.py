"""iALS in plain NumPy."""

import numpy as np

SETTINGS = [{"model": "ials", "factors": 3, "alpha": 2, "regularization": 1, "iterations": 4}]


def ials(r, rated, model, start, factors, alpha, regularization, iterations):
    def solve(r, fixed):
        confidence, ridge = 1 + alpha * r, regularization * np.eye(factors)
        systems = [
            ((fixed.T * c) @ fixed + ridge, fixed.T @ (c * (row > 0)))
            for c, row in zip(confidence, r)
        ]
        return np.array([np.linalg.solve(*system) for system in systems])

    items = start
    for _ in range(iterations):
        users = solve(r, items)
        items = solve(r.T, users)
    return np.where(r.any(1)[:, None], users @ items.T, -np.inf)


FORMULAS = {"ials": lambda c, **s: ials(c.r, c.rated, **s, start=c.model.start(c.train))}
PIECES = {}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 0.02, "atol": 0.02}, False
