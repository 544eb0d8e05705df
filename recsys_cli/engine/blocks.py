"""Running a function on blocks of rows."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from recsys_cli.models.work import BlockFunction
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays

T = TypeVar("T")
R = TypeVar("R")


class BlockResult(NamedTuple):
    arrays: Arrays
    seconds: float


def timed(function: BlockFunction, block: NDArray[np.int64], shared: Sequence[Any]) -> BlockResult:
    start = time.perf_counter()
    return BlockResult(list(function(block, *shared)), time.perf_counter() - start)


class Executor:
    """This machine's threads."""

    def run(
        self, function: BlockFunction, blocks: Sequence[NDArray[np.int64]], shared: Sequence[Any]
    ) -> Iterator[BlockResult]:
        """`function(block, *shared)` for each block, in order."""
        return threads.imap(lambda block: timed(function, block, shared), blocks, ahead=16)

    def overlap(self, job: Callable[[T], Iterable[R]], items: Iterable[T]) -> Iterator[R]:
        """Everything that the jobs yield, in order. One job fills a machine, so they take turns."""
        for results in map(job, items):
            yield from results
