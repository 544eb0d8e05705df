"""RM1 and RM2 for one user at a time, under several amounts of smoothing.

Both weigh the neighbours and add up the mixture sum_v weight(v) p(i|v). For RM1 it gives the
score, and for RM2 a bound on the score. Only the items whose mixture is high enough are scored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.ranking import Candidates, Lists, empty_lists, enter, leave
from recsys_cli.kernels.relevance.neighborhood import (
    Neighborhood,
    SmoothedModels,
    insert,
    is_ahead,
    load,
    neighborhood_for,
    rated_part,
    slack,
)
from recsys_cli.kernels.relevance.rm1 import RELIABLE, outranks, score_in_logs, weigh_rm1
from recsys_cli.kernels.relevance.rm2 import score_rm2, weigh_rm2
from recsys_cli.kernels.selection import Entries, keep_best, round_score
from recsys_cli.kernels.sparse import Csr, indptr_of


class Neighbors(NamedTuple):
    """The u-th user's neighbours are `members[firsts[u]:lasts[u]]`, less the user if known."""

    members: NDArray[np.uint32]
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]


class Request(NamedTuple):
    """What the kernels need of a query."""

    profiles: Csr
    known: bool
    candidates: Candidates
    n: int


class _Scratch(NamedTuple):
    by_neighbor: NDArray[np.float64]
    by_item: NDArray[np.float64]
    contenders: NDArray[np.uint32]
    eligible: NDArray[np.bool_]
    table: NDArray[np.float64]


def rank_each_user(
    users: NDArray[np.int64],
    neighbors: Neighbors,
    weights: Csr,
    models: SmoothedModels,
    is_rm2: bool,
    request: Request,
) -> Lists:
    """Amounts x users x ranks. A user without a profile or neighbours gets an empty list."""
    members, firsts, lasts = neighbors
    profiles, sizes, items = request.profiles, lasts - firsts, weights.width
    ratings = indptr_of(weights.indptr[members + 1] - weights.indptr[members])
    around = neighborhood_for(sizes.max(), (ratings[lasts] - ratings[firsts]).max(), weights)
    cells = (sizes + 2) * (profiles.indptr[users + 1] - profiles.indptr[users])
    scratch = _Scratch(
        by_neighbor=np.empty((3, sizes.max())),
        by_item=np.empty((2, items)),
        contenders=np.empty(items + 1, np.uint32),
        eligible=request.candidates.common.copy(),
        table=np.empty(cells.max() if is_rm2 else 0),
    )
    lists = empty_lists(len(models.b), len(users), request.n)
    _rank(users, neighbors, weights, models, is_rm2, request, around, scratch, lists)
    # Rounding may leave an RM1 score just above that of an item that truly outranks it.
    np.minimum.accumulate(lists.scores, axis=2, out=lists.scores)
    return lists


@kernel
def _rank(
    users: NDArray[np.int64],
    neighbors: Neighbors,
    ratings: Csr,
    models: SmoothedModels,
    is_rm2: bool,
    request: Request,
    around: Neighborhood,
    scratch: _Scratch,
    lists: Lists,
) -> None:
    profiles, known, candidates, n = request
    c, ids = models.c, scratch.contenders
    mixture, keys, loaded, distinct = scratch.by_item[0], scratch.by_item[1], -1, signed(0)
    for u, user in enumerate(users):
        profile = profiles.indices[profiles.indptr[user] : profiles.indptr[user + 1]]
        members = neighbors.members[neighbors.firsts[u] : neighbors.lasts[u]]
        k, m = len(members), len(profile)
        if k == 0 or m == 0:
            continue
        if loaded != neighbors.firsts[u]:  # The members of a cluster share one neighbourhood.
            loaded, distinct = neighbors.firsts[u], load(members, ratings, around, distinct)
        enter(candidates, user, scratch.eligible)
        size = _find_contenders(user, candidates, models.order, n, around, distinct, scratch)
        leave(candidates, user, scratch.eligible)
        weights, likelihoods = scratch.by_neighbor[0][:k], scratch.by_neighbor[1][:k]
        spare, table = scratch.by_neighbor[2][:k], scratch.table[: (k + 2) * m]

        for amount, discount in enumerate(models.discount):
            for v, member in enumerate(members):
                around.scale[v], around.b[v] = 0, 0
                if not (known and member == user):
                    around.scale[v] = models.scale[amount, member]
                    around.b[v] = models.b[amount, member]
            # A score is at most `constant + power * ln mixture`.
            if is_rm2:
                constant, power = weigh_rm2(profile, discount, c, around, table, weights), m
            else:
                constant = weigh_rm1(profile, discount, c, around, likelihoods, weights, spare)
                power = 1
            if constant == -np.inf:
                continue
            background = 0.0
            for v in range(k):
                background += weights[v] * around.b[v]
            for item in ids[:size]:
                mixture[item] = background * c[item]
            if candidates.added:
                _mix_by_item(ids[:size], weights, discount, around, mixture)
            else:
                _mix_by_neighbor(members, ratings, weights, discount, around.scale, mixture)

            # The n highest mixtures come first, so that their scores rule out most other items.
            _put_best_first(ids[:size], mixture, n, keys)
            items, scores, least = lists.items[amount, u], lists.scores[amount, u], 0.0
            for item in ids[:size]:
                if mixture[item] < least:
                    continue
                if is_rm2:
                    score = score_rm2(item, m, discount, c[item], around, table)
                elif mixture[item] > RELIABLE:
                    score = constant + np.log(mixture[item])
                else:
                    log_c = constant + np.log(background * c[item])
                    score = score_in_logs(item, log_c, discount, around, likelihoods)
                score, low, high = round_score(score), 0, n
                while low < high:
                    rank = (low + high) // 2
                    if not is_rm2 and abs(score - scores[rank]) < slack(score):
                        rival = items[rank]
                        ahead = outranks(item, rival, discount, c, around, likelihoods, spare)
                    else:
                        ahead = is_ahead(item, score, items[rank], scores[rank])
                    low, high = (low, rank) if ahead else (rank + 1, high)
                insert(item, score, low, items, scores)
                least = np.exp((scores[-1] - slack(scores[-1]) - constant) / power) - RELIABLE


@inner
def _find_contenders(
    user: int,
    candidates: Candidates,
    order: NDArray[np.uint32],
    n: int,
    around: Neighborhood,
    distinct: int,
    scratch: _Scratch,
) -> int:
    """List and count the n candidates of highest c, and then those that a neighbour rated."""
    if candidates.added:
        own = candidates.exceptions[candidates.indptr[user] : candidates.indptr[user + 1]]
        for p, item in enumerate(own):
            scratch.contenders[p] = item
        return len(own)
    size, contenders, eligible = 0, scratch.contenders, scratch.eligible
    for item in order:
        if size == n:
            break
        if eligible[item]:
            contenders[size], eligible[item], size = item, False, size + 1
    popular = contenders[:size]
    for item in around.items[:distinct]:
        if eligible[item]:
            contenders[size], size = item, size + 1
    for item in popular:
        eligible[item] = True
    return size


@inner
def _put_best_first(
    items: NDArray[np.uint32], mixture: NDArray[np.float64], n: int, keys: NDArray[np.float64]
) -> None:
    """Move the n items of highest mixture to the front. It is quick if those there are good."""
    floor, size = np.inf, signed(0)
    for item in items[:n]:
        floor = min(floor, mixture[item])
    for p, item in enumerate(items):
        if mixture[item] >= floor:
            items[p], items[size], keys[size], size = items[size], item, mixture[item], size + 1
    if size > n:
        keep_best(Entries(keys, items), size, n)


@inner
def _mix_by_item(
    items: NDArray[np.uint32],
    weights: NDArray[np.float64],
    discount: float,
    around: Neighborhood,
    mixture: NDArray[np.float64],
) -> None:
    """Add sum_v weight(v) a(v,i) for a few items."""
    for item in items:
        for entry in range(around.starts[item], around.ends[item]):
            mixture[item] += weights[around.raters[entry]] * rated_part(entry, discount, around)


@inner
def _mix_by_neighbor(
    members: NDArray[np.uint32],
    ratings: Csr,
    weights: NDArray[np.float64],
    discount: float,
    scale: NDArray[np.float64],
    mixture: NDArray[np.float64],
) -> None:
    """Add sum_v weight(v) a(v,i) for all items."""
    for v, member in enumerate(members):
        weight = weights[v] * scale[v]
        if weight > 0:
            for p in range(unsigned(ratings.indptr[member]), unsigned(ratings.indptr[member + 1])):
                mixture[ratings.indices[p]] += weight * max(ratings.data[p] - discount, 0.0)
