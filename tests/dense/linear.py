"""The linear models in plain NumPy. Each function gives W."""

import numpy as np

SETTINGS = [
    {"model": "ease", "regularization": 10},
    {"model": "ease", "regularization": 3, "weights": "graded"},
    {"model": "slim", "alpha": 0.3, "l1_ratio": 0.01, "k": "all"},
    {"model": "slim", "alpha": 1, "l1_ratio": 0, "k": 1000, "weights": "log"},
    {"model": "pure-svd", "factors": 3},
    {"model": "pure-svd", "factors": 6},
    {"model": "gf-cf", "factors": 4, "alpha": 0.3},
    {"model": "gf-cf", "factors": 4, "alpha": 0},
    {"model": "gf-cf", "factors": 500, "alpha": 2, "weights": "graded"},
]


def ease(x, regularization):
    p = np.linalg.inv(x.T @ x + regularization * np.eye(x.shape[1]))
    return np.eye(len(p)) - p / p.diagonal()


def slim(x, alpha, l1_ratio, k):
    """Coordinate descent on the Gram matrix, until nothing moves."""
    gram, penalty = x.T @ x, alpha * x.any(1).sum()
    w, before = np.zeros_like(gram), 1
    while np.abs(w - before).max() > 1e-6:
        before = w.copy()
        for j in np.flatnonzero(x.any(0)):
            w[j] = 0
            w[j] = np.maximum(gram[j] - gram[j] @ w - penalty * l1_ratio, 0)
            w[j] /= gram[j, j] + penalty * (1 - l1_ratio)
            w[j, j] = 0
    ranks = np.argsort(np.argsort(-w, axis=0, kind="stable"), axis=0)
    return w if k == "all" else w * (ranks < k)


def pure_svd(x, factors):
    v = np.linalg.svd(x, full_matrices=False)[2][: min(factors, np.linalg.matrix_rank(x))]
    return v.T @ v


def gf_cf(x, factors, alpha):
    users, items = (np.sqrt(np.where(sums > 0, sums, 1)) for sums in (x.sum(1), x.sum(0)))
    n = x / users[:, None] / items
    return n.T @ n + alpha * pure_svd(n, factors) / items[:, None] * items


def scores(case, model, **settings):
    w = {"ease": ease, "slim": slim, "pure-svd": pure_svd, "gf-cf": gf_cf}[model]
    found = case.h @ w(case.r, **settings)
    return np.where(found > 0 if model == "slim" else case.h.any(1)[:, None], found, -np.inf)


FORMULAS = dict.fromkeys(["ease", "slim", "pure-svd", "gf-cf"], scores)
PIECES = {"models.linear.cholesky.TILE": 17}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    if settings["model"] == "slim":
        return {"rtol": 3e-3, "atol": 1e-3}, False
    if settings["model"] == "ease" and settings.get("weights") == "graded":
        return {"rtol": 1e-6, "atol": 1e-6}, False
    return {"rtol": 1e-4, "atol": 1e-4}, False
