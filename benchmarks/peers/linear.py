"""The peers' side of the linear models: irspack, and the formulas as one writes them in SciPy."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from peers.common import THREADS, Data, load
from scipy.sparse.linalg import svds
from timing import repeat, serve

BATCH = 512


def _irspack(data: Data, settings: dict[str, Any]) -> float:
    import irspack

    if settings["model"] == "slim":
        options = {key: settings[key] for key in ("alpha", "l1_ratio")}
        model = irspack.SLIMRecommender(
            data.train, **options, top_k=settings["k"], n_threads=THREADS
        )
    elif settings["model"] == "ease":
        model = irspack.DenseSLIMRecommender(data.train, reg=settings["regularization"])
    else:
        model = irspack.TruncatedSVDRecommender(data.train, settings["factors"])
    evaluator = irspack.Evaluator(
        data.test, cutoff=10, masked_interactions=data.rated, n_threads=THREADS
    )
    return evaluator.get_score(model.learn())["precision"]


def _scipy(data: Data, settings: dict[str, Any]) -> float:
    """In float32, and in batches of users."""
    x, graph = data.train, settings["model"] == "gf-cf"
    if graph:
        users, items = (np.sqrt(np.maximum(x.sum(axis).A1, 1)) for axis in (1, 0))
        normalized = sp.diags(1 / users) @ x @ sp.diags(1 / items)
        linear = normalized.T.tocsr() @ normalized
        vectors = svds(normalized, settings["factors"], random_state=0)[2]
        inputs, outputs = (vectors / items).T.copy(), settings["alpha"] * vectors * items
    else:
        outputs = svds(x, settings["factors"], random_state=0)[2]
        inputs = outputs.T.copy()
    best = []
    for first in range(0, x.shape[0], BATCH):
        histories = x[first : first + BATCH]
        scores = histories @ inputs @ outputs
        if graph:
            scores += (histories @ linear).toarray()
        scores[data.rated[first : first + BATCH].nonzero()] = -np.inf
        best.append(np.argpartition(scores, -10)[:, -10:].ravel())
    listed = np.concatenate(best)
    lists = np.ones(len(listed)), listed, np.arange(0, len(listed) + 1, 10)
    return data.precision(sp.csr_matrix(lists, x.shape))


def model(peer: str, path: str, settings: dict[str, Any]) -> dict[str, Any]:
    data = load(path)
    return repeat(lambda: float({"irspack": _irspack, "SciPy": _scipy}[peer](data, settings)))


if __name__ == "__main__":
    serve(globals())
