"""The peers' side of each benchmark. It runs in their own environment, without recsys."""

import os
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from timing import repeat, serve

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
Settings = list[dict[str, Any]]


class Data(NamedTuple):
    train: sp.csr_matrix
    rated: sp.csr_matrix
    test: sp.csr_matrix

    def precision(self, lists: sp.csr_matrix) -> float:
        hits = (self.test > 0).multiply(lists != 0).nnz
        return hits / 10 / np.count_nonzero(np.diff(self.test.indptr))


def load(path: str) -> Data:
    """The split that `share_split` saved, with the 32-bit indices that the peers prefer."""
    return Data(*(_narrow(sp.load_npz(f"{path}-{name}.npz")) for name in Data._fields))


def _similaripy(data: Data, settings: Settings, once: bool = False) -> Iterator[float]:
    """With `once`, the neighbours of the largest k are cut down for the others."""
    import similaripy as sim

    options = {"verbose": False, "format_output": "csr", "num_threads": THREADS}
    longest = {}

    def without_diagonal(found: sp.csr_matrix) -> sp.csr_matrix:
        found.data[found.indices == np.repeat(np.arange(found.shape[0]), np.diff(found.indptr))] = 0
        found.eliminate_zeros()
        return found

    def neighbors(by_user: bool, k: int) -> sp.csr_matrix:
        return without_diagonal(
            sim.cosine(data.train if by_user else data.train.T, k=k + 1, **options)
        )

    def precision(left: sp.csr_matrix, right: sp.csr_matrix) -> float:
        return data.precision(sim.dot_product(left, right, k=10, filter_cols=data.rated, **options))

    def rp3beta(k: int, alpha: float, beta: float, normalized: bool, **_: str) -> float:
        binary = data.train.sign()
        rows = without_diagonal(sim.rp3beta(binary.T, alpha=alpha, beta=beta, k=k + 1, **options))
        rows = sim.normalization.normalize(rows, norm="l1") if normalized else rows
        identity = sp.identity(rows.shape[0], np.float32, "csr")
        return precision(binary, sim.dot_product(rows.T, identity, k=k, **options).T)

    for one in settings:
        if one["model"] == "rp3beta":
            yield rp3beta(**one)
            continue
        by_user = one["model"] == "user-knn"
        if once and by_user not in longest:
            found = neighbors(by_user, max(other["k"] for other in settings)).tocoo()
            order = np.argsort(found.row * 2.0 - found.data)
            ranks = np.empty(len(order), np.int32)
            ranks[order] = np.arange(len(order)) - np.searchsorted(found.row, found.row)
            longest[by_user] = ranks, found
        if once:
            ranks, found = longest[by_user]
            keep = ranks < one["k"]
            weights = sp.csr_matrix(
                (found.data[keep], (found.row[keep], found.col[keep])), found.shape
            )
        else:
            weights = neighbors(by_user, one["k"])
        of_target = one.get("neighbors_of") != "profile"
        factors = (
            (weights, data.train) if by_user else (data.train, weights.T if of_target else weights)
        )
        yield precision(*factors)


def _irspack(data: Data, settings: Settings) -> Iterator[float]:
    import irspack

    evaluator = irspack.Evaluator(
        data.test, cutoff=10, masked_interactions=data.rated, n_threads=THREADS
    )
    for one in settings:
        name, train = one["model"], data.train
        if name == "ials":
            model = irspack.IALSRecommender(
                train * one["alpha"],
                n_components=one["factors"],
                alpha0=1.0,
                max_cg_steps=2,  # The fewest that keep its P@10.
                nu=0,
                reg=one["regularization"],
                loss_type="ORIGINAL",
                train_epochs=one["iterations"],
                n_threads=THREADS,
            )
        elif name == "rp3beta":
            model = irspack.RP3betaRecommender(
                train.sign(),
                one["alpha"],
                one["beta"],
                one["k"],
                one["normalized"],
                n_threads=THREADS,
            )
        else:
            kind = (
                irspack.CosineUserKNNRecommender
                if name == "user-knn"
                else irspack.CosineKNNRecommender
            )
            model = kind(train, normalize=True, top_k=one["k"], n_threads=THREADS)
        yield evaluator.get_score(model.learn())["precision"]


def _implicit(data: Data, settings: Settings) -> Iterator[float]:
    import implicit
    from threadpoolctl import threadpool_limits

    users = np.arange(data.train.shape[0])
    for one in settings:
        train, profiles = data.train.copy(), data.rated
        with threadpool_limits(1, "blas"):
            if one["model"] == "ials":
                train.data = 1 + one["alpha"] * train.data
                options = {key: one[key] for key in ("factors", "regularization", "iterations")}
                model = implicit.als.AlternatingLeastSquares(
                    **options, num_threads=THREADS, random_state=0
                )
            else:
                model = implicit.nearest_neighbours.CosineRecommender(one["k"] + 1, THREADS)
                # It masks by the profile's entries, so ratings of weight 0 get a negligible one.
                profiles = (train + data.rated * 1e-12).astype(float)
            model.fit(train, show_progress=False)
            items = np.maximum(model.recommend(users, profiles, N=10)[0], 0).ravel()
        lists = np.ones(len(items)), items, np.arange(0, len(items) + 1, 10)
        yield data.precision(sp.csr_matrix(lists, data.test.shape))


PEERS = {
    "similaripy": _similaripy,
    "similaripy, one search": lambda data, settings: _similaripy(data, settings, once=True),
    "irspack": _irspack,
    "implicit": _implicit,
}


def _narrow(matrix: sp.csr_matrix) -> sp.csr_matrix:
    parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sp.csr_matrix(parts, matrix.shape)


def models(peer: str, path: str, settings: Settings) -> dict[str, Any]:
    data = load(path)
    return repeat(lambda: float(np.mean(list(PEERS[peer](data, settings)))))


def whole_script(peer: str, path: str, threshold: float, settings: Settings) -> dict[str, Any]:
    """What a user of the peer would write: read, index, split, fit, rank and score."""
    import pandas as pd

    kinds = {"userId": "int32", "movieId": "int32", "rating": "float32"}
    if path.endswith(".dat"):  # The quick readers take one separator, so `::` leaves empty columns.
        frame = pd.read_csv(path, sep=":", usecols=[0, 2, 4], names=list(kinds), dtype=kinds)
    else:
        frame = pd.read_csv(path, engine="pyarrow", usecols=list(kinds), dtype=kinds)
    user, item = (pd.factorize(frame[column])[0] for column in ("userId", "movieId"))
    item = item.max() - item  # similaripy fails if the last item has no weights.
    weight = np.maximum(frame.rating.to_numpy() - threshold, 0)
    tested = np.random.default_rng(0).random(len(frame)) < 0.2

    def matrix(rows: np.ndarray, values: np.ndarray) -> sp.csr_matrix:
        return sp.csr_matrix(
            (values[rows], (user[rows], item[rows])), (user.max() + 1, item.max() + 1)
        )

    liked = weight > 0
    data = Data(
        matrix(~tested & liked, weight), matrix(~tested, weight + 1), matrix(tested & liked, weight)
    )
    return {"check": float(next(PEERS[peer](data, settings)))}


def pandas_read(path: str, options: dict[str, Any]) -> dict[str, Any]:
    import pandas as pd

    start = time.perf_counter()
    frame = pd.read_csv(path, engine="c", header=None, **options)
    return {"seconds": time.perf_counter() - start, "check": len(frame.dropna())}


if __name__ == "__main__":
    serve(globals())
