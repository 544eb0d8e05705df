"""Random draws that depend on the seed alone, not on the machine or on NumPy's version."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.sparse import Csr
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


def deal(sizes: list[int], seed: int) -> NDArray[np.uint8]:
    """A uniformly random arrangement of `sizes[g]` copies of each group number g."""
    groups = np.empty(sum(sizes), np.uint8)
    _deal(np.array(sizes, np.int64), seed, groups)
    return groups


@kernel
def _deal(left: NDArray[np.int64], seed: int, groups: NDArray[np.uint8]) -> None:
    """Comparisons are added up, because a branch on a random number is often mispredicted."""
    for row in range(len(groups)):
        ticket = draw(seed, row, len(groups) - row)
        group = signed(ticket >= left[0])
        for g in range(1, len(left) - 1):
            ticket -= left[g - 1]
            group += ticket >= left[g]
        left[group] -= 1
        groups[row] = group


def pick(lengths: NDArray[np.int64], counts: NDArray[np.int64], seed: int) -> NDArray[np.bool_]:
    """A mask over consecutive runs of these `lengths`, with `counts` random places set in each.

    This is selection sampling (Knuth, The Art of Computer Programming, 3.4.2, Algorithm S).
    """
    picked = np.empty(lengths.sum(), bool)
    _pick(lengths, counts, seed, picked)
    return picked


@kernel
def _pick(
    lengths: NDArray[np.int64], counts: NDArray[np.int64], seed: int, picked: NDArray[np.bool_]
) -> None:
    place = signed(0)
    for run in range(len(lengths)):
        wanted = counts[run]
        for left in range(lengths[run], 0, -1):
            picked[place] = draw(seed, place, left) < wanted
            wanted -= picked[place]
            place += 1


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
