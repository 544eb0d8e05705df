"""A column of a file, as it arrives in pieces."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recsys_cli.support.arrow import to_numpy

Piece: TypeAlias = NDArray[Any] | pa.DictionaryArray


class Column:
    """One buffer holds all the numbers. It grows in place, where joining pieces would copy them."""

    def __init__(self) -> None:
        self._buffer, self._kind = bytearray(), np.dtype(np.uint8)
        self.sizes: list[int] = []
        self.names: list[pa.Array | None] = []
        """For each piece of text, the distinct strings that its numbers stand for."""

    def append(self, piece: Piece) -> None:
        self.names.append(getattr(piece, "dictionary", None))
        if not isinstance(piece, np.ndarray):
            piece = to_numpy(piece.indices).view(np.uint32)
        if (kind := np.result_type(self._kind, piece)) != self._kind:
            self._buffer, self._kind = bytearray(self.values.astype(kind).data), kind
        self._buffer += np.ascontiguousarray(piece, kind).data
        self.sizes.append(len(piece))

    @property
    def values(self) -> NDArray[Any]:
        return np.frombuffer(self._buffer, self._kind)

    def release(self) -> NDArray[Any]:
        """The values, which the column then keeps alive no longer."""
        values, self._buffer, self.names = self.values, bytearray(), []
        return values
