"""Between NumPy and Arrow.

Arrow's own `array`, `scalar` and `to_numpy` import pandas, which takes a tenth of a short run.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    """Integers or floats, without a copy."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def strings_to_arrow(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def to_numpy(numbers: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """Integers or floats without nulls. The result is read-only."""
    if isinstance(numbers, pa.ChunkedArray):
        numbers = numbers.chunk(0) if numbers.num_chunks == 1 else numbers.combine_chunks()
    return np.from_dlpack(numbers)


def to_mask(booleans: pa.Array) -> NDArray[np.bool_]:
    return to_numpy(booleans.cast(pa.uint8())).view(bool)


def offsets_of(text: pa.Array) -> NDArray[np.int32]:
    """Where each string starts among the array's bytes, and where the last one ends."""
    return np.frombuffer(text.buffers()[1], np.int32)[text.offset :][: len(text) + 1]


def marked(column: pa.Array, mask: NDArray[np.bool_]) -> pa.Array:
    return column.filter(to_arrow(mask.view(np.uint8)).cast(pa.bool_()))


def ids(indices: NDArray[np.integer], names: pa.Array) -> pa.Array:
    """A column of `names[indices]` that copies no text."""
    codes = to_arrow(indices.astype(np.int32, copy=False))
    return pa.DictionaryArray.from_arrays(codes, names, safe=False)
