"""Columns of text to ids and numbers."""

import re
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.read.fields import BLANKS, Column, Places
from recsys_cli.support.errors import InputError

LARGEST = 1e30

Ids: TypeAlias = np.ndarray | pa.DictionaryArray
"""uint32 where every id is a plainly written number, which is much quicker to index."""


def first_true(mask: pa.Array | np.ndarray) -> int | None:
    rows = np.flatnonzero(np.asarray(mask))
    return int(rows[0]) if len(rows) else None


def trimmed(text: pa.Array) -> pa.Array:
    return pc.utf8_trim(text, BLANKS)


def parse_ids(text: Column, places: Places, role: str) -> Ids:
    if isinstance(text, np.ndarray):
        return text
    if (numbers := _plain_numbers(text)) is not None:
        return numbers
    encoded = text.dictionary_encode()
    names = trimmed(encoded.dictionary)
    faults = {
        "is missing. Mend or remove the line": pc.equal(names, ""),
        "runs over several lines. Look for a stray quote, or set `dataset.quotes: false`": (
            pc.match_substring(names, "\n")
        ),
    }
    for fault, mask in faults.items():
        if pc.any(mask).as_py():
            row = first_true(mask.take(encoded.indices)) or 0
            raise InputError(f"{places.of(row)}: the {role} {fault}.")
    return pa.DictionaryArray.from_arrays(encoded.indices, names, safe=False)


def _plain_numbers(text: pa.Array) -> np.ndarray | None:
    """The ids as numbers, if that loses nothing: `007` and `0x7` are not 7."""
    if not len(text) or not re.fullmatch(r"\d+", text[0].as_py()):
        return None
    try:
        numbers = text.cast(pa.uint32()).to_numpy()
    except pa.ArrowInvalid:
        return None
    ends = np.frombuffer(text.buffers()[1], np.int32)[text.offset : text.offset + len(text) + 1]
    odd = np.flatnonzero(np.frombuffer(text.buffers()[2], np.uint8).take(ends[:-1]) <= ord("0"))
    return numbers if np.all(ends[odd + 1] - ends[odd] == 1) else None


def parse_numbers(
    text: Column, places: Places, role: str, decimal: str | None, separator: str = ","
) -> np.ndarray:
    if isinstance(text, np.ndarray):
        return text
    if decimal != "," and separator != ";":
        try:
            return check_range(text.cast(pa.float64()).to_numpy(), places, role)
        except pa.ArrowInvalid:
            pass
    text = written = trimmed(text)
    decimal = decimal or _decimal_mark(text, places, role, separator)
    grouping = r"[,' \x{a0}\x{202f}]" if decimal == "." else r"[.' \x{a0}\x{202f}]"
    whole, mark = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)", re.escape(decimal)
    pattern = rf"^[+-]?({whole}({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?$"
    if (row := first_true(pc.invert(pc.match_substring_regex(text, pattern)))) is not None:
        value = written[row].as_py()
        fault = f"`{value[:40]}` is not a number" if value else "is missing"
        raise InputError(
            f"{places.of(row)}: the {role} {fault}. Mend or remove the line, or set "
            f"`dataset.columns.{role}` to another column, or to `null` for none."
        )
    text = pc.replace_substring(pc.replace_substring_regex(text, rf"{grouping}|^\+", ""), ",", ".")
    return check_range(text.cast(pa.float64()).to_numpy(), places, role)


def _decimal_mark(text: pa.Array, places: Places, role: str, separator: str) -> str:
    """`1,234` may be either of two numbers, unless some other value shows what the mark means."""
    grouped = pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    clear = text.filter(pc.invert(grouped))
    for decimal, other in (".,", ",."):
        proof = rf"^[^{decimal}]*\d[{decimal}]\d+([eE].*)?$|[{other}]\d{{3}}[{other}]"
        if pc.any(pc.match_substring_regex(clear, proof)).as_py():
            return decimal
    doubtful = grouped if separator == ";" else pc.and_(grouped, pc.match_substring(text, ","))
    if (row := first_true(doubtful)) is not None:
        raise InputError(
            f"{places.of(row)}: the mark in the {role} `{text[row]}` may be a decimal mark or may "
            'group thousands. Set `dataset.decimal` to "." or ",".'
        )
    return "."


def check_range(numbers: np.ndarray, places: Places, role: str) -> np.ndarray:
    if len(numbers) and not -LARGEST < numbers.min() <= numbers.max() < LARGEST:
        row = first_true(~(np.abs(numbers) < LARGEST)) or 0
        raise InputError(
            f"{places.of(row)}: the {role} is {numbers[row]}, but must be a number below "
            f"{LARGEST:g}. Mend or remove it."
        )
    return numbers
