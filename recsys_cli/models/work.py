"""How a model hands its work to threads or workers: as pure functions of blocks of rows."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recsys_cli.kernels.ranking import Lists
from recsys_cli.support.cache import Arrays

# A block's cost is counted in sparse additions, about a nanosecond each.
SMALLEST_BLOCK = 8e6
LARGEST_BLOCK = 5e8
BLOCK_BYTES = 64e6

Block = NDArray[np.int64]
BlockFunction = Callable[[Block], Arrays]


class Work(Protocol):
    """Runs pure functions on threads or on a cluster, and keeps what a restart could use."""

    def map(self, function: BlockFunction, blocks: list[Block], title: str = "") -> list[Arrays]:
        """`function(block)` for each block. With a `title`, progress is shown and saved.

        A title may be used many times, but not inside a step of `iterate`. All that the function
        refers to is sent to the workers, so it should not refer to a whole `Query` or `Training`.
        """

    def iterate(
        self, step: Callable[[int, Arrays], Arrays], state: Arrays, times: int, title: str
    ) -> Arrays:
        """`state = step(n, state)` for each n below `times`."""


def blocks_of(rows: Block, costs: ArrayLike, sizes: NDArray[Any] | float = 0) -> list[Block]:
    """Cut `rows` into runs of like cost, whose `sizes` in bytes stay small.

    The cuts never depend on the number of workers, so no result does.
    """
    if len(rows) == 1:
        return [rows]
    costs = np.broadcast_to(costs, len(rows))
    limit = min(max(costs.sum() / 256, SMALLEST_BLOCK), LARGEST_BLOCK)
    filled = np.cumsum(np.maximum(costs / limit, sizes / BLOCK_BYTES) + 1e-12)
    count = np.ceil(filled[-1])
    numbers = np.ceil(filled / filled[-1] * count)
    return np.split(rows, np.flatnonzero(np.diff(numbers)) + 1)


def joined(parts: list[Arrays]) -> list[NDArray[Any]]:
    """Each array of the parts, end to end. `parts` is emptied, so that nothing is held twice."""
    wholes = [np.empty((sum(map(len, f)), *f[0].shape[1:]), f[0].dtype) for f in zip(*parts)]
    rests = wholes.copy()
    while parts:
        for n, piece in enumerate(parts.pop()):
            start = len(rests[n]) - len(piece)
            rests[n][start:], rests[n] = piece, rests[n][:start]
    return wholes


def rank_blocks(
    work: Work, rank: Callable[[Block], list[Lists]], blocks: list[Block], at_once: int = 2**62
) -> list[Lists]:
    """Each setting's lists. `rank` gives them for some users, who are at most `at_once`."""

    def ranked(block: Block) -> Arrays:
        batches = map(rank, np.split(block, range(at_once, len(block), at_once)))
        parts: list[Arrays] = [[array for one in lists for array in one] for lists in batches]
        return joined(parts) if len(parts) > 1 else parts[0]

    arrays = joined(work.map(ranked, blocks, "scoring"))
    return list(map(Lists, arrays[::2], arrays[1::2]))
