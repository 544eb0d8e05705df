"""What iALS and PPC share: starting factors, and blocks of rows."""

import numpy as np

from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.work import blocks_of
from recsys_cli.support.cache import Arrays


def uniform_start(rows: Csr, size: int, *seed: object) -> np.ndarray:
    """Numbers from [0, 1). Rows without entries get zeros and use up no draws, so that ids which
    occur only in the test part change nothing."""
    active = rows.lengths > 0
    start = np.zeros((rows.height, size))
    start[active] = np.random.RandomState(seed_from(*seed) % 2**32).rand(active.sum(), size)
    return start


def row_blocks(rows: Csr, cost: float) -> list[np.ndarray]:
    """Blocks of all rows, where an entry costs `cost`."""
    return blocks_of(np.arange(rows.height), (rows.lengths + 10) * cost)


def gathered(parts: list[Arrays]) -> Arrays:
    """A factor and its Gram matrix, from each block's rows and share of it."""
    return np.concatenate([part[0] for part in parts]), np.sum([part[1] for part in parts], axis=0)
