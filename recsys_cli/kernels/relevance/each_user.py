"""RM1 and RM2 for one user at a time, under several amounts of smoothing.

Both weigh the neighbours and add up the mixture sum_v weight(v) p(i|v). For RM1 it gives the
score, and for RM2 a bound on the score. Only the items whose mixture is high enough are scored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.ranking import Lists, empty_lists, enter, leave
from recsys_cli.kernels.relevance import Neighbors, Request, SmoothedModels
from recsys_cli.kernels.relevance.neighborhood import (
    ByItem,
    Neighborhood,
    entries_of,
    load,
    rating_at,
)
from recsys_cli.kernels.relevance.rm1 import RELIABLE, outranks, score_in_logs, weigh_rm1
from recsys_cli.kernels.relevance.rm2 import score_rm2, weigh_rm2
from recsys_cli.kernels.relevance.scores import insert, just_below, rank_of
from recsys_cli.kernels.selection import Entries, entries, keep_best, round_score
from recsys_cli.kernels.sparse import indptr_of
from recsys_cli.support import memory


class _Scratch(NamedTuple):
    by_item: ByItem
    by_neighbor: NDArray[np.float64]
    table: NDArray[np.float64]
    mixture: NDArray[np.float64]
    eligible: NDArray[np.bool_]
    contenders: Entries


def rank_each(who: Neighbors, models: SmoothedModels, is_rm2: bool, request: Request) -> Lists:
    """Amounts x users x ranks. A user without a profile or neighbours gets an empty list."""
    (users, firsts, lasts, members), r, indptr = who, models.r, request.profiles.indptr
    counts, k = indptr_of(r.indptr[members + 1] - r.indptr[members]), lasts - firsts
    most, m = (counts[lasts] - counts[firsts]).max(), indptr[users + 1] - indptr[users]
    cells = ((k + 2) * m if is_rm2 else k).max()
    if cells > 1e7:  # Asking for the limit takes as long as ranking a few users.
        memory.require(8 * cells, "RM2 with so many neighbours", "Raise `clusters`, or lower `k`.")
    items, starts, ends = np.zeros((3, r.width + 1), np.uint32)
    raters, ratings = np.empty(most, np.uint32), np.empty(most, r.data.dtype)
    scratch = _Scratch(
        by_item=ByItem(items, starts, ends, raters, ratings),
        by_neighbor=np.empty((4, k.max())),
        table=np.empty(cells),
        mixture=np.zeros(r.width),
        eligible=request.candidates.common.copy(),
        contenders=entries(r.width),
    )
    lists = empty_lists(len(models.b), len(users), request.n)
    _rank(who, models, is_rm2, request, scratch, lists)
    # Rounding may leave an RM1 score just above that of an item that truly outranks it.
    return Lists(lists.items, np.minimum.accumulate(lists.scores, axis=2))


@kernel
def _rank(
    who: Neighbors,
    models: SmoothedModels,
    is_rm2: bool,
    request: Request,
    scratch: _Scratch,
    lists: Lists,
) -> None:
    (profiles, known, candidates, n), r, c = request, models.r, models.c
    by_item, rows, table, mixture, _, (keys, ids) = scratch
    loaded, distinct = -1, signed(0)
    for u, user in enumerate(who.users):
        profile = profiles.indices[profiles.indptr[user] : profiles.indptr[user + 1]]
        members = who.members[who.firsts[u] : who.lasts[u]]
        k, m = len(members), len(profile)
        if k == 0 or m == 0:
            continue
        if loaded != who.firsts[u]:  # The members of a cluster share one neighbourhood.
            loaded, distinct = who.firsts[u], load(members, r, by_item, distinct)
        contenders = ids[: _find_contenders(user, request, models.order, distinct, scratch)]
        scale, b, weights = rows[0][:k], rows[1][:k], rows[2][:k]
        for amount, discount in enumerate(models.discount):
            for v, member in enumerate(members):
                scale[v], b[v] = models.scale[amount, member], models.b[amount, member]
                if known and member == user:
                    scale[v] = b[v] = 0
            around = Neighborhood(by_item, discount, c, scale, b, weights, rows[3][:k])

            # A score is at most `constant + power * ln mixture`.
            if is_rm2:
                constant, power = weigh_rm2(profile, around, table), m
            else:
                constant, power = weigh_rm1(profile, around, table), 1
            if constant == -np.inf:
                continue
            background = 0.0
            for v in range(k):
                background += weights[v] * b[v]
            for item in contenders:
                mixture[item] = background * c[item]
                if candidates.added:  # A user's own few candidates are quicker to look up.
                    for entry in entries_of(item, around):
                        rater, a = rating_at(entry, around)
                        mixture[item] += weights[rater] * a
            for v, member in enumerate(members):
                weight = weights[v] * scale[v]
                if weight > 0 and not candidates.added:
                    for p in range(unsigned(r.indptr[member]), unsigned(r.indptr[member + 1])):
                        mixture[r.indices[p]] += weight * max(r.data[p] - discount, 0.0)

            # The n highest mixtures come first, so that their scores rule out most other items.
            _put_best_first(Entries(keys, contenders), mixture, n)
            items, scores, least = lists.items[amount, u], lists.scores[amount, u], 0.0
            for item in contenders:
                if mixture[item] < least:
                    continue
                if is_rm2:
                    score = round_score(score_rm2(item, m, around, table))
                elif mixture[item] > RELIABLE:
                    score = round_score(constant + np.log(mixture[item]))
                else:
                    score = round_score(score_in_logs(item, constant + np.log(background), around))
                low = high = rank_of(item, score, items, scores)
                while not is_rm2 and low and score > just_below(scores[low - 1]):
                    low -= 1
                while not is_rm2 and high < n and scores[high] > just_below(score):
                    high += 1
                while low < high:  # RM1 bisects among the near ties.
                    rank = (low + high) // 2
                    ahead = outranks(item, items[rank], around, table)
                    low, high = (low, rank) if ahead else (rank + 1, high)
                insert(item, score, low, items, scores)
                least = np.exp((just_below(scores[-1]) - constant) / power) - RELIABLE


@inner
def _find_contenders(
    user: int, request: Request, order: NDArray[np.uint32], distinct: int, scratch: _Scratch
) -> int:
    """List and count the n candidates of highest c, and then those that a neighbour rated."""
    candidates, eligible, ids = request.candidates, scratch.eligible, scratch.contenders.ids
    size = 0
    if candidates.added:
        for item in candidates.exceptions[candidates.indptr[user] : candidates.indptr[user + 1]]:
            ids[size], size = item, size + 1
        return size
    enter(candidates, user, eligible)
    for items, most in ((order, request.n), (scratch.by_item.items[:distinct], len(ids))):
        for item in items:
            if size == most:
                break
            if eligible[item]:
                ids[size], eligible[item], size = item, False, size + 1
    for item in ids[:size]:
        eligible[item] = True
    leave(candidates, user, eligible)
    return size


@inner
def _put_best_first(found: Entries, mixture: NDArray[np.float64], n: int) -> None:
    """Move the n items of highest mixture to the front. It is quick if those there are good."""
    (keys, ids), floor, size = found, -np.inf, signed(0)
    for p, item in enumerate(ids):
        if mixture[item] > floor:
            ids[p], ids[size], keys[size], size = ids[size], item, mixture[item], size + 1
            if size == 2 * n + 4:
                floor, size = keep_best(found, size, n), n
    if size > n:
        keep_best(found, size, n)
