"""The best items of a sparse row times a sparse matrix, which is how neighbourhood models score.

On the user side the left rows are neighbours and the right rows are ratings; on the item side it
is the other way round. The side that holds neighbours has one row for each owner and stage. A
stage holds the neighbours between one k of a grid and the next, and continues the sums before it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, kernel, signed, unsigned
from recsys_cli.kernels.ranking import (
    Candidates,
    Lists,
    Workspace,
    empty_lists,
    enter,
    find_leaders,
    leave,
    workspace_for,
    write_list,
)
from recsys_cli.kernels.selection import keep_best
from recsys_cli.kernels.shortlist import Sieve, sieve_for
from recsys_cli.kernels.sparse import Csr, transpose
from recsys_cli.kernels.vectors import prefetch

LISTED_SHARE = 1 / 5
"""With fewer additions than this share of the items, those with a score are listed, not sought."""


class ScoringSpec(NamedTuple):
    """How the sums of one similarity become the scores of several settings.

    A is the product's entry, and Z the sum of w(a,b) numerators[b] over the same terms. A score is
    A, or `factors[i]` A / Z if it is normalised. The defaults are one setting that scores A.
    """

    user_side: bool = False
    cuts: NDArray[np.int64] = np.array([2**62])
    """The k of each stage, ascending."""
    stage: NDArray[np.int64] = np.array([0])
    """For each setting, like the next two."""
    normalized: NDArray[np.bool_] = np.array([False])
    min_neighbors: NDArray[np.int64] = np.array([1])
    numerators: NDArray[np.float64] = np.empty(0)
    factors: NDArray[np.float64] = np.empty(0)

    @property
    def counted_stages(self) -> int:
        """How many stages must keep Z and its number of terms."""
        return int(self.stage[self.normalized | (self.min_neighbors > 1)].max(initial=-1)) + 1

    def parts(
        self,
        items: NDArray[np.int32],
        sources: NDArray[np.uint32],
        weights: NDArray[np.floating],
        ratings: NDArray[np.floating],
    ) -> NDArray[np.float64]:
        """Items x sources: the terms of the first setting's scores. NaN stands for no entry."""
        terms = weights * ratings.astype(float)
        parts = np.nan_to_num(terms)
        if self.normalized[0]:
            z = np.where(np.isnan(terms), 0, weights) @ self.numerators[sources]
            parts *= (self.factors[items] / np.where(z > 0, z, np.inf))[:, None]
        return parts


PLAIN = ScoringSpec()


def in_stages(neighbors: Csr, cuts: NDArray[np.int64], reverse: bool = False) -> Csr:
    """Lists that are best first, as rows `owner * stages + stage`.

    With `reverse`, the neighbour is the owner, and its rows list those who chose it.
    """
    stages, lengths = len(cuts), neighbors.lengths
    ends = neighbors.indptr[:-1, None] + np.minimum(lengths[:, None], cuts)
    staged = neighbors._replace(indptr=np.concatenate([[0], ends.ravel()]))
    if not reverse:
        return staged
    if stages > 1:
        stage = np.repeat(np.tile(np.arange(stages, dtype=np.uint32), len(lengths)), staged.lengths)
        stage += neighbors.indices * np.uint32(stages)
        neighbors = neighbors._replace(indices=stage, width=neighbors.width * stages)
    return transpose(neighbors)


class _Sums(NamedTuple):
    a: NDArray[np.float64]
    z: NDArray[np.float64]
    scores: NDArray[np.float64]
    terms: NDArray[np.int32]
    touched: NDArray[np.uint32]
    """The item of each addition, for as long as they all fit."""


def rank_product(
    users: NDArray[np.int64],
    left: Csr,
    right: Csr,
    spec: ScoringSpec,
    candidates: Candidates,
    n: int,
    targets: range | None = None,
) -> list[Lists]:
    """Each setting's lists. `left` has the rows of `users` alone, and both are in float64.

    If all of `right` lies in the columns `targets`, saying so saves time.
    """
    lists, targets = empty_lists(len(spec.stage), len(users), n), targets or range(right.width)
    touched = np.empty(int(LISTED_SHARE * len(targets)), np.uint32)
    size, counted = right.width, right.width if spec.counted_stages else 0
    sums = _Sums(
        np.zeros(size), np.zeros(counted), np.empty(size), np.zeros(counted, np.int32), touched
    )
    product = left, right, targets.start, targets.stop, spec, spec.counted_stages
    buffers = sums, sieve_for(len(targets)), workspace_for(candidates)
    _rank_product(*product, users, candidates, *buffers, lists)
    return list(map(Lists, *lists))


@kernel
def _rank_product(
    left: Csr,
    right: Csr,
    first: int,
    last: int,
    spec: ScoringSpec,
    counted: int,
    users: NDArray[np.int64],
    candidates: Candidates,
    sums: _Sums,
    sieve: Sieve,
    workspace: Workspace,
    lists: Lists,
) -> None:
    stages, n = len(spec.cuts), lists.items.shape[2]
    # A lone plain setting may use up the sums as it reads them, which also clears them.
    lone = len(spec.stage) == 1 and not counted and not candidates.added
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        own = candidates.exceptions[candidates.indptr[users[u]] : candidates.indptr[users[u] + 1]]
        additions, few = signed(0), True
        for stage in range(stages):
            additions = _add(left, right, u, stage, spec, stage < counted, additions, sums)
            few = additions <= len(sums.touched)
            for s in range(len(spec.stage)):
                if spec.stage[s] != stage:
                    continue
                scores = sums.a
                if few or candidates.added:
                    items = own if candidates.added else sums.touched[:additions]
                    if not lone:
                        scores = sums.scores
                        for item in items:
                            scores[item] = _score(spec, s, sums, unsigned(item))
                    size = _take_leaders(scores, items, n, workspace)
                else:
                    if spec.normalized[s] or spec.min_neighbors[s] > 1:
                        scores = sums.scores
                        for place in range(unsigned(first), unsigned(last)):
                            scores[place] = _score(spec, s, sums, place)
                    size = find_leaders(scores[first:last], first, 0.0, n, sieve, workspace)
                write_list(workspace, size, lists.items[s, u], lists.scores[s, u])
        if not (few and lone):
            _clear(sums.a, first, last, sums.touched[:additions], few)
        if counted:
            _clear(sums.z, first, last, sums.touched[:additions], few)
            _clear(sums.terms, first, last, sums.touched[:additions], few)
        leave(candidates, users[u], workspace.eligible)


@inner
def _add(
    left: Csr,
    right: Csr,
    u: int,
    stage: int,
    spec: ScoringSpec,
    counting: bool,
    additions: int,
    sums: _Sums,
) -> int:
    """Add one stage of one user's terms to the sums. Return the number of additions so far."""
    stages = len(spec.cuts)
    row, step, shift = (u * stages + stage, 1, 0) if spec.user_side else (u, stages, stage)
    starts, items, values = right.indptr[shift:], right.indices, right.data
    stop, usual_length = left.indptr[row + 1], min(1.3 * len(items) / len(starts) + 16, 160)
    for e in range(left.indptr[row], stop):
        prefetch(starts, left.indices[unsigned(min(e + 8, stop - 1))] * step)
        coming = starts[unsigned(left.indices[unsigned(min(e + 2, stop - 1))] * step)]
        for ahead in range(0, signed(usual_length), 16):
            prefetch(items, coming + ahead)
            prefetch(values, coming + ahead)
            prefetch(values, coming + ahead + 8)
        source, weight = unsigned(left.indices[e] * step), left.data[e]
        first, last = unsigned(starts[source]), unsigned(starts[source + unsigned(1)])
        place = unsigned(additions) - first
        additions += signed(last - first)
        listing = additions <= len(sums.touched)
        if counting:
            numerator = spec.numerators[left.indices[e]]
            for p in range(first, last):
                item, value = items[p], values[p]
                if listing:
                    sums.touched[place + p] = item
                sums.a[item] += weight * value
                sums.z[item] += numerator * (weight if spec.user_side else value)
                sums.terms[item] += 1
        elif listing:
            for p in range(first, last):
                item = sums.touched[place + p] = items[p]
                sums.a[item] += weight * values[p]
        elif weight != 0:
            for p in range(first, last):
                sums.a[items[p]] += weight * values[p]
    return additions


@inner
def _score(spec: ScoringSpec, s: int, sums: _Sums, item: int) -> float:
    """Setting s's score of an item. It is 0 or NaN if there is none."""
    score = sums.a[item]
    if spec.normalized[s]:
        score = score / sums.z[item] * spec.factors[item]
    if spec.min_neighbors[s] > 1 and sums.terms[item] < spec.min_neighbors[s]:
        score = 0.0
    return score


@inner
def _take_leaders(
    scores: NDArray[np.float64], items: NDArray[np.uint32], n: int, workspace: Workspace
) -> int:
    """`find_leaders` among a few items. Their scores become 0, so an item may be repeated."""
    size, bar = signed(0), 0.0
    for item in items:
        score, scores[item] = scores[item], 0
        if score > bar and workspace.eligible[item]:
            workspace.found.keys[size], workspace.found.ids[size] = score, item
            size += 1
            if size == 2 * n + 4:
                bar, size = keep_best(workspace.found, size, n) * (1 - 1e-9), n
    return size


@inner
def _clear(
    values: NDArray[np.number], first: int, last: int, touched: NDArray[np.uint32], few: bool
) -> None:
    if few:
        for item in touched:
            values[item] = 0
    else:
        for place in range(unsigned(first), unsigned(last)):
            values[place] = 0
