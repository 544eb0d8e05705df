"""RM2 in a large cluster, whose members share one set of sums.

For a candidate i, which u has not rated, and a profile item j,

    sum over v other than u of p(i|v) p(j|v) = S(i,j) + c(i) others(u,j)
    S(i,j) = sum_v a(v,i) p(j|v)        others(u,j) = sum over v other than u of b(v) p(j|v)

S is the same for every member, and `others` is summed from both ends, so nothing is subtracted.
Items come in tiles, the likeliest first. The largest S and c of a tile bound all its scores, and
most users skip most tiles.
"""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, kernel, unsigned
from recsys_cli.kernels.ranking import Candidates, Lists, empty_lists, round_score
from recsys_cli.kernels.relevance.circle import Language, times
from recsys_cli.kernels.sparse import Csr, row_sums, take_rows, transpose
from recsys_cli.kernels.vectors import larger

TILE = 32


class _Pool(NamedTuple):
    a: Csr
    """Members x items."""
    by_item: Csr
    others: Csr
    b: np.ndarray
    c: np.ndarray


def rank_pooled(
    users: np.ndarray,
    members: np.ndarray,
    weights: Csr,
    language: Language,
    candidates: Candidates,
    n: int,
) -> Lists:
    """`users` are some of the `members`, which ascend."""
    rows, b, c = take_rows(weights, members), language.b[members], language.c
    scales = np.repeat(language.scale[members], rows.lengths)
    a = rows.with_data(scales * np.maximum(rows.data - np.float64(language.discount), 0))
    pool = _Pool(a, transpose(a), a.with_data(np.zeros(len(a.data))), b, c)
    _sum_others(pool, np.zeros((2, len(c))))
    likeliest = np.argsort(-(row_sums(pool.by_item) + b.sum() * c), kind="stable")
    likeliest = likeliest[candidates.common[likeliest] | candidates.added]
    lists, places = empty_lists(len(users), n), np.searchsorted(members, users)
    sums, hopeful = np.empty((TILE + 1, len(c))), np.empty(len(users), np.int64)
    for first in range(0, len(likeliest), TILE):
        tile = likeliest[first : first + TILE]
        _rank_tile(users, places, tile, pool, candidates, sums, hopeful, lists)
    return lists


@kernel
def _sum_others(pool: _Pool, running: np.ndarray) -> None:
    a, b = pool.a, pool.b
    for backwards in range(2):
        sums, squares = running[backwards], 0.0
        for step in range(len(b)):
            v = len(b) - 1 - step if backwards else step
            for p in range(unsigned(a.indptr[v]), unsigned(a.indptr[v + 1])):
                pool.others.data[p] += sums[a.indices[p]] + squares * pool.c[a.indices[p]]
                sums[a.indices[p]] += b[v] * a.data[p]
            squares += b[v] ** 2


@kernel
def _rank_tile(
    users: np.ndarray,
    places: np.ndarray,
    tile: np.ndarray,
    pool: _Pool,
    candidates: Candidates,
    sums: np.ndarray,
    hopeful: np.ndarray,
    lists: Lists,
) -> None:
    peaks, largest_c, count = sums[-1], 0.0, 0
    for j in range(len(peaks)):
        peaks[j] = 0
    for t in range(len(tile)):
        _fill(tile[t], pool, sums[t], peaks)
        largest_c = max(largest_c, pool.c[tile[t]])
    for u in range(len(users)):
        bound, hopeful[count] = _score(places[u], peaks, largest_c, pool.others), u
        count += bound > -np.inf and bound + 1e-9 * abs(bound) >= lists.scores[u, -1]
    for t in range(len(tile)):
        for u in hopeful[:count]:
            if _is_exception(candidates, users[u], tile[t]) == candidates.added:
                score = _score(places[u], sums[t], pool.c[tile[t]], pool.others)
                _insert(tile[t], round_score(score), lists.items[u], lists.scores[u])


@inner
def _fill(item: int, pool: _Pool, row: np.ndarray, peaks: np.ndarray) -> None:
    """Write S(item, j) for every j."""
    a, raters, background = pool.a, pool.by_item, 0.0
    for e in range(raters.indptr[item], raters.indptr[item + 1]):
        background += raters.data[e] * pool.b[raters.indices[e]]
    for j in range(len(row)):
        row[j] = background * pool.c[j]
    for e in range(raters.indptr[item], raters.indptr[item + 1]):
        v, weight = raters.indices[e], raters.data[e]
        for p in range(unsigned(a.indptr[v]), unsigned(a.indptr[v + 1])):
            row[a.indices[p]] += weight * a.data[p]
    for j in range(len(row)):
        peaks[j] = larger(peaks[j], row[j])


@inner
def _score(member: int, row: np.ndarray, c: float, others: Csr) -> float:
    product, logarithm = 1.0, 0.0
    for p in range(unsigned(others.indptr[member]), unsigned(others.indptr[member + 1])):
        term = row[others.indices[p]] + c * others.data[p]
        product, logarithm = times(product, logarithm, term)
    return logarithm + np.log(product)


@inner
def _is_exception(candidates: Candidates, user: int, item: int) -> bool:
    found = candidates.exceptions[candidates.indptr[user] : candidates.indptr[user + 1]]
    place = np.searchsorted(found, item)
    return bool(place < len(found) and found[place] == item)


@inner
def _insert(item: int, score: float, items: np.ndarray, scores: np.ndarray) -> None:
    rank = len(items)
    while rank and (
        score > scores[rank - 1] or (score == scores[rank - 1] and item < items[rank - 1])
    ):
        rank -= 1
        if rank + 1 < len(items):
            items[rank + 1], scores[rank + 1] = items[rank], scores[rank]
    if rank < len(items):
        items[rank], scores[rank] = item, score
