"""RM1 and RM2 for many members of one cluster, who share most of the work.

Each function takes one amount of smoothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.factors import multiply_rows
from recsys_cli.kernels.jit import inner, kernel, unsigned
from recsys_cli.kernels.ranking import (
    NO_ITEM,
    Candidates,
    Lists,
    empty_lists,
    enter,
    leave,
    rank_rows,
)
from recsys_cli.kernels.relevance.each_user import Request
from recsys_cli.kernels.relevance.neighborhood import (
    NEAR,
    SmoothedModels,
    insert,
    is_ahead,
    slack,
    times,
)
from recsys_cli.kernels.relevance.rm1 import LOG_NEGLIGIBLE, RELIABLE
from recsys_cli.kernels.selection import round_score
from recsys_cli.kernels.sparse import Csr, row_sums, take_rows, transpose
from recsys_cli.kernels.vectors import larger

USERS_AT_ONCE = 64
ITEMS_AT_ONCE = 32


class Cluster(NamedTuple):
    members: NDArray[np.uint32]
    """Training rows, ascending."""
    by_member: Csr
    by_item: Csr

    @classmethod
    def of(cls, members: NDArray[np.uint32], weights: Csr) -> "Cluster":
        rows = take_rows(weights, members)
        return cls(members, rows, transpose(rows))

    def parts(self, models: SmoothedModels) -> tuple[Csr, Csr, NDArray[np.float64]]:
        """a(v,i) by member, a(v,i) by item, and b(v)."""
        by_member = models.a(self.by_member, np.repeat(self.members, self.by_member.lengths))
        by_item = models.a(self.by_item, self.members[self.by_item.indices])
        return by_member, by_item, models.b[0, self.members]


def rank_rm1(
    users: NDArray[np.int64],
    cluster: Cluster,
    models: SmoothedModels,
    request: Request,
) -> tuple[Lists, NDArray[np.bool_]]:
    """Lists from two matrix products, and the users for whom floating point cannot settle them.

    ln L(v) = m ln b(v) + sum_j ln c(j) + sum_j ln(1 + a(v,j) / (b(v) c(j))) is linear in the
    profile, and the mixture is linear in L.
    """
    (a, by_item, b), c = cluster.parts(models), models.c
    lists = empty_lists(len(users), request.n + 1)
    if b.min() < np.sqrt(RELIABLE):
        return Lists(*(part[:, :-1] for part in lists)), np.ones(len(users), bool)
    ratios = a.with_data(np.log1p(a.data / (np.repeat(b, a.lengths) * c[a.indices])))
    log_b, log_c = np.log(b), np.log(c, where=c > 0, out=np.zeros_like(c))
    for first in range(0, len(users), USERS_AT_ONCE):
        batch = slice(first, first + USERS_AT_ONCE)
        rows = take_rows(request.profiles, users[batch])
        profiles, columns = np.zeros((len(c), rows.height)), rows.row_indices()
        profiles[rows.indices, columns] = 1
        logs = np.outer(log_b, rows.lengths)
        multiply_rows(ratios, 0, profiles, logs)
        if request.known:
            logs[np.searchsorted(cluster.members, users[batch]), range(rows.height)] = -np.inf
        logs -= (top := logs.max(axis=0))
        weights = np.exp(np.maximum(logs, LOG_NEGLIGIBLE, out=logs), out=logs)
        mixtures = np.outer(c, b @ weights)
        multiply_rows(by_item, 0, weights, mixtures)
        best = rank_rows(mixtures.T.copy(), users[batch], request.candidates, request.n + 1)
        constants = top + np.bincount(columns, log_c[rows.indices])
        lists.items[batch] = np.where(best.scores > 0, best.items, NO_ITEM)
        np.log(best.scores, where=best.scores > 0, out=lists.scores[batch])
        lists.scores[batch] += constants[:, None]
    above, below = lists.scores[:, :-1], lists.scores[:, 1:]
    near = below > above - NEAR * (1 + np.abs(above))
    return Lists(*(part[:, :-1] for part in lists)), near.any(axis=1)


def rank_rm2(
    users: NDArray[np.int64],
    cluster: Cluster,
    models: SmoothedModels,
    request: Request,
) -> Lists:
    """Lists from sums that all members share.

    For a candidate i, which u has not rated, and a profile item j,

        sum over v other than u of p(i|v) p(j|v) = S(i,j) + c(i) others(u,j)
        S(i,j) = sum_v a(v,i) p(j|v)        others(u,j) = sum over v other than u of b(v) p(j|v)

    Items come in tiles, the likeliest first. The largest S and c of a tile bound all its scores,
    and most users skip most tiles.
    """
    (a, by_item, b), c, candidates = cluster.parts(models), models.c, request.candidates
    profiles = take_rows(request.profiles, users)
    columns, rated = profiles.indices, row_sums(by_item, by_column=b)
    own_a = own_b = np.zeros(len(columns))
    if request.known:
        selves = np.repeat(users, profiles.lengths)
        own_a, own_b = models.a(profiles, selves).data, models.b[0, selves]
    # The two parts are subtracted apart, so that the first is exactly 0 if only u rated j.
    others = (rated[columns] - own_b * own_a) + (b @ b - own_b**2) * c[columns]
    likeliest = np.argsort(-(row_sums(by_item) + b.sum() * c), kind="stable")
    likeliest = likeliest[candidates.common[likeliest] | candidates.added]
    lists, sums = empty_lists(len(users), request.n), np.empty((ITEMS_AT_ONCE + 1, len(c)))
    shared = profiles.with_data(others), candidates, candidates.common.copy(), lists
    for first in range(0, len(likeliest), ITEMS_AT_ONCE):
        tile = likeliest[first : first + ITEMS_AT_ONCE]
        _sum_tile(tile, a, by_item, rated, c, sums)
        _rank_tile(users, tile, c[tile], c[tile].max(), sums, *shared)
    return lists


@kernel
def _sum_tile(
    tile: NDArray[np.int64],
    a: Csr,
    by_item: Csr,
    rated: NDArray[np.float64],
    c: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    """Write a row of S for each item of the tile, and their maxima as the last row."""
    peaks = sums[-1]
    for j in range(len(c)):
        peaks[j] = 0
    for t, item in enumerate(tile):
        row, background = sums[t], rated[item]
        for j in range(len(c)):
            row[j] = background * c[j]
        for entry in range(by_item.indptr[item], by_item.indptr[item + 1]):
            v, weight = by_item.indices[entry], by_item.data[entry]
            for p in range(unsigned(a.indptr[v]), unsigned(a.indptr[v + 1])):
                row[a.indices[p]] += weight * a.data[p]
        for j in range(len(c)):
            peaks[j] = larger(peaks[j], row[j])


@kernel
def _rank_tile(
    users: NDArray[np.int64],
    tile: NDArray[np.int64],
    c: NDArray[np.float64],
    largest_c: float,
    sums: NDArray[np.float64],
    others: Csr,
    candidates: Candidates,
    eligible: NDArray[np.bool_],
    lists: Lists,
) -> None:
    for u, user in enumerate(users):
        items, scores = lists.items[u], lists.scores[u]
        if _score(u, sums[-1], largest_c, others) <= scores[-1] - slack(scores[-1]):
            continue
        enter(candidates, user, eligible)
        for t, item in enumerate(tile):
            if eligible[item]:
                score, rank = round_score(_score(u, sums[t], c[t], others)), len(items)
                while rank and is_ahead(item, score, items[rank - 1], scores[rank - 1]):
                    rank -= 1
                insert(item, score, rank, items, scores)
        leave(candidates, user, eligible)


@inner
def _score(u: int, sums: NDArray[np.float64], c: float, others: Csr) -> float:
    product, logarithm = 1.0, 0.0
    for p in range(unsigned(others.indptr[u]), unsigned(others.indptr[u + 1])):
        product, logarithm = times(product, logarithm, sums[others.indices[p]] + c * others.data[p])
    return logarithm + np.log(product)
