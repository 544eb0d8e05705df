"""The data and the dense formula for the benchmarks of RM1 and RM2."""

from pathlib import Path
from typing import Any

import numpy as np
import shapes
from ours.common import split_of
from timing import repeat, serve

from recsys_cli.data.feedback import Feedback
from recsys_cli.models.relevance import ppc
from recsys_cli.models.training import Training


def write_yahoo_shape(folder: str) -> None:
    """Generated files like Yahoo! R3's: 5,400 users also rate 10 random songs, for the test."""
    rng, (users, items, liking) = np.random.default_rng(1), shapes.pairs("yahoo-r3")
    rated = np.zeros((users.max() + 1, items.max() + 1))
    rated[users, items] = 1
    tested = np.argsort(rated[:5400] + rng.random(rated[:5400].shape))[:, :10].ravel()
    train = users + 1, items + 1, np.clip(np.rint(1.5 * liking + 2.8), 1, 5)
    test = np.repeat(np.arange(5400), 10) + 1, tested + 1, rng.integers(1, 6, len(tested))
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, columns in (("train", train), ("test", test)):
        path = Path(folder, f"ydata-ymusic-rating-study-v1_0-{name}.txt")
        np.savetxt(path, np.column_stack(columns), "%d", "\t")


def dense_rm2(data: str, neighborhood: str) -> dict[str, Any]:
    """RM2 as its formula reads, in NumPy with threaded BLAS: 50 neighbours or 50 clusters."""
    split = split_of(data)
    train = Training(Feedback(split.train, 0), 0, None)
    r, relevant = train.weights.toarray(), split.test.ratings.to_scipy().toarray() > 0

    def neighbors() -> list[np.ndarray]:
        if neighborhood == "knn":
            unit = r / np.linalg.norm(r, axis=1, keepdims=True)
            cosines = unit @ unit.T - 2 * np.eye(len(r))
            return list(np.argpartition(-cosines, 50)[:, :50])
        h, w = ppc.start(train, 50)
        for _ in range(100):
            x, y = r @ w, h @ (w.T @ w)
            h = h * (x + (h * y).sum(1)[:, None]) / (y + (h * x).sum(1)[:, None] + 1e-12)
            h = np.maximum(h / h.sum(axis=1, keepdims=True), ppc.FLOOR)
            w = np.maximum(w * (r.T @ h) / (w @ (h.T @ h) + 1e-12), ppc.FLOOR)
        cluster, everyone = h.argmax(axis=1), np.arange(len(r))
        return [np.flatnonzero((cluster == cluster[u]) & (everyone != u)) for u in everyone]

    def work() -> float:
        collection, hits = r.sum(axis=0) / r.sum(), []
        p = np.maximum(r - 0.1, 0) + np.minimum(r, 0.1).sum(axis=1, keepdims=True) * collection
        p /= r.sum(axis=1, keepdims=True)
        for u, members in enumerate(neighbors()):
            around = p[members]
            with np.errstate(divide="ignore"):
                scores = np.log(around.T @ around[:, r[u] > 0]).sum(axis=1)
            scores = np.where(r[u] > 0, -np.inf, scores if len(members) else collection)
            hits += [relevant[u, np.argpartition(-scores, 10)[:10]].mean()] * int(relevant[u].any())
        return float(np.mean(hits))

    return repeat(work)


if __name__ == "__main__":
    serve(globals())
