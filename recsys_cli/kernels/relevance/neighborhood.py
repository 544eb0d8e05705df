"""One user's neighbours, as the kernels of RM1 and RM2 read them. v is a place in their list."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, unsigned
from recsys_cli.kernels.sparse import Csr


class ByItem(NamedTuple):
    """The neighbours' ratings. Those of item i are the entries `starts[i]:ends[i]`."""

    items: NDArray[np.uint32]
    """The distinct items that they rated."""
    starts: NDArray[np.uint32]
    ends: NDArray[np.uint32]
    raters: NDArray[np.uint32]
    ratings: NDArray[np.floating]


class Neighborhood(NamedTuple):
    """The neighbours under one amount of smoothing. The arrays after `c` have an entry for each."""

    by_item: ByItem
    discount: float
    c: NDArray[np.float64]
    scale: NDArray[np.float64]
    b: NDArray[np.float64]
    weights: NDArray[np.float64]
    log_likelihoods: NDArray[np.float64]


@inner
def load(members: NDArray[np.uint32], r: Csr, by_item: ByItem, previous: int) -> int:
    """Replace the ratings of the `previous` items by these members', and count their items."""
    items, starts, ends, raters, ratings = by_item
    for item in items[:previous]:
        starts[item] = ends[item] = 0
    count = total = unsigned(0)
    for user in members:
        for item in r.indices[r.indptr[user] : r.indptr[user + 1]]:
            before, items[count] = ends[item], item
            ends[item] = before + 1
            count += unsigned(before == 0)  # A branch here could not be predicted.
    for item in items[:count]:
        starts[item], ends[item], total = total, total, total + ends[item]
    for v, user in enumerate(members):
        for p in range(unsigned(r.indptr[user]), unsigned(r.indptr[user + 1])):
            place = ends[r.indices[p]]
            ends[r.indices[p]], raters[place], ratings[place] = place + 1, v, r.data[p]
    return int(count)


@inner
def entries_of(item: int, around: Neighborhood) -> range:
    return range(unsigned(around.by_item.starts[item]), unsigned(around.by_item.ends[item]))


@inner
def rating_at(entry: int, around: Neighborhood) -> tuple[int, float]:
    """The neighbour v of an entry, and its a(v,i)."""
    v = around.by_item.raters[entry]
    return v, around.scale[v] * max(around.by_item.ratings[entry] - around.discount, 0.0)
