"""The n-th largest value of each row, in time that does not grow with n."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel
from recsys_cli.kernels.random import draw


def nth_largest(indptr: NDArray[np.int64], values: np.ndarray, n: int) -> NDArray[np.float64]:
    """One value for each row. It is infinite for a row of n values or fewer."""
    found = np.full(len(indptr) - 1, np.inf)
    _nth_largest(indptr, values.astype(np.float64), n, found)
    return found


@kernel
def _nth_largest(
    indptr: NDArray[np.int64], values: NDArray[np.float64], n: int, found: NDArray[np.float64]
) -> None:
    """Hoare's Find (1961) with random pivots. It reorders each row's values."""
    for row in range(len(found)):
        low, high, target = indptr[row], indptr[row + 1] - 1, indptr[row + 1] - n
        if target <= low:
            continue
        while low < high:
            pivot, left, right = values[low + draw(low, high, high - low + 1)], low, high
            while left <= right:
                while values[left] < pivot:
                    left += 1
                while values[right] > pivot:
                    right -= 1
                if left <= right:
                    values[left], values[right] = values[right], values[left]
                    left, right = left + 1, right - 1
            if right < target:
                low = left
            if target < left:
                high = right
        found[row] = values[target]
