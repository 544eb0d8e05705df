"""How a function and its arrays reach a Dask worker, and what the worker does with them."""

import io
import pickle
import sys
from collections.abc import Sequence
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from recsys_cli.engine.blocks import BlockResult, timed
from recsys_cli.support import threads
from recsys_cli.support.digest import code_version
from recsys_cli.support.errors import InputError
from recsys_cli.support.memory import aligned_zeros

SHARED_FROM_BYTES = 1 << 16


def version() -> str:
    python = f"{sys.version_info[0]}.{sys.version_info[1]}"
    return f"recsys {code_version()[:10]}, Python {python}, NumPy {np.__version__}"


def require_same(name: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise InputError(
            f"The cluster runs another version: {name} has {theirs}, and this machine has {ours}. "
            "Install the same version everywhere, and restart the scheduler and workers."
        )


def pack(call: object) -> tuple[bytes, list[NDArray[Any]]]:
    """A pickle of `call` without its large arrays, and those arrays, which can travel once."""
    arrays: dict[int, NDArray[Any]] = {}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            if type(value) is not np.ndarray or value.nbytes < SHARED_FROM_BYTES:
                return None
            arrays[id(value)] = value
            return list(arrays).index(id(value))

    Pickler(payload := io.BytesIO()).dump(call)
    return payload.getvalue(), list(arrays.values())


class Aligned:
    """An array that is aligned and writable wherever it arrives, as the kernels expect."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return _aligned_copy, (self.array,)

    def __sizeof__(self) -> int:
        return self.array.nbytes


def _aligned_copy(array: NDArray[Any]) -> Aligned:
    if not array.flags.c_contiguous or array.dtype.hasobject:
        return Aligned(array.copy("K"))
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return Aligned(copy)


def run_blocks(
    blocks: Sequence[NDArray[np.int64]], payload: bytes, arrays: list[Aligned], wanted: str
) -> list[BlockResult]:
    """A worker's task. The `payload` and `arrays` are a packed function."""
    require_same("a new worker", version(), wanted)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> NDArray[Any]:
            return arrays[place].array

    function = Unpickler(io.BytesIO(payload)).load()
    threads.serial_blas()  # It is never undone, since the worker's other threads rely on it too.
    return [timed(function, block) for block in blocks]
