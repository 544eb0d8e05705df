"""Allocating memory, and refusing work that cannot fit before it starts."""

import math
from typing import Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

from recsys_cli.support import limits
from recsys_cli.support.errors import InputError

CACHE_LINE_BYTES = 64


class TooLarge(InputError):
    """The work would not fit in memory."""


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array that starts on a cache line, since a vector that spans two is slow to load."""
    room = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, room, offset=-room.ctypes.data % CACHE_LINE_BYTES)


def installed() -> int:
    """The bytes that this process may use: the machine's, or its container's or job's."""
    return int(min(psutil.virtual_memory().total, limits.memory()))


def in_units(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def fits(size: float) -> bool:
    return size <= 0.8 * installed()


def require(size: float, what: str, remedy: str) -> None:
    if not fits(size):
        allowed = installed()
        owner = "container or job may use" if allowed == limits.memory() else "machine has"
        raise TooLarge(
            f"{what} needs about {in_units(size)} of memory, and this {owner} "
            f"{in_units(allowed)}. {remedy}"
        )
