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
from recsys_cli.kernels.shortlist import Sieve, sieve_for
from recsys_cli.kernels.sparse import Csr, transpose
from recsys_cli.kernels.vectors import prefetch

LISTED_SHARE = 1 / 4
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
    terms: NDArray[np.int32]
    scores: NDArray[np.float64]
    touched: NDArray[np.uint32]
    """The items that have a term, while they are few."""
    seen: NDArray[np.bool_]


def rank_product(
    users: NDArray[np.int64],
    left: Csr,
    right: Csr,
    spec: ScoringSpec,
    candidates: Candidates,
    n: int,
    targets: range | None = None,
) -> Lists:
    """Settings x users x ranks. `left` has the rows of `users` alone, and both are in float64.

    If all of `right` lies in the columns `targets`, saying so saves time.
    """
    lists, size = empty_lists(len(spec.stage), len(users), n), right.width
    targets, counted = targets or range(size), spec.counted_stages
    extra = size if counted else 0
    sums = _Sums(
        np.zeros(size),
        np.zeros(extra),
        np.zeros(extra, np.int32),
        np.empty(extra),
        np.empty(size + 1, np.uint32),
        np.zeros(size, bool),
    )
    items = np.arange(targets.start, targets.stop, dtype=np.uint32)
    buffers = sums, sieve_for(size), workspace_for(candidates)
    _rank_product(users, left, right, items, spec, counted, candidates, *buffers, lists)
    return lists


@kernel
def _rank_product(
    users: NDArray[np.int64],
    left: Csr,
    right: Csr,
    items: NDArray[np.uint32],
    spec: ScoringSpec,
    counted: int,
    candidates: Candidates,
    sums: _Sums,
    sieve: Sieve,
    workspace: Workspace,
    lists: Lists,
) -> None:
    stages, n = len(spec.cuts), lists.items.shape[2]
    for u in range(len(users)):
        enter(candidates, users[u], workspace.eligible)
        own = candidates.exceptions[candidates.indptr[users[u]] : candidates.indptr[users[u] + 1]]
        touched, room, scored = signed(0), signed(LISTED_SHARE * len(items)), items
        for stage in range(stages):
            row = u * stages + stage if spec.user_side else u
            start, stop = left.indptr[row], left.indptr[row + 1]
            sources, weights = left.indices[start:stop], left.data[start:stop]
            step, shift = (1, 0) if spec.user_side else (stages, stage)
            starts = right.indptr[shift:]
            for source in sources:
                if room < 0:
                    break
                room -= starts[source * step + 1] - starts[source * step]
            touched = _add(
                sources,
                weights,
                starts,
                step,
                right,
                spec,
                stage < counted,
                room >= 0,
                touched,
                sums,
            )
            scored = sums.touched[:touched] if room >= 0 else items
            among, consecutive = scored, room < 0
            if candidates.added:
                among, consecutive = own, False
            for s in range(len(spec.stage)):
                if spec.stage[s] == stage:
                    scores = sums.a
                    if spec.normalized[s] or spec.min_neighbors[s] > 1:
                        _score_with_z(spec, s, among, consecutive, sums)
                        scores = sums.scores
                    size = find_leaders(scores, 0.0, among, consecutive, n, sieve, workspace)
                    write_list(workspace, size, lists.items[s, u], lists.scores[s, u])
        for item in sums.touched[:touched]:
            sums.seen[item] = False
        _clear(sums.a, scored, room < 0)
        if counted:
            _clear(sums.z, scored, room < 0)
            _clear(sums.terms, scored, room < 0)
        leave(candidates, users[u], workspace.eligible)


@inner
def _add(
    sources: NDArray[np.uint32],
    weights: NDArray[np.float64],
    starts: NDArray[np.int64],
    step: int,
    right: Csr,
    spec: ScoringSpec,
    counting: bool,
    listing: bool,
    touched: int,
    sums: _Sums,
) -> int:
    """Add each source's row of `right` to the sums. Return the new number of touched items."""
    items, values, final = right.indices, right.data, len(sources) - 1
    for e in range(len(sources)):
        prefetch(starts, sources[unsigned(min(e + 8, final))] * step)
        coming = starts[unsigned(sources[unsigned(min(e + 2, final))] * step)]
        for ahead in range(0, 48, 8):
            prefetch(items, coming + ahead)
            prefetch(values, coming + ahead)
        row, weight = sources[e] * step, weights[e]
        first, last = unsigned(starts[row]), unsigned(starts[row + 1])
        if weight != 0:
            for p in range(first, last):
                sums.a[items[p]] += weight * values[p]
        if counting:
            numerator = spec.numerators[sources[e]]
            for p in range(first, last):
                sums.z[items[p]] += numerator * (weight if spec.user_side else values[p])
                sums.terms[items[p]] += 1
        if listing:
            for p in range(first, last):
                item = items[p]
                sums.touched[unsigned(touched)] = item
                touched += not sums.seen[item]
                sums.seen[item] = True
    return touched


@inner
def _score_with_z(
    spec: ScoringSpec, s: int, among: NDArray[np.uint32], consecutive: bool, sums: _Sums
) -> None:
    """Write setting s's score for each item `among` to `sums.scores`, with 0 for no score."""
    normalized, needed = spec.normalized[s], spec.min_neighbors[s]
    first = unsigned(among[0] if consecutive else 0)
    for p in range(unsigned(len(among))):
        item = first + p if consecutive else unsigned(among[p])
        score = sums.a[item] / sums.z[item] * spec.factors[item] if normalized else sums.a[item]
        sums.scores[item] = score if sums.terms[item] >= needed else 0.0


@inner
def _clear(values: NDArray[np.number], items: NDArray[np.uint32], consecutive: bool) -> None:
    if consecutive:
        for item in range(unsigned(items[0]), unsigned(items[0] + len(items))):
            values[item] = 0
    else:
        for item in items:
            values[item] = 0
