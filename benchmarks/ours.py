"""recsys's side of each benchmark."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import shapes
from timing import repeat, serve

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import Interactions, positive_weights
from recsys_cli.data.loading import load
from recsys_cli.data.prepared import Prepared
from recsys_cli.data.settings import Dataset, Splitting
from recsys_cli.data.splits import Split
from recsys_cli.engine.executor import executing
from recsys_cli.engine.runner import Runner
from recsys_cli.evaluation.judge import Judge
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.registry import registry
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache


def _split(data: str) -> Split:
    dataset, splitting = Dataset(name=data), Splitting()
    with threads.using(None):
        return next(Prepared(*load(dataset, splitting, Cache()), dataset, splitting, 0).splits())


def generate(shape: str, folder: str) -> None:
    shapes.generate(shape, Path(folder))


def share_split(data: str, threshold: float, path: str) -> None:
    """Give the peers the very same split, as SciPy matrices."""
    from scipy.sparse import save_npz

    split = _split(data)
    parts = {
        "train": Feedback(split.train, threshold).user_items,
        "rated": split.train.ratings,
        "test": positive_weights(split.test.ratings, threshold),
    }
    for name, rows in parts.items():
        save_npz(f"{path}-{name}.npz", rows.to_scipy().astype(np.float32), compressed=False)


def models(
    data: str,
    threshold: float,
    settings: list[dict[str, Any]],
    thread_count: int | None = None,
    scheduler: str | None = None,
    one_user_in: int = 1,
    **evaluation: Any,
) -> dict[str, Any]:
    """Fit, rank and score, from a split in memory. The check is the mean of the first metric."""
    split, kinds = _split(data), registry()
    if one_user_in > 1:
        split = Split(
            split.train, split.test.select(split.test.ratings.row_indices() % one_user_in == 0)
        )
    protocol = Evaluation(**{"metrics": ["P@10"]} | evaluation)
    chosen = {n: kinds[one.pop("model")](**one) for n, one in enumerate(settings)}
    with executing(thread_count, scheduler) as executor:

        def work() -> float:
            # A copy, so that nothing is left over from the run before, on the workers either.
            parts = (split.train, split.test)
            if scheduler:
                copies = ([array.copy() for array in part.to_arrays()] for part in parts)
                parts = tuple(map(Interactions.from_arrays, copies))
            judge = Judge(Split(*parts), threshold, protocol)
            outcomes = Runner(executor, Cache(enabled=False), seed=0).run(chosen, judge, 1)
            values = [judge.measure(Lists(*o.arrays))[protocol.metrics[0]].value for o in outcomes]
            return float(np.mean(values))

        return repeat(work)


def loading(data: str, method: str = "holdout") -> dict[str, Any]:
    """One load through the cache. The check is the number of rows read."""
    load(Dataset(name="demo"), Splitting(), Cache())
    start = time.perf_counter()
    with threads.using(None):
        _, account = load(Dataset(name=data), Splitting(method=method), Cache())
    return {"seconds": time.perf_counter() - start, "check": account.rows["read"]}


def splitting(data: str, method: str) -> dict[str, Any]:
    dataset, how = Dataset(name=data), Splitting(method=method)
    parts, account = load(dataset, how, Cache())
    prepared = Prepared(parts, account, dataset, how, 0)
    return repeat(lambda: sum(len(split.test) for split in prepared.splits(again=True)))


def comparing(users: int, scipy: bool) -> dict[str, Any]:
    """The default tests of 12 models on one metric. The check is the mean raw p-value."""
    import pyarrow as pa
    from scipy import stats

    import recsys_cli
    from recsys_cli.results.draft import Draft
    from recsys_cli.results.storage import ParquetLog, ids

    rng = np.random.default_rng(0)
    ease = rng.beta(1, 3, users)
    values = {f"m{n}": ease * rng.random(users) * (rng.random(users) < 0.8) for n in range(12)}
    if scipy:
        pairs = [(values[a], values[b]) for a in values for b in values if a < b]
        tests = (stats.ttest_rel, stats.wilcoxon)
        return repeat(lambda: float(np.mean([test(*p).pvalue for p in pairs for test in tests])))
    with tempfile.TemporaryDirectory() as folder:
        draft = Draft(Path(folder))
        log, names = ParquetLog(draft.path / "per_user.parquet"), pa.array(map(str, range(users)))
        for label, value in values.items():
            log.add(
                model=label,
                split=1,
                user=ids(np.arange(users), names),
                metric="nDCG@10",
                value=value,
            )
        log.close()
        config = {
            "seed": 0,
            "models": dict.fromkeys(values),
            "evaluation": {"metrics": ["nDCG@10"]},
        }
        draft.commit({"format_version": 1, "config": config})
        return repeat(lambda: float(recsys_cli.compare(folder).p_value.mean()))


def dense_rm2(data: str, neighborhood: str) -> dict[str, Any]:
    """RM2 as its formula reads, in NumPy with threaded BLAS: 50 neighbours or 50 clusters."""
    from recsys_cli.models import ppc
    from recsys_cli.models.training import Training

    split = _split(data)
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
            h = np.maximum(h, ppc.FLOOR)
            w = np.maximum(w * (r.T @ h) / (w @ (h.T @ h) + 1e-12), ppc.FLOOR)
        cluster, everyone = h.argmax(axis=1), np.arange(len(r))
        return [np.flatnonzero((cluster == cluster[u]) & (everyone != u)) for u in everyone]

    def work() -> float:
        collection, hits = r.sum(axis=0) / r.sum(), []
        p = np.maximum(r - 0.1, 0) + np.minimum(r, 0.1).sum(axis=1, keepdims=True) * collection
        p /= r.sum(axis=1, keepdims=True)
        for u, circle in enumerate(neighbors()):
            around = p[circle]
            with np.errstate(divide="ignore"):
                scores = np.log(around.T @ around[:, r[u] > 0]).sum(axis=1)
            scores = np.where(r[u] > 0, -np.inf, scores if len(circle) else collection)
            hits += [relevant[u, np.argpartition(-scores, 10)[:10]].mean()] * int(relevant[u].any())
        return float(np.mean(hits))

    return repeat(work)


if __name__ == "__main__":
    serve(globals())
