"""Popularity and average rating in plain NumPy."""

import numpy as np

SETTINGS = [
    {"model": "popularity"},
    {"model": "popularity", "weights": "binary"},
    {"model": "popularity", "weights": "log"},
    {"model": "average", "min_ratings": 3},
    {"model": "average", "min_ratings": 1, "smoothing": 4, "weights": "binary"},
]


def popularity(case, model):
    return np.tile(np.where(case.r.any(0), case.r.sum(0), -np.inf), (len(case.h), 1))


def average(case, model, min_ratings=5, smoothing=0):
    r, counts = case.r, case.rated.sum(0)
    means = (r.sum(0) + smoothing * r.sum() / counts.sum()) / (counts + smoothing)
    return np.tile(np.where(counts >= min_ratings, means, -np.inf), (len(case.h), 1))


FORMULAS = {"popularity": popularity, "average": average}
PIECES = {}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 1e-9}, True
