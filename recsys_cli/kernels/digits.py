"""Lines of plainly written numbers, the layout of all the largest rating files."""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import kernel, signed, unsigned

OTHER, USER, ITEM, RATING = range(4)
_FEED, _RETURN, _QUOTE, _POINT, _ZERO, _COLON = b'\n\r".0:'


class Numbers(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray
    gaps: np.ndarray
    """For each `item:` line, the number of rows before it."""


def parse_digits(
    text: bytes, lines: int, separator: bytes, roles: np.ndarray, item: int
) -> Numbers | None:
    """None unless every line is a plain row. `text` must end in a line feed.

    If no field is the item, lines such as `17:` name it, and `item` holds before the first of them.
    """
    parsed = Numbers(
        np.empty(lines, np.uint32),
        np.empty(lines, np.uint32),
        np.empty(lines),
        np.empty(lines, np.int64),
    )
    data, blocks = np.frombuffer(text, np.uint8), ITEM not in roles
    rows = _parse(data, separator[0], len(separator) == 2, roles, blocks, item, parsed)
    if rows < 0:
        return None
    users, items, ratings, gaps = parsed
    return Numbers(users[:rows], items[:rows], ratings[:rows], gaps[: lines - rows].copy())


@kernel
def _parse(
    data: np.ndarray,
    separator: int,
    doubled: bool,
    roles: np.ndarray,
    blocks: bool,
    item: int,
    out: Numbers,
) -> int:
    p, one, rows, gaps = unsigned(0), unsigned(1), 0, 0
    while p < unsigned(len(data)):
        opens = False
        for field in range(len(roles)):
            start, value, scale = p, 0, 1.0
            if roles[field] == OTHER:
                while data[p] != separator and data[p] > _QUOTE:
                    p += one
            else:
                while _ZERO <= data[p] < _COLON:
                    value, p = 10 * value + signed(data[p]) - _ZERO, p + one
            if roles[field] == RATING:
                if data[p] == _POINT and p > start:
                    p += one
                    while _ZERO <= data[p] < _COLON:
                        value, scale, p = 10 * value + signed(data[p]) - _ZERO, 10 * scale, p + one
                if signed(p - start) > 15:
                    return -1
                out.ratings[rows] = value / scale
            elif roles[field] != OTHER:
                if signed(p - start) > 9 or (data[start] == _ZERO and p > start + one):
                    return -1
                opens = blocks and field == 0 and data[p] == _COLON
                if opens or roles[field] == ITEM:
                    item = value
                else:
                    out.users[rows] = value
            if p == start:
                return -1
            if opens:
                p += one
                break
            if field < len(roles) - 1:
                if data[p] != separator or (doubled and data[p + one] != separator):
                    return -1
                p += one + unsigned(doubled)
        p += unsigned(data[p] == _RETURN)
        if data[p] != _FEED or item < 0:
            return -1
        p += one
        out.items[rows], out.gaps[gaps] = item, rows
        rows, gaps = rows + (not opens), gaps + opens
    return rows
