"""Random draws that depend on the seed alone, not on the machine or on NumPy's version."""

import numpy as np

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.support.digest import digest


def seed_from(*parts: object) -> int:
    """An independent seed for each purpose."""
    return int(digest(*parts)[:15], 16)


@inner
def draw(seed: int, position: int, limit: int) -> int:
    """The number at `position` in the seed's SplitMix64 stream, scaled to `range(limit)`."""
    z = unsigned(seed) + unsigned(position + 1) * unsigned(0x9E3779B97F4A7C15)
    z = (z ^ (z >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    z = (z ^ (z >> unsigned(31))) >> unsigned(11)
    return int(signed(z) * 2.0**-53 * limit)


def deal(sizes: list[int], seed: int) -> np.ndarray:
    """A uniformly random arrangement of `sizes[g]` copies of each group number g."""
    groups = np.empty(sum(sizes), np.uint8)
    _deal(np.array(sizes, np.int64), seed, groups)
    return groups


@kernel
def _deal(left: np.ndarray, seed: int, groups: np.ndarray) -> None:
    for row in range(len(groups)):
        ticket = draw(seed, row, len(groups) - row)
        group = signed(ticket >= left[0])
        for g in range(1, len(left) - 1):
            ticket -= left[g - 1]
            group += ticket >= left[g]
        left[group] -= 1
        groups[row] = group
