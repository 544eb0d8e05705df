"""recsys's side of the benchmarks of neighbourhood models."""

from typing import Any

import numpy as np
import pyarrow as pa
from timing import repeat, serve

from recsys_cli.data.interactions import Interactions
from recsys_cli.data.splits import Split
from recsys_cli.engine.executor import executing
from recsys_cli.engine.runner import Runner
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.registry import registry
from recsys_cli.support.cache import Cache


def very_sparse(size: int, settings: dict[str, Any]) -> dict[str, Any]:
    """`size` users and items. Each user has four of 20 nearby items, and one of them is tested."""
    rng, ids = np.random.default_rng(0), pa.array(map(str, range(size)))
    offsets = rng.permuted(np.tile(np.arange(20, dtype=np.uint8), (size, 1)), axis=1)[:, :4]
    items = rng.permutation(size)[(np.arange(size)[:, None] + offsets) % size].astype(np.uint32)

    def part(chosen: np.ndarray) -> Interactions:
        indptr, ones = np.arange(size + 1) * chosen.shape[1], np.ones(chosen.size, np.float32)
        return Interactions(ids, ids, Csr(indptr, np.sort(chosen).ravel(), ones, size))

    split, model = Split(part(items[:, 1:]), part(items[:, :1])), registry()[settings.pop("model")]
    with executing(None, None) as executor:

        def work() -> float:
            evaluator = Evaluator(split, 0, Evaluation(metrics=["P@10"]))
            runner = Runner(executor, Cache(enabled=False), seed=0)
            (outcome,) = runner.run({0: model(**settings)}, evaluator.task)
            return float(evaluator.measure(Lists(*outcome.arrays))["P@10"].value)

        return repeat(work)


if __name__ == "__main__":
    serve(globals())
