"""Whole columns from the pieces in which they were read. Each piece is freed once it is used."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.read.values import Ids
from recsys_cli.kernels.sparse import gather, indptr_of, mark
from recsys_cli.support import threads

SLAB_BYTES = 48 << 20


class Slabs:
    """Room for one column's pieces. Unlike small arrays, a freed slab goes back to the system."""

    def __init__(self) -> None:
        self._room, self._lock = np.empty(0, np.uint8), threading.Lock()

    def keep(self, piece: Any) -> Any:
        """A NumPy array's copy in a slab. Anything else stays as it is."""
        if not isinstance(piece, np.ndarray):
            return piece
        with self._lock:
            if piece.nbytes > len(self._room):
                self._room = np.empty(max(SLAB_BYTES, piece.nbytes), np.uint8)
            kept, self._room = np.split(self._room, [-(-piece.nbytes // 8) * 8])
        kept = kept[: piece.nbytes].view(piece.dtype)
        kept[:] = piece
        return kept


def join(pieces: list[np.ndarray]) -> np.ndarray:
    """Concatenate and empty `pieces`."""
    kind = np.result_type(*{piece.dtype for piece in pieces})
    return _fill(pieces, kind, lambda n, out: np.copyto(out, pieces[n]))


def _fill(pieces: list[Any], kind: Any, write: Callable[[int, np.ndarray], object]) -> np.ndarray:
    starts = indptr_of(np.array([len(piece) for piece in pieces]))
    whole = np.empty(starts[-1], kind)

    def move(n: int) -> None:
        write(n, whole[starts[n] : starts[n + 1]])
        pieces[n] = None

    threads.each(move, range(len(pieces)))
    pieces.clear()
    return whole


def index_ids(pieces: list[Ids]) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids in sorted order, and each row's index among them. Empties `pieces`."""
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        largest = max(int(piece.max()) for piece in pieces)
        if largest < 4 * sum(map(len, pieces)) + 100_000:
            return _index_numbers(pieces, largest)
    pieces[:] = threads.each(_as_dictionary, pieces)
    return _index_texts(pieces)


def _index_numbers(pieces: list[np.ndarray], largest: int) -> tuple[pa.Array, np.ndarray]:
    present = np.zeros(largest + 1, bool)
    threads.each(lambda piece: mark(piece, present), pieces)
    ranks = np.cumsum(present, dtype=np.uint32) - np.uint32(1)
    indices = _fill(pieces, np.uint32, lambda n, out: gather(ranks, pieces[n], out))
    return pa.array(np.flatnonzero(present)).cast(pa.string()), indices


def _index_texts(pieces: list[pa.DictionaryArray]) -> tuple[pa.Array, np.ndarray]:
    firsts = indptr_of(np.array([len(piece.dictionary) for piece in pieces]))
    spellings = pa.concat_arrays([piece.dictionary for piece in pieces]).dictionary_encode()
    order = _sorted_order(spellings.dictionary)
    ranks = np.argsort(order).astype(np.uint32)[spellings.indices.to_numpy()]

    def write(n: int, out: np.ndarray) -> None:
        ranks[firsts[n] :].take(pieces[n].indices.to_numpy(), out=out, mode="clip")

    return spellings.dictionary.take(order), _fill(pieces, np.uint32, write)


def _as_dictionary(ids: Ids) -> pa.DictionaryArray:
    if not isinstance(ids, np.ndarray):
        return ids
    encoded = pa.array(ids).dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.string()))


def _sorted_order(names: pa.Array) -> np.ndarray:
    """By value if all are integers (`7.0` too), and then by text, which tells `007` from `7`."""
    keys = {"text": names}
    whole = r"^[+-]?([0-9]{1,60}(\.0*)?|[0-9](\.[0-9]{1,30})?E\+[0-5][0-9])$"
    if pc.all(pc.match_substring_regex(names, whole)).as_py():
        with suppress(pa.ArrowInvalid):
            keys = {"value": names.cast(pa.decimal256(76, 0))} | keys
    return pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]).to_numpy()
