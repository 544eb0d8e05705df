"""From scores to ranked lists, under the protocol's candidates. Every model ends here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.random import draw
from recsys_cli.kernels.selection import (
    Entries,
    Scratch,
    entries,
    round_score,
    scratch_for,
    sort_best,
)
from recsys_cli.kernels.shortlist import Sieve, shortlist, sieve_for
from recsys_cli.kernels.sparse import Csr
from recsys_cli.kernels.vectors import larger

NO_ITEM = -1
LOWEST = np.finfo(np.float32).min


class Lists(NamedTuple):
    """Users x ranks, or settings x users x ranks. Short lists end in NO_ITEM."""

    items: NDArray[np.int32]
    scores: NDArray[np.float64]

    def take(self, places: NDArray[np.int64] | int) -> "Lists":
        return Lists(self.items[places], self.scores[places])


def empty_lists(*shape: int) -> Lists:
    return Lists(np.full(shape, NO_ITEM, np.int32), np.full(shape, -np.inf))


class Candidates(NamedTuple):
    """The items that each user may be given: the `common` ones, with that user's exceptions."""

    common: NDArray[np.bool_]
    indptr: NDArray[np.int64]
    exceptions: NDArray[np.uint32]
    added: bool
    """Whether the exceptions are a user's only candidates, or are removed (rated items)."""


class Workspace(NamedTuple):
    """The scratch space for ranking one user at a time."""

    eligible: NDArray[np.bool_]
    found: Entries
    scratch: Scratch


def workspace_for(candidates: Candidates) -> Workspace:
    size = len(candidates.common) + 1
    return Workspace(candidates.common.copy(), entries(size), scratch_for(size))


@inner
def enter(candidates: Candidates, user: int, eligible: NDArray[np.bool_]) -> None:
    """Make `eligible` the mask of this user's candidates."""
    for p in range(unsigned(candidates.indptr[user]), unsigned(candidates.indptr[user + 1])):
        eligible[candidates.exceptions[p]] = candidates.added


@inner
def leave(candidates: Candidates, user: int, eligible: NDArray[np.bool_]) -> None:
    for p in range(unsigned(candidates.indptr[user]), unsigned(candidates.indptr[user + 1])):
        eligible[candidates.exceptions[p]] = candidates.common[candidates.exceptions[p]]


@inner
def write_list(
    workspace: Workspace, size: int, items: NDArray[np.int32], scores: NDArray[np.float64]
) -> None:
    """Write the best of the `size` scored items in `workspace.found` as one user's list."""
    for p in range(size):
        workspace.found.keys[p] = round_score(workspace.found.keys[p])
    for rank in range(sort_best(workspace.found, size, len(items), workspace.scratch)):
        items[rank], scores[rank] = workspace.found.ids[rank], workspace.found.keys[rank]


@inner
def find_leaders(
    scores: NDArray[np.floating],
    first: int,
    least: float,
    n: int,
    sieve: Sieve,
    workspace: Workspace,
) -> int:
    """Fill `workspace.found` with eligible items that include the best n, and count them.

    `scores` are those of the items from `first` on, and must be above `least` to count.
    """
    eligible, estimates, bar = workspace.eligible[first:], sieve.estimates, scores.dtype.type(least)
    for p in range(len(scores)):
        estimate = larger(np.float32(scores[p]), LOWEST)
        estimates[p] = estimate if eligible[p] & (scores[p] > bar) else np.float32(-np.inf)
    size = shortlist(len(scores), n, 0.0, sieve)
    for p in range(size):
        place = sieve.places[p]
        workspace.found.keys[p], workspace.found.ids[p] = scores[place], first + place
    return size


def rounded(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    """`round_score` of each."""
    result = np.empty(len(scores))
    _round_scores(scores, result)
    return result


@kernel
def _round_scores(scores: NDArray[np.floating], result: NDArray[np.float64]) -> None:
    for p in range(len(scores)):
        result[p] = round_score(scores[p])


def best_first(scores: NDArray[np.floating], candidates: Candidates) -> NDArray[np.uint32]:
    """The common candidates that have a score above -inf, in ranking order."""
    order = np.argsort(-rounded(scores), kind="stable")
    return order[(candidates.common & (scores > -np.inf))[order]].astype(np.uint32)


def rank_rows(
    scores: NDArray[np.floating],
    users: NDArray[np.int64],
    candidates: Candidates,
    n: int,
    least: float = -np.inf,
) -> Lists:
    """Rank one row of `scores` for each user. Only items that score above `least` are listed."""
    lists, sieve = empty_lists(len(users), n), sieve_for(scores.shape[1])
    _rank_rows(scores, float(least), users, candidates, sieve, workspace_for(candidates), lists)
    return lists


@kernel
def _rank_rows(
    scores: NDArray[np.floating],
    least: float,
    users: NDArray[np.int64],
    candidates: Candidates,
    sieve: Sieve,
    workspace: Workspace,
    lists: Lists,
) -> None:
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        size = find_leaders(scores[u], signed(0), least, lists.items.shape[1], sieve, workspace)
        write_list(workspace, size, lists.items[u], lists.scores[u])
        leave(candidates, users[u], workspace.eligible)


def rank_shared(
    users: NDArray[np.int64],
    scores: NDArray[np.floating],
    order: NDArray[np.uint32],
    candidates: Candidates,
    n: int,
) -> Lists:
    """Rank the same `scores` for every user. `order` is `best_first` of them."""
    common, indptr, items, added = candidates
    lists, scores = empty_lists(len(users), n), rounded(scores)
    if added:
        own = Csr(indptr, items, scores, len(common))
        _rank_sparse(users, own, True, candidates, workspace_for(candidates), lists)
    else:
        _rank_shared(users, scores, order, candidates, common.copy(), lists)
    return lists


@kernel
def _rank_shared(
    users: NDArray[np.int64],
    scores: NDArray[np.float64],
    order: NDArray[np.uint32],
    candidates: Candidates,
    eligible: NDArray[np.bool_],
    lists: Lists,
) -> None:
    for u in range(len(users)):
        enter(candidates, users[u], eligible)
        rank = 0
        for item in order:
            if rank == lists.items.shape[1]:
                break
            if eligible[item]:
                lists.items[u, rank], lists.scores[u, rank] = item, scores[item]
                rank += 1
        leave(candidates, users[u], eligible)


def rank_sparse(users: NDArray[np.int64], scores: Csr, candidates: Candidates, n: int) -> Lists:
    """Rank the items in each user's row of `scores`, and no others."""
    lists = empty_lists(len(users), n)
    _rank_sparse(users, scores.as_float64(), False, candidates, workspace_for(candidates), lists)
    return lists


@kernel
def _rank_sparse(
    users: NDArray[np.int64],
    scores: Csr,
    by_item: bool,
    candidates: Candidates,
    workspace: Workspace,
    lists: Lists,
) -> None:
    """With `by_item`, `scores.data` has one value for each item, in place of each entry."""
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        size = signed(0)
        for p in range(scores.indptr[users[u]], scores.indptr[users[u] + 1]):
            item = scores.indices[p]
            score = scores.data[item if by_item else p]
            if workspace.eligible[item] and score > -np.inf:
                workspace.found.ids[size], workspace.found.keys[size] = item, score
                size += 1
        write_list(workspace, size, lists.items[u], lists.scores[u])
        leave(candidates, users[u], workspace.eligible)


def merged(one: Lists, other: Lists) -> Lists:
    """The best of each user's two lists, which have no item in common."""
    height, n = one.items.shape
    items, scores = np.hstack([one.items, other.items]), np.hstack([one.scores, other.scores])
    size, indptr = int(items.max(initial=0)) + 1, np.arange(height + 1) * 2 * n
    rows = Csr(indptr, np.maximum(items, 0).ravel().astype(np.uint32), scores.ravel(), size)
    everything = Candidates(np.ones(size, bool), 0 * indptr, rows.indices[:0], False)
    return rank_sparse(np.arange(height), rows, everything, n)


def rank_randomly(users: NDArray[np.int64], seed: int, candidates: Candidates, n: int) -> Lists:
    """The start of a seeded shuffle of each user's candidates, scored 1 / rank."""
    lists = empty_lists(len(users), n)
    common = np.flatnonzero(candidates.common).astype(np.uint32)
    _rank_randomly(users, seed, common, candidates, workspace_for(candidates), lists)
    return lists


@kernel
def _rank_randomly(
    users: NDArray[np.int64],
    seed: int,
    common: NDArray[np.uint32],
    candidates: Candidates,
    workspace: Workspace,
    lists: Lists,
) -> None:
    swaps = workspace.scratch.ids
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        deck, start = common, candidates.indptr[users[u]]
        if candidates.added:
            deck = workspace.found.ids[: candidates.indptr[users[u] + 1] - start]
            for p in range(len(deck)):
                deck[p] = candidates.exceptions[start + p]
        drawn = rank = 0
        while drawn < len(deck) and rank < lists.items.shape[1]:
            other = drawn + draw(seed, (users[u] << 32) + drawn, len(deck) - drawn)
            deck[drawn], deck[other], swaps[drawn] = deck[other], deck[drawn], other
            if workspace.eligible[deck[drawn]]:
                lists.items[u, rank], lists.scores[u, rank] = deck[drawn], 1 / (rank + 1)
                rank += 1
            drawn += 1
        for p in range(drawn - 1, -1, -1):  # The next user starts from the same deck.
            deck[p], deck[swaps[p]] = deck[swaps[p]], deck[p]
        leave(candidates, users[u], workspace.eligible)
