"""Neighbourhood scores: sparse row times sparse matrix, ranked after each stage of neighbours.

On the user side the left rows are neighbours and the right rows are ratings; on the item side it
is the other way round. The side that holds neighbours has one row for each owner and stage, so
that every k of a grid continues the sums of the k before it.
"""

from typing import NamedTuple

import numpy as np

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.ranking import (
    Candidates,
    Lists,
    Workspace,
    empty_lists,
    workspace_for,
    write_list,
)
from recsys_cli.kernels.selection import shortlist
from recsys_cli.kernels.sparse import Csr
from recsys_cli.kernels.stages import Votes
from recsys_cli.kernels.vectors import prefetch


class Ballot(NamedTuple):
    """How the sums of one similarity become the scores of each of its variants."""

    user_side: bool
    cuts: np.ndarray
    """The k of each stage, ascending."""
    stage: np.ndarray
    normalized: np.ndarray
    min_neighbors: np.ndarray
    numerators: np.ndarray
    """For each neighbour b, n(a,b) / w(a,b)."""
    factors: np.ndarray
    """For plain and for normalised scores, a last factor on each item. Empty if all are 1."""


class _Sums(NamedTuple):
    common: np.ndarray
    a: np.ndarray
    """Starts at -inf for an item that is no candidate, so that no later step needs a mask."""
    z: np.ndarray
    terms: np.ndarray
    touched: np.ndarray
    seen: np.ndarray
    row: np.ndarray


def vote(
    users: np.ndarray,
    left_rows: np.ndarray,
    left: Csr,
    right: Votes,
    ballot: Ballot,
    candidates: Candidates,
    n: int,
) -> Lists:
    """Variants x users x ranks. `left_rows` are the users' owner numbers in `left`."""
    lists, size = empty_lists(len(ballot.stage), len(users), n), len(right.items)
    common = candidates.common[right.items]
    if ballot.factors.size:
        ballot = ballot._replace(factors=ballot.factors.take(right.items, axis=1))
    sums = _Sums(
        common,
        np.where(common, 0, -np.inf),
        np.zeros(size),
        np.zeros(size, np.int32),
        np.empty(size + 1, np.uint32),
        np.zeros(size, bool),
        np.empty(size),
    )
    counted = ballot.stage[ballot.normalized | (ballot.min_neighbors > 1)].max(initial=-1)
    workspace = workspace_for(candidates)
    _vote(users, left_rows, left, right, ballot, counted, candidates, sums, workspace, lists)
    return lists


@kernel
def _vote(
    users: np.ndarray,
    left_rows: np.ndarray,
    left: Csr,
    right: Votes,
    ballot: Ballot,
    counted: int,
    candidates: Candidates,
    sums: _Sums,
    workspace: Workspace,
    lists: Lists,
) -> None:
    """Z and its number of terms are kept up to the stage `counted`."""
    stages, width, common = len(ballot.cuts), len(right.items), sums.common
    for u in range(len(users)):
        _mark(candidates, users[u], right.places, True, sums.a)
        # Touched items are listed while they are few; after that (-1), all items are looked at.
        touched = signed(0)
        for stage in range(stages):
            row = left_rows[u] * stages + stage if ballot.user_side else left_rows[u]
            step, shift = (1, 0) if ballot.user_side else (stages, stage)
            start, stop = left.indptr[row], left.indptr[row + 1]
            _add(left, start, stop, right, step, shift, ballot, stage <= counted, sums)
            if touched >= 0:
                touched = _list(left, start, stop, right.rows, step, shift, sums, touched)
            for v in range(len(ballot.stage)):
                if ballot.stage[v] == stage:
                    size = _score(
                        ballot, v, right.items, sums, touched, lists.items.shape[2], workspace
                    )
                    write_list(workspace, size, lists.items[v, u], lists.scores[v, u])
        for p in range(touched):
            item = sums.touched[p]
            sums.a[item] = 0 if common[item] else -np.inf
            sums.z[item], sums.terms[item], sums.seen[item] = 0, 0, False
        if touched < 0:
            for item in range(width):
                sums.a[item] = 0 if common[item] else -np.inf
            for item in range(width if counted >= 0 else 0):
                sums.z[item], sums.terms[item] = 0, 0
        _mark(candidates, users[u], right.places, False, sums.a)


@inner
def _mark(
    candidates: Candidates, user: int, places: np.ndarray, entering: bool, a: np.ndarray
) -> None:
    """Apply a user's exceptions to `a`, or take them back."""
    for p in range(unsigned(candidates.indptr[user]), unsigned(candidates.indptr[user + 1])):
        item = candidates.exceptions[p]
        if places[item] >= 0:
            eligible = candidates.added if entering else candidates.common[item]
            a[unsigned(places[item])] = 0 if eligible else -np.inf


@inner
def _add(
    left: Csr,
    start: int,
    stop: int,
    right: Votes,
    step: int,
    shift: int,
    ballot: Ballot,
    counting: bool,
    sums: _Sums,
) -> None:
    a, z, terms, (starts, items, values, _) = sums.a, sums.z, sums.terms, right.rows
    for e in range(start, stop):
        prefetch(starts, left.indices[unsigned(min(e + 8, stop - 1))] * step + shift)
        coming = starts[unsigned(left.indices[unsigned(min(e + 2, stop - 1))] * step + shift)]
        for line in range(3):
            prefetch(items, coming + 16 * line)
            prefetch(values, coming + 16 * line)
            prefetch(values, coming + 16 * line + 8)
        row, weight = left.indices[e] * step + shift, np.float64(left.data[e])
        solid = right.solid[row] if len(right.solid) else 0
        front, first, last = (
            values[starts[row] :],
            unsigned(starts[row] + solid),
            unsigned(starts[row + 1]),
        )
        for item in range(solid if weight != 0 else 0):
            a[item] += weight * front[item]
        if counting:
            numerator = ballot.numerators[left.indices[e]]
            for item in range(solid):
                z[item] += numerator * front[item]
                terms[item] += front[item] > 0
            for p in range(first, last):
                column, value = items[p], values[p]
                a[column] += weight * value
                z[column] += numerator * (weight if ballot.user_side else value)
                terms[column] += 1
        elif weight != 0:
            for p in range(first, last):
                a[items[p]] += weight * values[p]


@inner
def _list(
    left: Csr, start: int, stop: int, right: Csr, step: int, shift: int, sums: _Sums, size: int
) -> int:
    """Extend the list of touched items, or give it up (-1) if a scan of all would be quicker."""
    additions = size
    for e in range(start, stop):
        row = left.indices[e] * step + shift
        additions += right.indptr[row + 1] - right.indptr[row]
        if 4 * additions > right.width:
            for p in range(size):
                sums.seen[sums.touched[p]] = False
            return -1
    for e in range(start, stop):
        row = left.indices[e] * step + shift
        for p in range(unsigned(right.indptr[row]), unsigned(right.indptr[row + 1])):
            item = right.indices[p]
            sums.touched[size] = item
            size += not sums.seen[item]
            sums.seen[item] = True
    return size


@inner
def _score(
    ballot: Ballot,
    v: int,
    items: np.ndarray,
    sums: _Sums,
    touched: int,
    n: int,
    workspace: Workspace,
) -> int:
    """Put the items that may be among variant v's best n on the workspace, with their scores."""
    a, z, terms, row = sums.a, sums.z, sums.terms, sums.row
    normalized, needed = ballot.normalized[v], ballot.min_neighbors[v]
    factors = ballot.factors[int(normalized)]
    needed = needed if normalized or needed > 1 else 0
    size = len(a) if touched < 0 else touched
    if touched >= 0:
        for p in range(size):
            item = sums.touched[p]
            score = a[item] / z[item] if normalized else a[item]
            score *= factors[item] if len(factors) else 1.0
            row[p] = score if (terms[item] >= needed) & (score > 0) else 0.0
    elif needed or len(factors):
        for p in range(size):
            score = a[p] / z[p] if normalized else a[p]
            score = score * factors[p] if len(factors) else score
            row[p] = score if (terms[p] >= needed) & (score > 0) else 0.0
    else:
        row = a
    count = shortlist(row, size, n, 1e-300, workspace.scratch.keys, workspace.found)
    for p in range(count):
        place = workspace.found.ids[p]
        workspace.found.keys[p] = row[place]
        workspace.found.ids[p] = items[place if touched < 0 else sums.touched[place]]
    return count
