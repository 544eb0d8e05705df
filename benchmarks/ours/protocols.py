"""recsys's side of the benchmarks of splits and evaluation."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from timing import serve

from recsys_cli.data.loading import load
from recsys_cli.data.prepared import Prepared
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import Split
from recsys_cli.evaluation.audit import Audit
from recsys_cli.evaluation.completion import rank_by
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache

Answer = dict[str, Any]


def _best_of_two(work: Callable[[], Any]) -> Answer:
    """The first run may have to load or compile kernels."""
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        check = work()
        seconds.append(time.perf_counter() - start)
    return {"seconds": min(seconds), "check": check}


def _preparing(one_user_in: int, how: Splitting, **filters: Any) -> Callable[[], Prepared]:
    """What prepares the 20M shape, or a share of its users, from rows in memory."""
    loaded = load(Dataset(name="ml-20m"), how, Cache())
    if one_user_in > 1:
        users = np.arange(loaded.whole.shape[0]) % one_user_in == 0
        some = loaded.whole.of_users(users)
        loaded = replace(loaded, whole=some.renumbered(users, some.rated_items()))
    return lambda: Prepared(loaded, Dataset(**filters), how, 0)


def _holdout(one_user_in: int) -> Split:
    return next(_preparing(one_user_in, Splitting())().splits())


def splitting(one_user_in: int, split: Answer, filters: Answer) -> Answer:
    """Filter and cut. The check is the number of test ratings."""
    with threads.using(None):
        prepare = _preparing(one_user_in, Splitting(**split), **filters)
        return _best_of_two(lambda: sum(len(one.test) for one in prepare().splits()))


def _measured(split: Split, evaluation: Evaluation, kept: int | None, audit: bool) -> float:
    evaluator = Evaluator(split, 3, evaluation)
    evaluator.check()
    popularity = evaluator.feedback.popularity
    lists = rank_by(popularity, evaluator.users, evaluator.task.query)
    if kept is not None:
        lists.items[:, kept:] = -1
    lists = evaluator.complete(lists)
    evaluator.measure_groups(lists)
    if audit:
        Audit(evaluator, popularity, popularity[::-1].copy()).of(lists)
    return evaluator.measure(lists)[evaluation.metrics[0]].value


def evaluating(
    one_user_in: int, evaluation: Answer, kept: int | None = None, audit: bool = False
) -> Answer:
    """Make the task, rank by popularity and measure. Lists are cut to `kept` items, if given."""
    with threads.using(None), tempfile.TemporaryDirectory() as folder:
        split = _holdout(one_user_in)
        if evaluation.get("candidates") == "file":
            evaluation["candidates"] = {"file": _negatives(split, Path(folder, "negatives.txt"))}
        return _best_of_two(lambda: _measured(split, Evaluation(**evaluation), kept, audit))


def _negatives(split: Split, path: Path) -> Path:
    rng, items = np.random.default_rng(0), np.array(split.train.item_ids.to_pylist())
    with path.open("w") as file:
        for user in split.train.user_ids.to_pylist():
            print(user, " ".join(rng.choice(items, 99).tolist()), file=file)
    return path


if __name__ == "__main__":
    serve(globals())
