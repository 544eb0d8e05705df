"""Where block tasks run."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays
from recsys_cli.support.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
Task = Callable[..., Arrays]
Timed = tuple[Arrays, float]


def timed(task: Task, block: np.ndarray, shared: Sequence[Any]) -> Timed:
    start = time.perf_counter()
    return list(task(block, *shared)), time.perf_counter() - start


class Executor:
    """This machine's threads."""

    def run(
        self, task: Task, blocks: Sequence[np.ndarray], shared: Sequence[Any]
    ) -> Iterator[Timed]:
        """Each block's result and the seconds it took, in order."""
        return threads.imap(lambda block: timed(task, block, shared), blocks, ahead=16)

    def overlap(self, job: Callable[[T], Iterable[R]], items: Iterable[T]) -> Iterator[R]:
        """Everything that the jobs yield, in order. One job fills a machine, so they take turns."""
        for results in map(job, items):
            yield from results


@contextmanager
def executing(thread_count: int | None, scheduler: str | None) -> Iterator[Executor]:
    # Blocks are the only parallelism. Threaded BLAS would fight them and vary its rounding.
    with threads.using(thread_count), threadpool_limits(1):
        if scheduler is None:
            yield Executor()
            return
        try:
            from recsys_cli.engine.cluster import connect
        except ImportError:
            raise InputError(
                '`--scheduler` needs Dask. In your clone of recsys, run: pip install ".[cluster]"'
            ) from None
        with connect(scheduler) as cluster:
            yield cluster
