"""Narrowing many rough values down to the few that may be among the largest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, signed, unsigned
from recsys_cli.kernels.vectors import larger
from recsys_cli.support.memory import aligned_zeros

LANES = 64
"""Loops run over a multiple of this many values, which whole vectors cover."""
LARGEST_BITS = 0x7F7FFFFF
"""The largest finite float32, read as an integer."""
ROUGH_BITS = 128
"""An estimate is within this many steps of the last place from the true value."""


class Sieve(NamedTuple):
    estimates: NDArray[np.float32]
    """The input, with -inf at a place that must not be listed."""
    peaks: NDArray[np.float32]
    columns: NDArray[np.uint32]
    places: NDArray[np.uint32]
    """The output."""


def sieve_for(size: int) -> Sieve:
    floats = aligned_zeros((2, (size // LANES + 2) * LANES))
    return Sieve(*floats, *np.empty((2, size + LANES), np.uint32))


@inner
def _float_of(bits: int) -> np.float32:
    """The float32 that is so many steps of the last place away from 0."""
    magnitude = np.int32(abs(bits)).view(np.float32)
    return -magnitude if bits < 0 else magnitude


@inner
def shortlist(size: int, n: int, floor: float, sieve: Sieve) -> int:
    """List and count the places that may hold the n largest of the first `size` estimates.

    They are read as a table. Bisection finds a bar that the peaks of n columns reach, and
    only the columns that reach it are searched. A `floor` above 0 is taken as that bar.
    """
    estimates, peaks, columns, places = sieve
    width = min(max(3 * n, int(np.sqrt(size * n / 2))), size) // LANES * LANES + LANES
    for column in range(width):
        peaks[column] = -np.inf
    for start in range(0, size, width):
        for column in range(unsigned(min(width, size - start))):
            peaks[column] = larger(peaks[column], estimates[unsigned(start) + column])
    low, high = signed(-LARGEST_BITS), signed(LARGEST_BITS)
    if floor > 0:
        low = high = signed(np.float32(floor).view(np.int32))
    while high - low > ROUGH_BITS and size > n:
        middle, reaching = (low + high) >> 1, 0
        bar = _float_of(middle)
        for column in range(width):
            reaching += peaks[column] >= bar
        low, high = (middle, high) if reaching >= n else (low, middle)
        if reaching == n:
            break
    bar = _float_of(max(low - ROUGH_BITS, -LARGEST_BITS))
    chosen = count = unsigned(0)
    for column in range(width):
        columns[chosen] = column
        chosen += unsigned(peaks[column] >= bar)
    for start in range(0, size, width):
        for p in range(chosen):
            place = unsigned(start) + columns[p]
            if place >= unsigned(size):
                break
            places[count] = place
            count += unsigned(estimates[place] >= bar)
    return signed(count)
