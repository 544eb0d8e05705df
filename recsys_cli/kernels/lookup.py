"""Looking the items of ranked lists up in a sparse matrix."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel, unsigned
from recsys_cli.kernels.sparse import Csr


def find_entries(
    lists: NDArray[np.int32], users: NDArray[np.int64], rows: Csr
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The flat places in `lists` whose item has a value above 0 in its user's row; those values."""
    size = min(lists.size, len(rows.indices)) + 1
    places, values = np.empty(size, np.int64), np.empty(size)
    found = _find_entries(lists, users, rows, np.zeros(rows.width + 1), places, values)
    return places[:found], values[:found]


@kernel
def _find_entries(
    lists: NDArray[np.int32],
    users: NDArray[np.int64],
    rows: Csr,
    by_item: NDArray[np.float64],
    places: NDArray[np.int64],
    values: NDArray[np.float64],
) -> int:
    found = 0
    for u in range(len(users)):
        start, stop = unsigned(rows.indptr[users[u]]), unsigned(rows.indptr[users[u] + 1])
        for p in range(start, stop):
            by_item[rows.indices[p]] = rows.data[p]
        for rank in range(lists.shape[1]):
            value = by_item[lists[u, rank]]  # NO_ITEM reads the extra last slot.
            places[found], values[found] = u * lists.shape[1] + rank, value
            found += value > 0
        for p in range(start, stop):
            by_item[rows.indices[p]] = 0
    return found
