"""Neighbour lists, laid out for voting."""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr, indptr_of, transpose

SOLID_GAIN = 4
"""About this many dense additions take the time of one sparse one."""


class Votes(NamedTuple):
    """Rows over the items that are being scored."""

    rows: Csr
    solid: np.ndarray
    """Each row starts with this many columns in a row: 0, 1, 2 and so on. Empty if none do."""
    items: np.ndarray
    """The item of each column."""
    places: np.ndarray
    """The column of each item, or -1."""


def votes_for_all(rows: Csr) -> Votes:
    items = np.arange(rows.width, dtype=np.int32)
    return Votes(rows, np.empty(0, np.int64), items, items)


def votes_for(rows: Csr, items: np.ndarray, total: int) -> Votes:
    """With `items` by descending popularity, rows are fullest at the front. There they are padded
    with zeros, so that they can be added as vectors."""
    solid, lengths = np.zeros(rows.height, np.int64), rows.lengths
    _find_solid(rows, solid, lengths)
    starts = indptr_of(lengths)
    padded = Csr(starts, np.empty(starts[-1], np.uint32), np.zeros(starts[-1]), rows.width)
    _pad(rows, solid, padded)
    places = np.full(total, -1, np.int32)
    places[items] = np.arange(len(items))
    return Votes(padded, solid, items.astype(np.int32), places)


@kernel
def _find_solid(rows: Csr, solid: np.ndarray, lengths: np.ndarray) -> None:
    for row in range(len(solid)):
        columns, best, count = rows.indices[rows.indptr[row] : rows.indptr[row + 1]], 16, 0
        for p in range(len(columns)):
            if SOLID_GAIN * p - columns[p] > best:
                best, count = SOLID_GAIN * p - columns[p], p + 1
        solid[row] = columns[count - 1] + 1 if count else 0
        lengths[row] += solid[row] - count


@kernel
def _pad(rows: Csr, solid: np.ndarray, padded: Csr) -> None:
    for row in range(len(solid)):
        start, shift = padded.indptr[row], padded.indptr[row + 1] - rows.indptr[row + 1]
        for column in range(solid[row]):
            padded.indices[unsigned(start + column)] = column
        for p in range(rows.indptr[row], rows.indptr[row + 1]):
            column = rows.indices[unsigned(p)]
            place = unsigned(start + column if column < solid[row] else p + shift)
            padded.indices[place], padded.data[place] = column, rows.data[unsigned(p)]


def in_stages(neighbors: Csr, cuts: np.ndarray, reverse: bool) -> Csr:
    """Lists that are best first, as rows `owner * stages + stage`.

    With `reverse`, the neighbour is the owner, and the row lists those who chose it.
    """
    stages, lengths = len(cuts), neighbors.lengths
    ends = neighbors.indptr[:-1, None] + np.minimum(lengths[:, None], cuts)
    staged = neighbors._replace(indptr=np.concatenate([[0], ends.ravel()]))
    if not reverse:
        return staged
    if stages > 1:
        stage = np.repeat(np.tile(np.arange(stages, dtype=np.uint32), len(lengths)), staged.lengths)
        stage += neighbors.indices * np.uint32(stages)
        neighbors = neighbors._replace(indices=stage, width=neighbors.width * stages)
    return transpose(neighbors)
