"""From scores to ranked lists, under the protocol's candidates. Every model ends here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.random import draw
from recsys_cli.kernels.selection import (
    Entries,
    Scratch,
    best_of_rows,
    entries,
    scratch_for,
    sort_best,
)
from recsys_cli.kernels.selection import round_score as round_score
from recsys_cli.kernels.shortlist import Sieve, shortlist, sieve_for
from recsys_cli.kernels.sparse import Csr, indptr_of

NO_ITEM = -1
LOWEST = float(np.finfo(np.float64).min)


class Lists(NamedTuple):
    """Users x ranks, or settings x users x ranks. Short lists end in NO_ITEM."""

    items: NDArray[np.int32]
    scores: NDArray[np.float64]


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
def enter(candidates: Candidates, user: int, eligible: np.ndarray) -> None:
    """Make `eligible` the mask of this user's candidates."""
    for p in range(unsigned(candidates.indptr[user]), unsigned(candidates.indptr[user + 1])):
        eligible[candidates.exceptions[p]] = candidates.added


@inner
def leave(candidates: Candidates, user: int, eligible: np.ndarray) -> None:
    for p in range(unsigned(candidates.indptr[user]), unsigned(candidates.indptr[user + 1])):
        eligible[candidates.exceptions[p]] = candidates.common[candidates.exceptions[p]]


@inner
def write_list(workspace: Workspace, size: int, items: np.ndarray, scores: np.ndarray) -> None:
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
    size = shortlist(scores, workspace.eligible[first:], least, n, 0.0, sieve)
    for p in range(size):
        place = sieve.places[p]
        workspace.found.keys[p], workspace.found.ids[p] = scores[place], first + place
    return size


@inner
def add_leading(
    candidates: Candidates, user: int, order: np.ndarray, n: int, workspace: Workspace, size: int
) -> int:
    """Append items to `workspace.found.ids` that include the first n eligible ones in `order`."""
    if candidates.added:
        order = candidates.exceptions[candidates.indptr[user] : candidates.indptr[user + 1]]
        n = len(order)
    stop = size + n
    for p in range(len(order)):
        if size == stop:
            break
        workspace.found.ids[size] = order[p]
        size += workspace.eligible[order[p]]
    return size


def rounded(scores: np.ndarray) -> np.ndarray:
    """`round_score` of each."""
    result = np.empty(len(scores))
    _round_scores(scores, result)
    return result


@kernel
def _round_scores(scores: np.ndarray, result: np.ndarray) -> None:
    for p in range(len(scores)):
        result[p] = round_score(scores[p])


def best_first(scores: np.ndarray, candidates: Candidates) -> np.ndarray:
    """The common candidates that have a score above -inf, in ranking order."""
    order = np.argsort(-rounded(scores), kind="stable")
    return order[(candidates.common & (scores > -np.inf))[order]].astype(np.uint32)


def rank_rows(scores: np.ndarray, users: np.ndarray, candidates: Candidates, n: int) -> Lists:
    """Rank one row of `scores` for each user. Items that score -inf are left out."""
    lists = empty_lists(len(users), n)
    _rank_rows(
        scores, users, candidates, sieve_for(scores.shape[1]), workspace_for(candidates), lists
    )
    return lists


@kernel
def _rank_rows(
    scores: NDArray[np.floating],
    users: NDArray[np.int64],
    candidates: Candidates,
    sieve: Sieve,
    workspace: Workspace,
    lists: Lists,
) -> None:
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        size = find_leaders(scores[u], signed(0), -np.inf, lists.items.shape[1], sieve, workspace)
        write_list(workspace, size, lists.items[u], lists.scores[u])
        leave(candidates, users[u], workspace.eligible)


def rank_shared(
    users: np.ndarray, scores: np.ndarray, order: np.ndarray, candidates: Candidates, n: int
) -> Lists:
    """Rank the same `scores` for every user. `order` is `best_first` of them."""
    lists = empty_lists(len(users), n)
    _rank_shared(users, scores, order, candidates, workspace_for(candidates), lists)
    return lists


@kernel
def _rank_shared(
    users: np.ndarray,
    scores: np.ndarray,
    order: np.ndarray,
    candidates: Candidates,
    workspace: Workspace,
    lists: Lists,
) -> None:
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        size = signed(0)
        for p in range(
            add_leading(candidates, users[u], order, lists.items.shape[1], workspace, size)
        ):
            item = workspace.found.ids[p]
            workspace.found.ids[size], workspace.found.keys[size] = item, scores[item]
            size += scores[item] > -np.inf
        write_list(workspace, size, lists.items[u], lists.scores[u])
        leave(candidates, users[u], workspace.eligible)


def rank_sparse(users: np.ndarray, scores: Csr, candidates: Candidates, n: int) -> Lists:
    """Rank the items in each user's row of `scores`, and no others."""
    lists = empty_lists(len(users), n)
    _rank_sparse(users, scores, candidates, workspace_for(candidates), lists)
    return lists


@kernel
def _rank_sparse(
    users: np.ndarray, scores: Csr, candidates: Candidates, workspace: Workspace, lists: Lists
) -> None:
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        size = signed(0)
        for p in range(scores.indptr[users[u]], scores.indptr[users[u] + 1]):
            workspace.found.ids[size], workspace.found.keys[size] = (
                scores.indices[p],
                scores.data[p],
            )
            size += workspace.eligible[scores.indices[p]]
        write_list(workspace, size, lists.items[u], lists.scores[u])
        leave(candidates, users[u], workspace.eligible)


def merged(one: Lists, other: Lists) -> Lists:
    """The best of each user's two lists, which have no item in common."""
    items, scores = (np.hstack(field) for field in zip(one, other))
    listed = items != NO_ITEM
    rows = Csr(indptr_of(listed.sum(axis=1)), items[listed].view(np.uint32), scores[listed], 0)
    best, lists = (
        best_of_rows(rows, one.items.shape[1], ordered=True),
        empty_lists(*one.items.shape),
    )
    filled = np.arange(one.items.shape[1]) < best.lengths[:, None]
    lists.items[filled], lists.scores[filled] = best.indices, best.data
    return lists


def rank_randomly(users: np.ndarray, seed: int, candidates: Candidates, n: int) -> Lists:
    """The start of a seeded shuffle of each user's candidates, scored 1 / rank."""
    lists = empty_lists(len(users), n)
    common = np.flatnonzero(candidates.common).astype(np.uint32)
    _rank_randomly(users, seed, common, candidates, workspace_for(candidates), lists)
    return lists


@kernel
def _rank_randomly(
    users: np.ndarray,
    seed: int,
    common: np.ndarray,
    candidates: Candidates,
    workspace: Workspace,
    lists: Lists,
) -> None:
    swaps = workspace.scratch.ids
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        deck = common
        if candidates.added:
            size = add_leading(candidates, users[u], common, len(deck), workspace, signed(0))
            deck = workspace.found.ids[:size]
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


def find_entries(lists: np.ndarray, users: np.ndarray, rows: Csr) -> tuple[np.ndarray, np.ndarray]:
    """The flat places in `lists` whose item has a value above 0 in its user's row; those values."""
    size = min(lists.size, len(rows.indices)) + 1
    places, values = np.empty(size, np.int64), np.empty(size)
    found = _find_entries(lists, users, rows, np.zeros(rows.width + 1), places, values)
    return places[:found], values[:found]


@kernel
def _find_entries(
    lists: np.ndarray,
    users: np.ndarray,
    rows: Csr,
    by_item: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
) -> int:
    found = 0
    for u in range(len(users)):
        start, stop = unsigned(rows.indptr[users[u]]), unsigned(rows.indptr[users[u] + 1])
        for p in range(start, stop):
            by_item[rows.indices[p]] = rows.data[p]
        for rank in range(lists.shape[1]):
            value = by_item[lists[u, rank]]  # NO_ITEM reads the extra last slot.
            places[found], values[found] = u * lists.shape[1] + rank, value
            found += value > 0
        for p in range(start, stop):
            by_item[rows.indices[p]] = 0
    return found
