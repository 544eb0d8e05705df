"""Samples of the items that a user has not rated."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed
from recsys_cli.kernels.random import draw
from recsys_cli.kernels.sparse import Csr


class GuideTable(NamedTuple):
    """Finds the item of a ticket below the total weight in a step or two (Chen and Asau 1974)."""

    totals: NDArray[np.int64]
    """The running total of the items' weights."""
    guide: NDArray[np.int64]
    """For each of as many equal ranges of tickets as there are items, its first item."""


def sample_unrated(
    users: NDArray[np.int64], seen: Csr, test: Csr, weights: NDArray[np.int64], size: int, seed: int
) -> NDArray[np.int32]:
    """Users x size: items drawn one by one without replacement, in proportion to `weights`.

    A user's items in `seen` and `test` are never drawn, and a row ends in -1 if too few others
    have a weight. It depends on no other user.
    """
    samples, taken = np.full((len(users), size), -1, np.int32), np.full(len(weights), -1)
    common, own = (GuideTable(*np.empty((2, len(weights)), np.int64)) for _ in range(2))
    _sample(users, seen, test, weights, seed, taken, common, own, samples)
    return samples


@inner
def _tabulate(
    weights: NDArray[np.int64], taken: NDArray[np.int64], user: int, table: GuideTable
) -> int:
    """Fill the table for the items that the user has not taken. Returns log2 of a range's size."""
    total = shift = 0
    for item in range(len(weights)):
        total += 0 if taken[item] == user else weights[item]
        table.totals[item] = total
    while len(weights) << shift < total:
        shift += 1
    item = 0
    for place in range((total - 1 >> shift) + 1):
        while table.totals[item] <= place << shift:
            item += 1
        table.guide[place] = item
    return shift


@kernel
def _sample(
    users: NDArray[np.int64],
    seen: Csr,
    test: Csr,
    weights: NDArray[np.int64],
    seed: int,
    taken: NDArray[np.int64],
    common: GuideTable,
    own: GuideTable,
    samples: NDArray[np.int32],
) -> None:
    """Draws of a taken item are rejected. After many, the user gets a table without those items."""
    common_shift = _tabulate(weights, taken, signed(-2), common)
    for row, user in enumerate(users):
        for p in range(seen.indptr[user], seen.indptr[user + 1]):
            taken[seen.indices[p]] = user
        for p in range(test.indptr[user], test.indptr[user + 1]):
            taken[test.indices[p]] = user
        table, shift, position = common, common_shift, user << 32
        size = rejected = 0
        while size < samples.shape[1] and table.totals[-1] > 0:
            ticket = draw(seed, position, table.totals[-1])
            item, position = table.guide[ticket >> shift], position + 1
            while table.totals[item] <= ticket:
                item += 1
            if taken[item] != user:
                taken[item], samples[row, size] = user, item
                size += 1
            elif (rejected := rejected + 1) > len(weights) // 8:
                table, shift, rejected = own, _tabulate(weights, taken, user, own), 0
