"""Ids are text. This module reads them, and numbers them in sorted order."""

import unicodedata
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.read.column import Column, Piece
from recsys_cli.data.read.table import Places, first_true
from recsys_cli.data.read.values import as_text, cast_or_none, is_missing, matching, missing_error
from recsys_cli.support import threads
from recsys_cli.support.arrow import offsets_of, strings_to_arrow, to_arrow, to_mask, to_numpy
from recsys_cli.support.errors import InputError

_WHOLE = r"[+-]?(\d{1,60}(\.0*)?|\d(\.\d{1,30})?[eE]\+[0-5]\d)"


def parse_ids(column: pa.Array, places: Places, role: str, markers: Collection[str]) -> Piece:
    """Plain numbers stay numbers, which are quicker to index. `markers` spell a missing id."""
    if pa.types.is_floating(column.type):
        column = _without_point(column, places, role)
    if (numbers := _plain_numbers(column)) is not None:
        return numbers
    encoded = column.dictionary_encode("encode")
    names, indices = as_text(encoded.dictionary), to_numpy(encoded.indices)
    if (row := first_true(is_missing(names, markers)[indices])) is not None:
        raise missing_error(places.of(row), role)
    if (row := first_true(to_mask(pc.match_substring(names, "\n"))[indices])) is not None:
        raise InputError(
            f"{places.of(row)}: the {role} runs over several lines. Look for a stray quote, or "
            "set `dataset.quotes: false`."
        )
    return pa.DictionaryArray.from_arrays(encoded.indices, names, safe=False)


def _without_point(column: pa.Array, places: Places, role: str) -> pa.Array:
    """One missing id turns a DataFrame's column into floats. The id 7.0 was then 7."""
    values = column.to_numpy(zero_copy_only=False)
    if (row := first_true(np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1))) is not None:
        raise InputError(
            f"{places.of(row)}: the {role} {values[row]:g} is a float that has lost digits. "
            "Store the ids as text or as integers."
        )
    whole = cast_or_none(column, pa.int64())
    spellings = (np.format_float_positional(value, trim="-") for value in values)
    return pa.array(spellings, pa.string()) if whole is None else whole


def _plain_numbers(column: pa.Array) -> NDArray[np.uint32] | None:
    """The ids as numbers, if that loses nothing: `007` and `0x7` are not 7."""
    is_text = pa.types.is_string(column.type)
    numbers = cast_or_none(column, pa.uint32())
    if numbers is None or not len(column) or not (is_text or pa.types.is_integer(column.type)):
        return None
    if is_text:
        ends, content = offsets_of(column), np.frombuffer(column.buffers()[2], np.uint8)
        odd = np.flatnonzero(content.take(ends[:-1]) <= ord("0"))
        if np.any(ends[odd + 1] - ends[odd] > 1):
            return None
    return to_numpy(numbers)


def index_ids(columns: list[Column]) -> pa.Array:
    """The distinct ids in sorted order. Each column's values become indices among them."""
    pieces = [piece for one in columns for piece in np.split(one.values, np.cumsum(one.sizes)[:-1])]
    names = [names for column in columns for names in column.names]
    largest = max(int(column.values.max()) for column in columns)
    numeric = all(one is None for one in names)
    if numeric and largest < 4 * sum(map(len, pieces)) + 100_000:
        present = np.zeros(largest + 1, bool)

        def mark(piece: NDArray[np.uint32]) -> None:
            present[piece] = True

        threads.each(mark, pieces)
        ids = to_arrow(np.flatnonzero(present)).cast(pa.string())
        ranks = np.cumsum(present, dtype=np.uint32) - np.uint32(1)
        threads.each(lambda piece: ranks.take(piece, out=piece, mode="clip"), pieces)
        return ids
    spellings, tables = encode_together(threads.each(_spelled, list(zip(pieces, names))))
    distinct = composed(spellings).dictionary_encode()
    order = _sorted_order(distinct.dictionary)
    ranks = np.argsort(to_numpy(order)).astype(np.uint32)[to_numpy(distinct.indices)]
    threads.each(lambda n: ranks[tables[n]].take(pieces[n], out=pieces[n]), range(len(pieces)))
    return distinct.dictionary.take(order)


def _spelled(piece: tuple[NDArray[np.uint32], pa.Array | None]) -> pa.Array:
    """A piece's distinct strings. If it holds plain numbers, they become indices among those."""
    numbers, names = piece
    if names is None:
        encoded = to_arrow(numbers).dictionary_encode()
        numbers[:], names = to_numpy(encoded.indices), encoded.dictionary.cast(pa.string())
    return names


def encode_together(texts: list[pa.Array]) -> tuple[pa.Array, list[NDArray[np.int32]]]:
    """The distinct strings of arrays that are not empty, and each array as indices into them."""
    chunks = pa.chunked_array(texts).dictionary_encode().chunks
    return chunks[-1].dictionary, [to_numpy(chunk.indices) for chunk in chunks]


def composed(names: pa.Array) -> pa.Array:
    """The names in Unicode's form NFC, in which `é` has only one spelling."""
    if np.all(to_mask(pc.string_is_ascii(names))):
        return names
    return strings_to_arrow([unicodedata.normalize("NFC", name) for name in names.to_pylist()])


def _sorted_order(names: pa.Array) -> pa.Array:
    """By value if all are integers (`7.0` too), and then by text, which tells `007` from `7`."""
    keys = {"text": names}
    if matching(names, _WHOLE).all():
        with suppress(pa.ArrowInvalid):
            keys = {"value": names.cast(pa.decimal256(76, 0))} | keys
    return pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])


def rounded_id(ids: pa.Array) -> str | None:
    """In a column of numbers, one that a spreadsheet has rounded, such as `1.23457E+11`."""
    rounded = first_true(matching(ids, r"\d(\.\d+)?[eE]\+(1[1-9]|[2-5]\d)"))
    if rounded is None or matching(ids, _WHOLE).mean() <= 0.5:
        return None
    return str(ids[rounded].as_py())


def twin_ids(ids: pa.Array) -> list[tuple[str, str]]:
    """In a column of numbers, the pairs of ids that spell one number, such as `7` and `7.0`."""
    plain = matching(ids, r"[+-]?\d+")
    if plain.all():
        return []
    rewritten = ~plain & matching(ids, rf"{_WHOLE}|\p{{Nd}}{{1,60}}")
    if not rewritten.any() or (plain | rewritten).mean() <= 0.5:
        return []
    names = np.array(ids.to_pylist(), object)
    spellings = {Decimal(name): name for name in names[plain]}
    pairs = ((spellings.setdefault(Decimal(name), name), name) for name in names[rewritten])
    return [pair for pair in pairs if pair[0] != pair[1]]
