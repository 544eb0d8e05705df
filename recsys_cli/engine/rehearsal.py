"""Compiling on a second core. numba compiles one kernel at a time, when it is first called.

So once a run starts to compile, another process tries its models on tiny data, last model first.
The run finds their kernels in the kernel cache when it reaches them.
"""

import gc
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pyarrow as pa

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import Interactions
from recsys_cli.engine.blocks import Executor
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.jit import before_compiling
from recsys_cli.kernels.ranking import Candidates
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.models.base import Model, training_for, weights_for
from recsys_cli.models.external import File
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.models.training import Training
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache
from recsys_cli.support.errors import RecsysError
from recsys_cli.support.processes import start_module

MOST_MODELS = 20
SIZE = 60


@contextmanager
def rehearsing(models: Iterable[Model]) -> Iterator[None]:
    """Use inside `executing`. With one thread, or with nothing to compile, no process starts."""
    own = [model for model in models if type(model) in BUILT_IN and type(model) is not File]
    with ExitStack() as stack:

        def start() -> None:
            argument = pickle.dumps(own[:MOST_MODELS]).hex()
            with suppress(OSError):
                process = stack.enter_context(start_module(__name__, argument))
                stack.callback(process.kill)

        if own and threads.count() > 1:
            stack.enter_context(before_compiling(start))
        yield


def rehearse(models: list[Model]) -> None:
    """Rank with each model, on a few random ratings of one to five stars."""
    stars = np.random.default_rng(0).integers(-10, 6, (SIZE, SIZE)).clip(0).astype(np.float32)
    lengths, items = np.count_nonzero(stars, axis=1), stars.nonzero()[1].astype(np.uint32)
    rows, ids = Csr(indptr_of(lengths), items, stars[stars > 0], SIZE), pa.nulls(SIZE)
    feedback = Feedback(Interactions(ids, ids, rows), threshold=3)
    unrated = Candidates(np.ones(SIZE, bool), rows.indptr, rows.indices, added=False)
    query = Query(feedback, np.arange(SIZE), unrated, n=10)
    train = Training(feedback, 0, SavedWork(Executor(), Cache(enabled=False), "", ""))
    for model in reversed(models):
        if hasattr(model, "iterations"):
            model = model.model_copy(update={"iterations": 1})
        asked = query.weighted(weights_for(model))
        with suppress(RecsysError):
            model.rank_family([model], training_for(model, train), asked)


if __name__ == "__main__":
    gc.disable()
    rehearse(pickle.loads(bytes.fromhex(sys.argv[1])))
