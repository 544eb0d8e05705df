"""The k-core of the ratings, in time that follows their number however long the cascade."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel
from recsys_cli.kernels.sparse import Csr, transpose


def core_of(
    ratings: Csr, min_user_ratings: int, min_item_ratings: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Masks of the users and of the items that stay."""
    by_item = transpose(ratings)
    # Users and then items, each with the number of ratings that it can lose.
    spare = np.concatenate([ratings.lengths - min_user_ratings, by_item.lengths - min_item_ratings])
    _peel(ratings, by_item, spare, np.empty(len(spare), np.int64))
    users, items = np.split(spare >= 0, [ratings.height])
    return users, items


@kernel
def _peel(by_user: Csr, by_item: Csr, spare: NDArray[np.int64], leaving: NDArray[np.int64]) -> None:
    users, size = by_item.width, 0
    for node in range(len(spare)):
        if spare[node] < 0:
            leaving[size] = node
            size += 1
    while size:
        size -= 1
        node = leaving[size]
        rows, row, offset = (by_user, node, users) if node < users else (by_item, node - users, 0)
        for p in range(rows.indptr[row], rows.indptr[row + 1]):
            other = offset + rows.indices[p]
            spare[other] -= 1
            if spare[other] == -1:
                leaving[size] = other
                size += 1
