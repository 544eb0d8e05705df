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
        {"neighbors_of": "profile", "k": 4, "normalized": True, "min_neighbors": 2},
        {"similarity": "dot", "term_weighting": "tf-idf"},
        {"similarity": "dot", "weights": "binary"},
        {"term_weighting": "bm25", "shrinkage": 3, "weights": "log"},
        {"similarity": "asymmetric", "asymmetry": 0.2, "shrinkage": 1},
        {"similarity": "asymmetric", "asymmetry": 0.8, "neighbors_of": "profile"},
        {"similarity": "asymmetric", "asymmetry": 1, "neighbors_of": "profile", "k": "all"},
    )
]
SETTINGS = [
    *KNN,
    {"model": "rp3beta", "k": "all", "alpha": 0.7, "beta": 0.4, "weights": "graded"},
    {"model": "rp3beta", "k": 6, "normalized": True},
    {"model": "rp3beta", "k": 4, "alpha": 1, "beta": 0},
    {"model": "rp3beta", "k": 3, "alpha": 0, "beta": 0.5, "weights": "log"},
]


def term_weighted(x, train, kind):
    """x is users x items, and the items' counts come from `train`."""
    if kind == "none":
        return x
    idf = np.maximum(np.log(x.shape[1] / (1 + (x > 0).sum(1))), 0)
    if kind == "bm25":
        n = (train > 0).sum(0)
        x = 2.2 * x / (1.2 * (0.25 + 0.75 * n / n.mean()) + x)
    return x * idf[:, None]


def similarities(
    r, rated, similarity="cosine", mu=0, shrinkage=0, asymmetry=0.5, h=None, h_rated=None
):
    """n(a,b) and w(a,b) for each row a of h (or r) and b of r. w is 0 if b is no neighbour."""

    def vectors(x, given):
        if similarity == "pearson":
            return (x - (x.sum(1) / np.maximum(given.sum(1), 1))[:, None]) * given
        return (x > 0) * 1.0 if similarity == "jaccard" else x

    a, b = vectors(r, rated) if h is None else vectors(h, h_rated), vectors(r, rated)
    g, own, other = a @ b.T, (a * a).sum(1)[:, None], (b * b).sum(1)
    if similarity == "probabilistic":
        n = g + mu * g.sum(1)[:, None] / b.sum()
        w = n / (b.sum(1) + mu)
    elif similarity == "jaccard":
        n = w = g / (own + other - g + shrinkage)
    elif similarity == "dot":
        n = w = g
    else:
        n = w = g / (own**asymmetry * other ** (1 - asymmetry) + shrinkage)
    return n, np.where(g > 1e-11, w, 0)


def neighbors(w, k, known=True):
    """The k largest of each row. A `known` row is not its own neighbour."""
    chosen = np.zeros(w.shape, bool)
    for a, row in enumerate(
        np.where((w > 0) & ~(known & np.eye(*w.shape, dtype=bool)), w, -np.inf)
    ):
        chosen[a, best(row, None if k == "all" else k)] = True
    return chosen


def knn(case, model, k=100, normalized=False, min_neighbors=1, neighbors_of="target", **kind):
    weighting = kind.pop("term_weighting", "none")
    r, h = (term_weighted(x, case.r, weighting) for x in (case.r, case.h))
    if model == "item-knn":
        n, w = similarities(r.T, case.rated.T, **kind)
        chosen, ratings, rated = neighbors(w, k), case.h.T, case.h_rated.T
    else:
        n, w = similarities(r, case.rated, h=h, h_rated=case.h_rated, **kind)
        chosen, ratings, rated = neighbors(w, k, case.known), case.r, case.rated
    if neighbors_of == "profile":
        if k == "all":  # It is defined for new histories too, as w(b,a) swaps the two exponents.
            turned = kind | {"asymmetry": 1 - kind.get("asymmetry", 0.5)}
            if not case.known:
                return knn(case, model, k, normalized, min_neighbors, **turned)
        chosen, n, w = chosen.T, n.T, w.T
    scores, z = np.where(chosen, w, 0) @ ratings, np.where(chosen, n, 0) @ rated
    if normalized:
        scores = scores / z
    if model == "item-knn" and kind.get("similarity") == "probabilistic":
        scores *= (r.sum(0) / (1 if normalized else (r.T @ r).sum(1)))[:, None]
    scores = np.where((scores > 0) & (chosen * 1 @ rated >= min_neighbors), scores, -np.inf)
    return scores.T if model == "item-knn" else scores


def rp3beta(case, **_):
    x, model = case.r, case.model
    to_item, to_user = (
        np.where(m > 0, (m / m.sum(1)[:, None]) ** model.alpha, 0) for m in (x, x.T)
    )
    w = np.nan_to_num(to_user @ to_item / (x > 0).sum(0) ** model.beta)
    w = w * neighbors(w, model.k)
    if model.normalized:
        w = np.nan_to_num(w / w.sum(1)[:, None])
    scores = case.h @ (w * neighbors(w.T, model.k).T)
    return np.where(scores > 0, scores, -np.inf)


FORMULAS = {"user-knn": knn, "item-knn": knn, "rp3beta": rp3beta}
PIECES = {
    "models.neighbors.knn.PAIRS_AT_ONCE": 1000,
    "models.neighbors.knn.SIMILARITIES_AT_ONCE": 3,
    "models.neighbors.all_neighbors.TILE": 16,
    "kernels.cooccurrence.TILE": 128,
}
"""Constants that make many small pieces of small data."""


def tolerance(settings):
    """The arguments of `np.allclose`, and whether the order of items must be exact too."""
    return {"rtol": 1e-9}, True
