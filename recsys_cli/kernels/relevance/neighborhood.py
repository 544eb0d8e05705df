"""The neighbours' ratings and smoothed models, as the kernels of RM1 and RM2 read them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, unsigned
from recsys_cli.kernels.sparse import Csr

NEAR = 1e-11
"""Numbers whose relative difference is below this may differ by rounding alone."""


class SmoothedModels(NamedTuple):
    """p(i|v) = a(v,i) + b(v) c(i), where a(v,i) = scale(v) max(r(v,i) - discount, 0).

    The first three fields have a row for each amount of smoothing.
    """

    scale: NDArray[np.float64]
    discount: NDArray[np.float64]
    b: NDArray[np.float64]
    c: NDArray[np.float64]
    order: NDArray[np.uint32]
    """The items by descending c."""

    def only(self, amount: int) -> "SmoothedModels":
        row = slice(amount, amount + 1)
        return self._replace(scale=self.scale[row], discount=self.discount[row], b=self.b[row])

    def a(self, ratings: Csr, raters: NDArray[np.integer]) -> Csr:
        """a(v,i) under the first amount. `raters` has the user v of each of the `ratings`."""
        discounted = np.maximum(ratings.data - self.discount[0], 0)
        return ratings.with_data(self.scale[0, raters] * discounted)


class Neighborhood(NamedTuple):
    """The ratings of some neighbours, by item. A neighbour is a place in their list."""

    items: NDArray[np.uint32]
    """The distinct items that they rated."""
    starts: NDArray[np.uint32]
    ends: NDArray[np.uint32]
    """The entries of item i are `starts[i]:ends[i]`. Both are 0 if no neighbour rated it."""
    raters: NDArray[np.uint32]
    ratings: NDArray[np.floating]
    scale: NDArray[np.float64]
    b: NDArray[np.float64]
    """By neighbour, under the amount of smoothing at hand."""


def neighborhood_for(neighbors: int, ratings: int, weights: Csr) -> Neighborhood:
    items = weights.width
    starts, ends = np.zeros((2, items), np.uint32)
    raters, values = np.empty(ratings, np.uint32), np.empty(ratings, weights.data.dtype)
    distinct, (scale, b) = np.empty(items + 1, np.uint32), np.empty((2, neighbors))
    return Neighborhood(distinct, starts, ends, raters, values, scale, b)


@inner
def load(neighbors: NDArray[np.uint32], weights: Csr, around: Neighborhood, previous: int) -> int:
    """Replace the ratings of the `previous` items by these neighbours', and count their items."""
    starts, ends, one = around.starts, around.ends, unsigned(1)
    for item in around.items[:previous]:
        starts[item] = ends[item] = 0
    count = total = unsigned(0)
    for user in neighbors:
        for p in range(unsigned(weights.indptr[user]), unsigned(weights.indptr[user + 1])):
            item = weights.indices[p]
            before, around.items[count] = ends[item], item
            ends[item] = before + one
            count += unsigned(before == 0)  # A branch here could not be predicted.
    for item in around.items[:count]:
        starts[item], ends[item], total = total, total, total + ends[item]
    for v, user in enumerate(neighbors):
        for p in range(unsigned(weights.indptr[user]), unsigned(weights.indptr[user + 1])):
            place = ends[weights.indices[p]]
            ends[weights.indices[p]] = place + one
            around.raters[place], around.ratings[place] = v, weights.data[p]
    return int(count)


@inner
def rated_part(entry: int, discount: float, around: Neighborhood) -> float:
    """a(v,i) of one entry."""
    return around.scale[around.raters[entry]] * max(around.ratings[entry] - discount, 0.0)


@inner
def times(product: float, logarithm: float, factor: float) -> tuple[float, float]:
    """Multiply `product * exp(logarithm)` by `factor`, taking logarithms only near underflow."""
    result = product * factor
    if 1e-200 < result < 1e200:
        return result, logarithm
    return 1.0, logarithm + np.log(product) + np.log(factor)


@inner
def slack(score: float) -> float:
    """How far rounding may have moved a score, which is a logarithm of either sign."""
    return NEAR * (1 + abs(score))


@inner
def is_ahead(item: int, score: float, rival: int, rival_score: float) -> bool:
    """No item is ahead with the score -inf, because an empty place in a list holds the item -1."""
    return score > rival_score or (score == rival_score and item < rival)


@inner
def insert(
    item: int, score: float, rank: int, items: NDArray[np.int32], scores: NDArray[np.float64]
) -> None:
    """Put an item in a list, unless its rank is past the end."""
    for place in range(rank, len(items)):
        items[place], scores[place], item, score = item, score, items[place], scores[place]
