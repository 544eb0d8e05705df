"""RM1: score(u,i) = ln sum_v p(i|v) L(v), where L(v) is the product of p(j|v) over u's profile.

The likelihoods L span thousands of orders of magnitude, so one neighbour decides most sums and
floating point sees ties that exact arithmetic does not. Near ties are settled by the difference
between the two sums, in which the neighbours who treat both items alike cancel.
"""

import numpy as np

from recsys_cli.kernels.jit import inner, signed, unsigned
from recsys_cli.kernels.ranking import LOWEST, Candidates, Workspace, round_score
from recsys_cli.kernels.relevance.circle import Circle, Language, mix, times
from recsys_cli.kernels.selection import nth_largest, sort_best
from recsys_cli.kernels.sparse import Csr

NEAR = 1e-9
"""Sums this close may be out of order."""
NOISE = 1e-11
"""A difference this small, beside its terms, is rounding."""
NEGLIGIBLE = 1e-25


@inner
def rank_rm1(
    user: int,
    profile: np.ndarray,
    weights: Csr,
    language: Language,
    circle: Circle,
    candidates: Candidates,
    workspace: Workspace,
    items: np.ndarray,
    scores: np.ndarray,
) -> None:
    people, likely, (keys, ids) = circle.counts[0], circle.likely, workspace.found
    _weigh(profile, language, circle)
    sort_best(likely, people, people, circle.scratch)
    top, smoothing = likely.keys[0], language.b[circle.members[likely.ids[0]]]
    if top == -np.inf:
        return
    for rank in range(people):
        weight = np.exp(likely.keys[rank] - top)
        circle.weights[likely.ids[rank]] = weight if weight > NEGLIGIBLE * smoothing else 0.0
    size = mix(user, language, circle, candidates, len(items), workspace)
    # Without smoothing, an item may rest on a neighbour whose weight underflows.
    in_logs = smoothing == 0
    for p in range(size if in_logs else 0):
        keys[p] = _log_sum(ids[p], language, circle)

    least = LOWEST if in_logs else 1e-320
    if size > len(items):
        for p in range(size):
            workspace.scratch.keys[p] = keys[p]
        nth = nth_largest(workspace.scratch.keys, size, len(items))
        least = max(least, nth - NEAR * abs(nth))
    kept = signed(0)
    for p in range(size):
        keys[kept], ids[kept] = keys[p], ids[p]
        kept += keys[p] >= least
    sort_best(workspace.found, kept, kept, workspace.scratch)

    listed = 0
    for p in range(kept):
        key, item, low, high = keys[p], ids[p], 0, listed
        while low < high:
            middle = (low + high) // 2
            near = scores[middle] - key <= NEAR * abs(key)
            if near and _outranks(item, items[middle], weights, language, circle):
                high = middle
            else:
                low = middle + 1
        if low < len(items):
            listed = min(listed + 1, len(items))
            for rank in range(listed - 1, low, -1):
                items[rank], scores[rank] = items[rank - 1], scores[rank - 1]
            items[low], scores[low] = item, key
    for rank in range(listed):
        score = round_score(scores[rank] if in_logs else top + np.log(scores[rank]))
        scores[rank] = min(score, scores[rank - 1]) if rank else score


@inner
def _weigh(profile: np.ndarray, language: Language, circle: Circle) -> None:
    """Fill `circle.likely` with ln L(v)."""
    shared, c = circle.shared, circle.by_place[0]
    all_c = 0.0
    for place in range(len(profile)):
        c[place] = language.c[profile[place]]
        all_c += np.log(c[place])
    for v in range(circle.counts[0]):
        scale, b = language.scale[circle.members[v]], language.b[circle.members[v]]
        unshared = len(profile) - (shared.indptr[v + 1] - shared.indptr[v])
        product, logarithm = 1.0, unshared * np.log(b) if unshared else 0.0
        for p in range(unsigned(shared.indptr[v]), unsigned(shared.indptr[v + 1])):
            a = scale * max(shared.data[p] - language.discount, 0)
            product, logarithm = times(product, logarithm, a / c[shared.indices[p]] + b)
        circle.log_likelihoods[v] = all_c + logarithm + np.log(product)
        circle.likely.keys[v], circle.likely.ids[v] = circle.log_likelihoods[v], v


@inner
def _log_sum(item: int, language: Language, circle: Circle) -> float:
    total, offer = -np.inf, circle.last_offer[item]
    while offer >= 0:
        v = circle.offerer[offer]
        a = language.scale[circle.members[v]] * circle.offers.data[offer]
        total = np.logaddexp(total, circle.log_likelihoods[v] + np.log(a))
        offer = circle.earlier[offer]
    return total


@inner
def _outranks(item: int, other: int, weights: Csr, language: Language, circle: Circle) -> bool:
    gap = language.c[item] - language.c[other]
    difference = magnitude = top = 0.0
    for rank in range(circle.counts[0]):
        member, likelihood = circle.members[circle.likely.ids[rank]], circle.likely.keys[rank]
        if abs(difference) <= NOISE * magnitude:
            difference, magnitude, top = 0.0, 0.0, likelihood
        weight = np.exp(likelihood - top)
        if likelihood == -np.inf or weight < NEGLIGIBLE * abs(difference):
            break
        ours = max(_rating(weights, member, item) - language.discount, 0)
        theirs = max(_rating(weights, member, other) - language.discount, 0)
        rated, smoothed = language.scale[member] * (ours - theirs), language.b[member] * gap
        difference += weight * (rated + smoothed)
        magnitude += weight * (abs(rated) + abs(smoothed))
    return item < other if abs(difference) <= NOISE * magnitude else difference > 0


@inner
def _rating(weights: Csr, user: int, item: int) -> float:
    low, high = weights.indptr[user], weights.indptr[user + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if weights.indices[middle] > item else (middle, high)
    return np.float64(weights.data[low]) if weights.indices[low] == item else 0.0
