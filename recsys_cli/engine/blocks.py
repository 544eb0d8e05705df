"""Running a function on blocks of rows."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from recsys_cli.models.work import Block, BlockFunction
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays

T = TypeVar("T")
R = TypeVar("R")


class BlockResult(NamedTuple):
    arrays: Arrays
    seconds: float


def timed(function: BlockFunction, block: Block) -> BlockResult:
    start = time.perf_counter()
    return BlockResult(list(function(block)), time.perf_counter() - start)


class Executor:
    """This machine's threads."""

    def run(self, function: BlockFunction, blocks: Sequence[Block]) -> Iterator[BlockResult]:
        """`function(block)` for each block, in order."""
        return threads.imap(lambda block: timed(function, block), blocks, ahead=16)

    def overlap(self, job: Callable[[T], Iterable[R]], items: Iterable[T]) -> Iterator[R]:
        """Everything that the jobs yield, in order. One job fills a machine, so they take turns."""
        for results in map(job, items):
            yield from results
