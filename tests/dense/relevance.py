"""Relevance models and PPC in plain NumPy."""

import numpy as np

from dense.neighbors import neighbors, similarities, term_weighted
from recsys_cli.models.relevance.ppc import start

SETTINGS = (
    [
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
    ]
    + [
        {"model": "rm2", "smoothing": "dirichlet", "mu": 5, "neighborhood": "knn"} | around
        for around in (
            {"k": "all"},
            {"k": 3, "similarity": "probabilistic"},
            {"k": 3, "similarity": "jaccard"},
            {"k": 4, "similarity": "dot", "weights": "log"},
            {"k": 4, "similarity": "pearson"},
            {"k": 5, "similarity": "asymmetric", "asymmetry": 0.8, "term_weighting": "bm25"},
        )
    ]
    + [
        {"model": "rm1", "smoothing": "dirichlet", "mu": 5, "neighborhood": "ppc"}
        | {"clusters": 3, "iterations": 5, "seed": 7, "weights": "binary"}
    ]
)


def update_h(r, h, w):
    x, y = r @ w, h @ (w.T @ w)
    h = h * (x + (h * y).sum(1)[:, None]) / (y + (h * x).sum(1)[:, None] + 1e-12)
    return np.nan_to_num(h / h.sum(1)[:, None])


def ppc(r, h, w, iterations):
    for _ in range(iterations):
        h = update_h(r, h, w)
        w = w * (r.T @ h) / (w @ (h.T @ h) + 1e-12)
    return h.argmax(1), w


def same_cluster(case):
    """Histories x training users."""
    count, iterations, active = case.model.clusters, case.model.iterations, case.r.any(1)
    clusters, w = ppc(case.r, *start(case.train, count), iterations)
    if case.known:
        return (clusters[:, None] == clusters) & ~np.eye(len(clusters), dtype=bool) & active
    h = np.full((len(case.h), count), 1 / count)
    for _ in range(iterations):
        h = update_h(case.h, h, w)
    joined = (h * np.isin(range(count), clusters[active])).argmax(1)
    return (joined[:, None] == clusters) & active


def nearest_users(case):
    model = case.model
    r, h = (term_weighted(x, case.r, model.term_weighting) for x in (case.r, case.h))
    kind = {"similarity": model.similarity, "asymmetry": model.asymmetry}
    _, w = similarities(r, case.rated, h=h, h_rated=case.h_rated, **kind)
    return neighbors(w, model.k, case.known)


def smoothed(r, smoothing, amount):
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


def relevance(case, model, smoothing, neighborhood, **more):
    r, amount = case.r, next(more[key] for key in ("lambda", "mu", "delta", "gamma") if key in more)
    around = same_cluster(case) if neighborhood == "ppc" else nearest_users(case)
    p, profiles = smoothed(r, smoothing, amount), (case.h > 0) & r.any(0)
    scores = np.tile(np.log(r.sum(0) / r.sum()), (len(case.h), 1))
    for u in np.flatnonzero(around.any(1) & profiles.any(1)):
        p_i = p[around[u]]
        p_j = p_i[:, profiles[u]]
        if model == "rm2":
            scores[u] = np.log(p_i.T @ p_j).sum(1)
        else:
            scores[u] = np.logaddexp.reduce(np.log(p_i) + np.log(p_j).sum(1)[:, None])
    return scores


FORMULAS = {"rm1": relevance, "rm2": relevance}
PIECES = {}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 1e-9}, settings["model"] == "rm2"
