"""Samples of the items that a user has not rated."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel
from recsys_cli.kernels.random import draw
from recsys_cli.kernels.sparse import Csr


def sample_unrated(
    users: NDArray[np.int64], rated: Csr, weights: NDArray[np.int64], size: int, seed: int
) -> NDArray[np.int32]:
    """Users x size: items drawn one by one without replacement, in proportion to `weights`.

    A row ends in -1 if fewer unrated items have a weight. It depends on no other user.
    """
    samples, totals = np.full((len(users), size), -1, np.int32), np.cumsum(weights)
    uniform = bool((weights == 1).all())
    taken, own_totals = np.full(len(weights), -1), np.empty_like(totals)
    _sample(users, rated, weights, totals, uniform, seed, taken, own_totals, samples)
    return samples


@kernel
def _sample(
    users: NDArray[np.int64],
    rated: Csr,
    weights: NDArray[np.int64],
    common_totals: NDArray[np.int64],
    uniform: bool,
    seed: int,
    taken: NDArray[np.int64],
    own_totals: NDArray[np.int64],
    samples: NDArray[np.int32],
) -> None:
    """Draws of a taken item are rejected. After many, the taken items' weights are left out."""
    for row, user in enumerate(users):
        for p in range(rated.indptr[user], rated.indptr[user + 1]):
            taken[rated.indices[p]] = user
        totals, direct, position = common_totals, uniform, user << 32
        size = rejected = 0
        while size < samples.shape[1] and totals[-1] > 0:
            item = ticket = draw(seed, position, totals[-1])
            position += 1
            if not direct:
                item, span = 0, len(totals)
                while span > 1:  # Bisect for the first running total above the ticket.
                    half = span // 2
                    item = item + half if totals[item + half - 1] <= ticket else item
                    span -= half
            if taken[item] != user:
                taken[item], samples[row, size] = user, item
                size += 1
            elif (rejected := rejected + 1) > len(weights) // 8:
                total = 0
                for other in range(len(weights)):
                    total += 0 if taken[other] == user else weights[other]
                    own_totals[other] = total
                totals, direct, rejected = own_totals, False, 0
