"""Each model's formula in plain NumPy. `r` holds weights, and `rated` marks ratings."""

import numpy as np


def best(values, n):
    """Indices by descending value, then by index, with rounding noise removed."""
    rounded = np.array([float(f"{value:.10e}") for value in values])
    return [i for i in np.argsort(-rounded, kind="stable")[:n] if values[i] > -np.inf]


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


def ease(r, rated, model, regularization=500):
    p = np.linalg.inv(r.T @ r + regularization * np.eye(r.shape[1]))
    return np.where(r.any(1)[:, None], r @ (np.eye(len(p)) - p / p.diagonal()), -np.inf)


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


def popularity(r, rated, model):
    return np.tile(np.where(r.any(0), r.sum(0), -np.inf), (len(r), 1))


def average(r, rated, model, min_ratings=5, smoothing=0):
    means = (r.sum(0) + smoothing * r.sum() / rated.sum()) / (rated.sum(0) + smoothing)
    return np.tile(np.where(rated.sum(0) >= min_ratings, means, -np.inf), (len(r), 1))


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


FORMULAS = {"user-knn": knn, "item-knn": knn, "rm1": relevance, "rm2": relevance}
FORMULAS |= {formula.__name__: formula for formula in (rp3beta, ease, ials, popularity, average)}


def scores(ratings, threshold, **settings):
    rated = ratings != 0
    with np.errstate(all="ignore"):
        weights = np.maximum(ratings - threshold, 0.0) * rated
        return FORMULAS[settings["model"]](weights, rated, **settings)


def candidates(train, test, protocol):
    allowed = {
        "all-items": True,
        "test-items": test.any(0),
        "training-items": train.any(0),
        "test-ratings": test != 0,
    }
    return allowed[protocol] & (train == 0)
