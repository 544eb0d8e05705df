"""Cells and columns as numbers, and what counts as a missing value."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.read.table import Places, first_true
from recsys_cli.support.arrow import to_mask, to_numpy
from recsys_cli.support.errors import InputError

LARGEST = 1e30
BLANKS = " \t\r\xa0\u3000"
EMPTY = ("", "#n/a", "#div/0!", "#ref!", "#value!", "#name?", "#num!", "\\n")
"""What stands for no value even among names, in lower case."""
MISSING = (*EMPTY, "na", "n/a", "nan", "null", "none", "?", "-")
"""How programs write a missing number."""

DATE = r"\d{1,4}[-/. ]+\w{1,9}[-/., ]+\d{2,4}(\D.*)?|[A-Za-z]{3,9},? .*\b\d\d?\b.*\b\d{4}\b.*"
MIDNIGHT = r" 00:00:00(\.0+)?$"
"""How a frame's bare dates end, as text."""
_NUMBER = re.compile(r"[+\u2212-]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"\d{1,3}([. ]\d{3})+(,\d+)?")
_EPOCH = re.compile(r"([6-9]\d{8}|1\d{9})(\d{3}){0,3}(\.\d+)?")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?")


def is_date(cell: str) -> bool:
    return len(cell) < 80 and bool(re.fullmatch(DATE, cell)) and not _GROUPED.fullmatch(cell)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not is_date(cell)


def is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?\d*[.,]\d*[1-9]\d*([eE]-\d+)?", cell))


def is_value(cell: str) -> bool:
    """A number or a date: nothing that a header would hold."""
    return is_number(cell) or is_date(cell)


def is_time(cell: str) -> bool:
    """A date, or the seconds (or thousandths, and so on) since 1970 of a day from 1989 to 2033."""
    return is_date(cell) or bool(_EPOCH.fullmatch(cell) or _COMPACT_DATE.fullmatch(cell))


def as_text(column: pa.Array) -> pa.Array:
    """Any column as text without surrounding blanks. A missing value is empty."""
    text = pc.utf8_trim(column.cast(pa.string()), BLANKS)
    return text.fill_null("") if text.null_count else text


def matching(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return to_mask(pc.match_substring_regex(text, f"^({pattern})$"))


def is_missing(text: pa.Array, markers: Collection[str]) -> NDArray[np.bool_]:
    return matching(text, f"(?i:{'|'.join(map(re.escape, markers))})")


def missing_error(place: str, role: str) -> InputError:
    return InputError(
        f"{place}: the {role} is missing. To leave out such rows, set `dataset.missing: skip`."
    )


def cast_or_none(column: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Arrow's own conversion, which is the quick route for plainly written values."""
    try:
        column[:16].cast(kind)  # Arrow is slow to fail on a long column.
        return None if column.null_count else column.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def parse_numbers(
    column: pa.Array, places: Places, role: str, decimal: str | None, separator: str = ","
) -> NDArray[np.float64]:
    if column.type in (pa.float16(), pa.float32()):
        # As a float32, 0.6 is a little above 0.6. Its shortest spelling gives back the number.
        column = column.cast(pa.float32()).cast(pa.string())
        decimal = separator = "."
    is_text = pa.types.is_string(column.type)
    marks_matter = is_text and (decimal == "," or separator == ";")
    numbers = None if marks_matter else cast_or_none(column, pa.float64())
    if numbers is None:
        numbers = _parse_written(as_text(column), places, role, decimal, separator)
    values = to_numpy(numbers)
    if (row := first_true(~(np.abs(values) < LARGEST))) is not None:
        if np.isnan(values[row]):
            raise missing_error(places.of(row), role)
        raise InputError(
            f"{places.of(row)}: the {role} is {values[row]}, but must be a number below "
            f"{LARGEST:g}. Mend or remove it."
        )
    return values


def _parse_written(
    written: pa.Array, places: Places, role: str, decimal: str | None, separator: str
) -> pa.Array:
    """Numbers as people write them, with a decimal comma or with thousands in groups."""
    if (row := first_true(is_missing(written, MISSING))) is not None:
        raise missing_error(places.of(row), role)
    text = pc.replace_substring(written, "\u2212", "-")
    decimal = decimal or _decimal_mark(text, places, role, separator)
    grouping = r"[,' \x{a0}\x{202f}]" if decimal == "." else r"[.' \x{a0}\x{202f}]"
    whole, mark = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)", re.escape(decimal)
    pattern = rf"[+-]?({whole}({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?"
    if (row := first_true(~matching(text, pattern))) is not None:
        raise InputError(
            f"{places.of(row)}: the {role} `{written[row].as_py()[:40]}` is not a number. Mend or "
            f"remove the line, or set `dataset.columns.{role}` to another column, or to `null`."
        )
    text = pc.replace_substring(pc.replace_substring_regex(text, rf"{grouping}|^\+", ""), ",", ".")
    return text.cast(pa.float64())


def _decimal_mark(text: pa.Array, places: Places, role: str, separator: str) -> str:
    """`1,234` may be either of two numbers, unless some other value shows what the mark means."""
    grouped = matching(text, r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
    for decimal, other in (".,", ",."):
        proof = rf"[^{decimal}]*\d[{decimal}]\d+([eE].*)?|.*[{other}]\d{{3}}[{other}].*"
        if (matching(text, proof) & ~grouped).any():
            return decimal
    doubtful = grouped if separator == ";" else grouped & matching(text, ".*,.*")
    if (row := first_true(doubtful)) is not None:
        raise InputError(
            f"{places.of(row)}: the mark in the {role} `{text[row]}` may be a decimal mark or may "
            'group thousands. Set `dataset.decimal` to "." or ",".'
        )
    return "."
