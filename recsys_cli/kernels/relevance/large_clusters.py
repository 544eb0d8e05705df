"""RM1 and RM2 under one amount of smoothing, for many users of one cluster, who share the work."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, unsigned
from recsys_cli.kernels.products import multiply_rows
from recsys_cli.kernels.ranking import Lists, empty_lists, enter, leave, rank_rows
from recsys_cli.kernels.relevance import Neighbors, Request, SmoothedModels
from recsys_cli.kernels.relevance.each_user import rank_each
from recsys_cli.kernels.relevance.rm1 import LOG_NEGLIGIBLE, RELIABLE
from recsys_cli.kernels.relevance.scores import NEAR, insert, just_below, rank_of, times
from recsys_cli.kernels.selection import round_score
from recsys_cli.kernels.sparse import Csr, row_sums, take_rows, transpose
from recsys_cli.kernels.vectors import larger

USERS_AT_ONCE, ITEMS_AT_ONCE = 64, 32


def rank_rm1(who: Neighbors, models: SmoothedModels, request: Request) -> Lists:
    """Two matrix products give the scores. Users with near ties are then ranked one by one.

    ln L(v) = m ln b(v) + sum_j ln c(j) + sum_j ln(1 + a(v,j) / (b(v) c(j))) is linear in the
    profile, and the mixture is linear in L.
    """
    members, n = who.members[who.firsts[0] : who.lasts[0]], request.n
    (a, b), c = models.parts(members), models.c
    if b.min() < np.sqrt(RELIABLE):
        return rank_each(who, models, False, request).take(0)
    ratios = a.with_data(np.log1p(a.data / (np.repeat(b, a.lengths) * c[a.indices])))
    by_item, log_b, parts = transpose(a), np.log(b), []
    for users in np.array_split(who.users, -(-len(who.users) // USERS_AT_ONCE)):
        rows = take_rows(request.profiles, users)
        logs = np.outer(log_b, rows.lengths)
        multiply_rows(ratios, 0, np.sign(rows.dense_columns()), logs)
        if request.known:
            logs[np.searchsorted(members, users), range(len(users))] = -np.inf
        logs -= (top := logs.max(axis=0))
        weights = np.exp(np.maximum(logs, LOG_NEGLIGIBLE, out=logs), out=logs)
        mixtures = np.outer(c, b @ weights)
        multiply_rows(by_item, 0, weights, mixtures)
        with np.errstate(divide="ignore"):
            scores = np.log(mixtures.T, order="C")
        items, scores = rank_rows(scores, users, request.candidates, n + 1)
        constants = top + row_sums(rows.with_data(np.log(c[rows.indices])))
        parts.append((items, scores + constants[:, None]))
    items, scores = map(np.concatenate, zip(*parts))
    lists = Lists(items[:, :n], scores[:, :n])
    near = scores[:, 1:] > lists.scores - NEAR * (1 + abs(lists.scores))
    if len(tied := np.flatnonzero(near.any(axis=1))):
        exact = rank_each(who.take(tied), models, False, request)
        lists.items[tied], lists.scores[tied] = exact.take(0)
    return lists


class _Cluster(NamedTuple):
    a: Csr
    by_item: Csr
    c: NDArray[np.float64]
    rated: NDArray[np.float64]
    """sum_v b(v) a(v,i) for each item."""
    others: Csr
    sums: NDArray[np.float64]
    """A row of S for each item of a tile, and then their maxima."""
    eligible: NDArray[np.bool_]


def rank_rm2(who: Neighbors, models: SmoothedModels, request: Request) -> Lists:
    """All users share the sums S. For a candidate i, which u has not rated, and a profile item j,

        sum over v other than u of p(i|v) p(j|v) = S(i,j) + c(i) others(u,j)
        S(i,j) = sum_v a(v,i) p(j|v)        others(u,j) = sum over v other than u of b(v) p(j|v)

    Items come in tiles, the likeliest first. The largest S and c of a tile bound all its scores,
    and most users skip most tiles.
    """
    (a, b), c = models.parts(who.members[who.firsts[0] : who.lasts[0]]), models.c
    by_item, rows = transpose(a), take_rows(request.profiles, who.users)
    common = request.candidates.common
    rated, (own_a, own_b) = row_sums(by_item, by_column=b), np.zeros((2, 1))
    if request.known:
        own, own_b = models.parts(who.users)
        own_a, own_b = own.data, np.repeat(own_b, own.lengths)
    # The two parts are subtracted apart, so that the first is exactly 0 if only u rated j.
    others = (rated[rows.indices] - own_b * own_a) + (b @ b - own_b**2) * c[rows.indices]
    sums, lists = np.empty((ITEMS_AT_ONCE + 1, len(c))), empty_lists(len(who.users), request.n)
    cluster = _Cluster(a, by_item, c, rated, rows.with_data(others), sums, common.copy())
    likeliest = np.argsort(-(row_sums(by_item) + b.sum() * c), kind="stable")
    likeliest = likeliest[common[likeliest] | request.candidates.added]
    for first in range(0, len(likeliest), ITEMS_AT_ONCE):
        _rank_tile(likeliest[first : first + ITEMS_AT_ONCE], who, cluster, request, lists)
    return lists


@kernel
def _rank_tile(
    tile: NDArray[np.int64], who: Neighbors, cluster: _Cluster, request: Request, lists: Lists
) -> None:
    a, by_item, c, rated, others, sums, eligible = cluster
    peaks, largest_c = sums[-1], 0.0
    for j in range(len(c)):
        peaks[j] = 0
    for t, item in enumerate(tile):
        row, background, largest_c = sums[t], rated[item], max(largest_c, c[item])
        for j in range(len(c)):
            row[j] = background * c[j]
        for entry in range(by_item.indptr[item], by_item.indptr[item + 1]):
            v, weight = by_item.indices[entry], by_item.data[entry]
            for p in range(unsigned(a.indptr[v]), unsigned(a.indptr[v + 1])):
                row[a.indices[p]] += weight * a.data[p]
        for j in range(len(c)):
            peaks[j] = larger(peaks[j], row[j])
    for u, user in enumerate(who.users):
        items, scores = lists.items[u], lists.scores[u]
        if _score(u, peaks, largest_c, others) > just_below(scores[-1]):
            enter(request.candidates, user, eligible)
            for t, item in enumerate(tile):
                if eligible[item]:
                    score = round_score(_score(u, sums[t], c[item], others))
                    insert(item, score, rank_of(item, score, items, scores), items, scores)
            leave(request.candidates, user, eligible)


@inner
def _score(u: int, sums: NDArray[np.float64], c: float, others: Csr) -> float:
    product, logarithm = 1.0, 0.0
    for p in range(unsigned(others.indptr[u]), unsigned(others.indptr[u + 1])):
        product, logarithm = times(product, logarithm, sums[others.indices[p]] + c * others.data[p])
    return logarithm + np.log(product)
