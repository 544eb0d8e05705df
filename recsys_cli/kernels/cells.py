"""Unquoted text with the same number of cells on each line: the layout of all the largest files."""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.vectors import lowest_bit, matching_bytes, word_at

_FEED, _RETURN, _POINT, _ZERO = b"\n\r.0"
_EACH_BYTE = 0x0101010101010101


class Cells(NamedTuple):
    """Cell c of row r lies between the bytes `marks[rows[r] + c]` and `marks[rows[r] + c + 1]`."""

    data: np.ndarray
    marks: np.ndarray
    """-1, then the place of every separator and line feed."""
    rows: np.ndarray
    lone: np.ndarray
    """Like `rows`, for the lines that have no separator."""
    returns: bool
    """Whether any cell may end in a carriage return."""


def find_cells(text: bytes, lines: int, separator: int, width: int) -> Cells | None:
    """None if a line has neither `width` cells nor one. `text` must end in a line feed."""
    marks = np.empty(min(lines * width, len(text)) + 65, np.int32)
    starts = np.empty((2, lines), np.uint32)
    cells = Cells(np.frombuffer(text, np.uint8), marks, starts[0], starts[1], _RETURN in text)
    rows = _find(cells, separator, width)
    if rows < 0:
        return None
    return cells._replace(rows=cells.rows[:rows], lone=cells.lone[: lines - rows])


@kernel
def _find(cells: Cells, separator: int, width: int) -> int:
    data, marks, one = cells.data, cells.marks, unsigned(1)
    marks[0], count, whole = -1, one, len(data) // 64 * 64
    for first in range(0, whole, 64):
        bits = matching_bytes(data, first, separator) | matching_bytes(data, first, _FEED)
        while bits:
            marks[count] = first + lowest_bit(bits)
            count, bits = count + one, bits & (bits - one)
        if signed(count) + 64 > len(marks):
            return -1
    for p in range(whole, len(data)):
        marks[count] = p
        count += unsigned(data[p] == separator or data[p] == _FEED)
    # If the lines of this many cells take up every line feed, none of them hides another.
    m, rows, lone = unsigned(0), unsigned(0), unsigned(0)
    while m + one < count:
        if data[unsigned(marks[m + one])] == _FEED:
            cells.lone[lone] = m
            m, lone = m + one, lone + one
        elif m + unsigned(width) < count and data[unsigned(marks[m + unsigned(width)])] == _FEED:
            cells.rows[rows] = m
            m, rows = m + unsigned(width), rows + one
        else:
            return -1
    return signed(rows) if signed(rows + lone) == len(cells.rows) else -1


@inner
def _span(cells: Cells, row: int, column: int) -> tuple[int, int]:
    m = unsigned(cells.rows[row] + column)
    start, stop = cells.marks[m] + 1, signed(cells.marks[m + unsigned(1)])
    if cells.returns and stop > start and cells.data[unsigned(stop - 1)] == _RETURN:
        stop -= 1
    return start, stop


def whole_numbers(cells: Cells, column: int) -> np.ndarray | None:
    """A column as uint32, if that loses nothing: `007` is not 7."""
    numbers = np.empty(len(cells.rows), np.uint32)
    return numbers if _whole_numbers(cells, column, numbers) else None


@kernel
def _whole_numbers(cells: Cells, column: int, numbers: np.ndarray) -> bool:
    data = cells.data
    for row in range(len(numbers)):
        start, stop = _span(cells, row, column)
        size = stop - start
        if (size == 0) | (size > 10) | ((data[unsigned(start)] == _ZERO) & (size > 1)):
            return False
        if size <= 8 <= stop:  # One word, without a branch on the number of digits.
            unused = unsigned(64 - 8 * size)
            word = (word_at(data, stop - 8) ^ unsigned(_ZERO * _EACH_BYTE)) >> unused << unused
            if (word | word + unsigned(0x76 * _EACH_BYTE)) >> unsigned(7) & unsigned(_EACH_BYTE):
                return False
            word = (word * unsigned(10 << 8 | 1)) >> unsigned(8) & unsigned(0x00FF00FF00FF00FF)
            word = (word * unsigned(100 << 16 | 1)) >> unsigned(16) & unsigned(0x0000FFFF0000FFFF)
            numbers[row] = (word * unsigned(10_000 << 32 | 1)) >> unsigned(32)
            continue
        value = 0
        for p in range(unsigned(start), unsigned(stop)):
            if not _ZERO <= data[p] < _ZERO + 10:
                return False
            value = 10 * value + signed(data[p]) - _ZERO
        if value >= 2**32:
            return False
        numbers[row] = value
    return True


def decimals(cells: Cells, column: int, point: bool) -> np.ndarray | None:
    """A column of digits, with a decimal point if `point` allows one."""
    numbers = np.empty(len(cells.rows))
    return numbers if _decimals(cells, column, point, numbers) else None


@kernel
def _decimals(cells: Cells, column: int, point: bool, numbers: np.ndarray) -> bool:
    for row in range(len(numbers)):
        start, stop = _span(cells, row, column)
        if not 0 < stop - start <= 15:  # So that the division below is of exact numbers.
            return False
        value, scale = 0, 0
        for p in range(unsigned(start), unsigned(stop)):
            byte = signed(cells.data[p])
            if _ZERO <= byte < _ZERO + 10:
                value, scale = 10 * value + byte - _ZERO, 10 * scale
            elif point and byte == _POINT and scale == 0 and signed(p) > start:
                scale = 1
            else:
                return False
        numbers[row] = value / scale if scale else value
    return True


def texts(cells: Cells, column: int) -> tuple[np.ndarray, np.ndarray]:
    """A column as Arrow holds text: where each cell starts, and the bytes of all."""
    starts = np.zeros(len(cells.rows) + 1, np.int32)
    _measure(cells, column, starts)
    content = np.empty(starts[-1], np.uint8)
    _copy(cells, column, starts, content)
    return starts, content


@kernel
def _measure(cells: Cells, column: int, starts: np.ndarray) -> None:
    total = 0
    for row in range(len(cells.rows)):
        start, stop = _span(cells, row, column)
        total += stop - start
        starts[row + 1] = total


@kernel
def _copy(cells: Cells, column: int, starts: np.ndarray, content: np.ndarray) -> None:
    for row in range(len(cells.rows)):
        source, target = unsigned(_span(cells, row, column)[0]), unsigned(starts[row])
        for p in range(unsigned(starts[row + 1] - starts[row])):
            content[target + p] = cells.data[source + p]
