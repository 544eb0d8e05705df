"""Relevance models and PPC in plain NumPy."""

import numpy as np

from dense.neighbors import neighbors, similarities
from recsys_cli.models.relevance.ppc import start

SETTINGS = [
    {"model": model, "smoothing": smoothing, key: amount} | around
    for model in ("rm1", "rm2")
    for smoothing, key, amount in [
        ("jelinek-mercer", "lambda", 0),
        ("jelinek-mercer", "lambda", 0.3),
        ("jelinek-mercer", "lambda", 1),
        ("dirichlet", "mu", 50),
        ("absolute-discounting", "delta", 0.8),
        ("additive", "gamma", 0.1),
    ]
    for around in (
        {"neighborhood": "knn", "k": 6},
        {"neighborhood": "ppc", "clusters": 4, "iterations": 10},
    )
] + [
    {"model": "rm2", "smoothing": "dirichlet", "mu": 5, "neighborhood": "knn"} | around
    for around in (
        {"k": "all"},
        {"k": 3, "similarity": "probabilistic"},
        {"k": 3, "similarity": "jaccard"},
    )
]


def ppc(r, h, w, iterations):
    for _ in range(iterations):
        x, y = r @ w, h @ (w.T @ w)
        h = h * (x + (h * y).sum(1)[:, None]) / (y + (h * x).sum(1)[:, None] + 1e-12)
        w = w * (r.T @ h) / (w @ (h.T @ h) + 1e-12)
    return h.argmax(1)


def language(r, smoothing, amount):
    """p(i|v). It works on arrays of Fractions too."""
    s = r.sum(1)[:, None]
    s, c = np.where(s > 0, s, 1), r.sum(0) / r.sum()
    if smoothing == "jelinek-mercer":
        return (1 - amount) * r / s + amount * c
    if smoothing == "dirichlet":
        return (r + amount * c) / (s + amount)
    if smoothing == "additive":
        return (r + amount) / (s + amount * r.shape[1])
    return (np.maximum(r - amount, 0) + c * np.minimum(r, amount).sum(1)[:, None]) / s


def relevance(r, rated, model, smoothing, neighborhood, start=None, k=50, **more):
    amount = next(more[key] for key in ("lambda", "mu", "delta", "gamma") if key in more)
    if neighborhood == "knn":
        circles = neighbors(similarities(r, rated, more.get("similarity", "cosine"))[1], k)
    else:
        clusters = ppc(r, *start, more["iterations"])
        circles = (clusters[:, None] == clusters) & ~np.eye(len(r), dtype=bool) & r.any(1)
    p, scores = language(r, smoothing, amount), np.tile(np.log(r.sum(0) / r.sum()), (len(r), 1))
    for u in np.flatnonzero(circles.any(1) & r.any(1)):
        around = p[circles[u]]
        profile = around[:, r[u] > 0]
        if model == "rm2":
            scores[u] = np.log(around.T @ profile).sum(1)
        else:
            scores[u] = np.logaddexp.reduce(np.log(around) + np.log(profile).sum(1)[:, None])
    return scores


FORMULAS = {
    "rm1": lambda c, **s: relevance(c.r, c.rated, **s, start=start(c.train, c.model.clusters)),
    "rm2": lambda c, **s: relevance(c.r, c.rated, **s, start=start(c.train, c.model.clusters)),
}
PIECES = {}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 1e-9}, settings["model"] == "rm2"
