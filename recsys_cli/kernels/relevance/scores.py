"""Long products as logarithms, and lists of such scores."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner

NEAR = 1e-11
"""Numbers whose relative difference is below this may differ by rounding alone."""


@inner
def times(product: float, logarithm: float, factor: float) -> tuple[float, float]:
    """Multiply `product * exp(logarithm)` by `factor`, taking logarithms only near underflow."""
    result = product * factor
    if 1e-200 < result < 1e200:
        return result, logarithm
    return 1.0, logarithm + np.log(product) + np.log(factor)


@inner
def just_below(score: float) -> float:
    """The lowest score that rounding alone may set apart from this one."""
    return score - NEAR * (1 + abs(score))


@inner
def rank_of(item: int, score: float, items: NDArray[np.int32], scores: NDArray[np.float64]) -> int:
    """Where an item belongs in a list. The score -inf comes last, as empty places hold item -1."""
    rank = len(items)
    while rank and (score, items[rank - 1]) > (scores[rank - 1], item):
        rank -= 1
    return rank


@inner
def insert(
    item: int, score: float, rank: int, items: NDArray[np.int32], scores: NDArray[np.float64]
) -> None:
    for place in range(rank, len(items)):
        items[place], scores[place], item, score = item, score, items[place], scores[place]
