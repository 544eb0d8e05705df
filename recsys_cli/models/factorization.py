"""The random factors that iALS and PPC start from."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.sparse import Csr


def uniform_start(rows: Csr, size: int, *seed: object) -> NDArray[np.float64]:
    """Rows x `size` numbers from [0, 1).

    Rows without entries get zeros and use up no draws, so that ids which occur only in the test
    part change nothing.
    """
    active = rows.lengths > 0
    drawn = np.random.RandomState(seed_from(*seed) % 2**32).rand(active.sum(), size)
    if active.all():
        return drawn
    start = np.zeros((rows.height, size))
    start[active] = drawn
    return start
