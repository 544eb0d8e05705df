"""How a model hands its work to threads or workers: as pure functions of blocks of rows."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.ranking import Lists
from recsys_cli.support.cache import Arrays

# A block's cost is counted in sparse additions, about a nanosecond each.
SMALLEST_BLOCK = 8e6
LARGEST_BLOCK = 5e8
BLOCK_BYTES = 64e6

BlockFunction = Callable[..., Arrays]


class Work(Protocol):
    """Runs pure functions on threads or on a cluster, and keeps what a restart could use."""

    def map(
        self,
        function: BlockFunction,
        blocks: Sequence[NDArray[np.int64]],
        *shared: Any,
        title: str = "",
    ) -> list[Arrays]:
        """`function(block, *shared)` for each block. With a `title`, progress is shown and saved.

        A title may be used many times, but not inside a step of `iterate`.
        """

    def iterate(
        self, step: Callable[[int, Arrays], Arrays], state: Arrays, times: int, title: str
    ) -> Arrays:
        """`state = step(n, state)` for each n below `times`."""


def blocks_of(
    rows: NDArray[np.int64], costs: NDArray[Any] | float, sizes: NDArray[Any] | float = 0
) -> list[NDArray[np.int64]]:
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


def joined(parts: list[Arrays]) -> list[Lists]:
    """Each setting's lists, from each block's items and scores (settings x users x n).

    `parts` is emptied on the way, so that long lists are never held twice.
    """
    settings, _, n = parts[0][0].shape
    stop = sum(items.shape[1] for items, _ in parts)
    lists = [
        Lists(*(np.empty((stop, n), field.dtype) for field in parts[0])) for _ in range(settings)
    ]
    while parts:
        items, scores = parts.pop()
        users = slice(stop - items.shape[1], stop)
        for setting, one in enumerate(lists):
            one.items[users], one.scores[users] = items[setting], scores[setting]
        stop = users.start
    return lists
