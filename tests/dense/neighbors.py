"""kNN and RP3beta in plain NumPy."""

import numpy as np

from dense.common import best

KNN = [
    {"model": side, "normalized": normalized} | kind | size
    for side in ("user-knn", "item-knn")
    for normalized in (False, True)
    for kind in (
        {"similarity": "cosine"},
        {"similarity": "probabilistic", "mu": 0},
        {"similarity": "probabilistic", "mu": 20},
    )
    for size in (
        {"k": 4},
        {"k": "all"},
        {"k": "all", "min_neighbors": 3},
        {"k": 9, "min_neighbors": 2},
    )
] + [
    {"model": side, "k": 5} | kind
    for side in ("user-knn", "item-knn")
    for kind in (
        {"shrinkage": 7},
        {"similarity": "jaccard"},
        {"similarity": "jaccard", "shrinkage": 2, "normalized": True},
        {"similarity": "pearson"},
        {"similarity": "pearson", "shrinkage": 1, "normalized": True, "k": "all"},
        {"neighbors_of": "profile"},
        {"neighbors_of": "profile", "k": 2, "normalized": True, "min_neighbors": 2},
    )
]
SETTINGS = [
    *KNN,
    {"model": "rp3beta", "k": "all", "alpha": 0.7, "beta": 0.4},
    {"model": "rp3beta", "k": 6},
]


def similarities(r, rated, similarity="cosine", mu=0, shrinkage=0):
    """n(a,b) and w(a,b), with w = 0 for pairs that cannot be neighbours."""
    if similarity == "pearson":
        r = (r - (r.sum(1) / np.maximum(rated.sum(1), 1))[:, None]) * rated
    if similarity == "jaccard":
        r = (r > 0) * 1.0
    g, s = r @ r.T, r.sum(1)
    if similarity == "probabilistic":
        n = g + mu * g.sum(1)[:, None] / r.sum()
        w = n / (s + mu)
    elif similarity == "jaccard":
        n = w = g / (s[:, None] + s - g + shrinkage)
    else:
        n = w = g / (np.sqrt(np.outer(g.diagonal(), g.diagonal())) + shrinkage)
    return n, np.where(g > 1e-11, w, 0)


def neighbors(w, k):
    chosen = np.zeros(w.shape, bool)
    for a, row in enumerate(np.where((w > 0) & ~np.eye(len(w), dtype=bool), w, -np.inf)):
        chosen[a, best(row, None if k == "all" else k)] = True
    return chosen


def knn(r, rated, model, k=100, normalized=False, min_neighbors=1, neighbors_of="target", **kind):
    if model == "item-knn":
        r, rated = r.T, rated.T
    n, w = similarities(r, rated, **kind)
    chosen = neighbors(w, k) if neighbors_of == "target" else neighbors(w, k).T
    scores, z = np.where(chosen, w, 0) @ r, np.where(chosen, n, 0) @ rated
    if normalized:
        scores = scores / z
    if model == "item-knn" and kind.get("similarity") == "probabilistic":
        scores *= (r.sum(1) / (1 if normalized else (r @ r.T).sum(1)))[:, None]
    scores = np.where((scores > 0) & (chosen * 1 @ rated >= min_neighbors), scores, -np.inf)
    return scores.T if model == "item-knn" else scores


def rp3beta(r, rated, model, k=100, alpha=1, beta=0.2):
    steps = np.where(r > 0, r**alpha, 0)
    to_item, to_user = (np.nan_to_num(m / m.sum(1)[:, None]) for m in (steps, steps.T))
    w = np.nan_to_num((to_user @ to_item / r.sum(0) ** beta).T)
    scores = r @ np.where(neighbors(w, k), w, 0).T
    return np.where(scores > 0, scores, -np.inf)


FORMULAS = {
    "user-knn": lambda c, **s: knn(c.r, c.rated, **s),
    "item-knn": lambda c, **s: knn(c.r, c.rated, **s),
    "rp3beta": lambda c, **s: rp3beta(c.r, c.rated, **s),
}
PIECES = {"models.neighbors.neighborhoods.PAIRS_AT_ONCE": 4000, "kernels.cooccurrence.TILE": 128}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 1e-9}, True
