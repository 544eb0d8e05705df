"""recsys's side of each benchmark."""

from pathlib import Path
from typing import Any

import numpy as np
import shapes
from harness import DATA
from timing import repeat, serve

from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import Interactions, positive_weights
from recsys_cli.data.prepared import prepare
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import Split
from recsys_cli.engine.executor import executing
from recsys_cli.engine.runner import Runner
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.registry import registry
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache

SAMPLES = {
    "allrecipes": ("train.tsv.gz", "test.tsv.gz"),
    "amazon-cds": ("train.txt.gz", "test.txt.gz"),
    "citeulike-a": ("citeulike-a.train.rating.gz", "citeulike-a.test.rating.gz"),
}
"""Real sparse splits, in the data folder's `samples`."""


def split_of(data: str) -> Split:
    """A published split as it is, and a random holdout of anything else."""
    if data in SAMPLES:
        train, test = (DATA / "samples" / data / name for name in SAMPLES[data])
        dataset = Dataset(format="adjacency" if data == "amazon-cds" else "table")
        splitting = Splitting(method="given", train=[train], test=[test])
    else:
        dataset = Dataset(name=data)
        splitting = Splitting(method="holdout" if CATALOGUE[data].file else "given")
    with threads.using(None):
        return next(prepare(dataset, splitting, 0, Cache()).splits())


def generate(shape: str, folder: str) -> None:
    shapes.generate(shape, Path(folder))


def share_split(data: str, threshold: float, path: str) -> None:
    """Give the peers the very same split, as SciPy matrices."""
    from scipy.sparse import save_npz

    split = split_of(data)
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
    split, kinds = split_of(data), registry()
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
            evaluator = Evaluator(Split(*parts), threshold, protocol)
            outcomes = Runner(executor, Cache(enabled=False), seed=0).run(chosen, evaluator.task)
            values = [
                evaluator.measure(Lists(*o.arrays))[protocol.metrics[0]].value for o in outcomes
            ]
            return float(np.mean(values))

        return repeat(work)


if __name__ == "__main__":
    serve(globals())
