"""RM2: score(u,i) = sum over the m profile items j of ln sum_v p(i|v) p(j|v).

With g(j) = sum_v p(j|v), Jensen's inequality gives

    score(u,i) <= sum_j ln g(j) + m ln sum_v h(v) p(i|v),  h(v) = the mean over j of p(j|v) / g(j).
"""

import numpy as np

from recsys_cli.kernels.jit import inner, signed, unsigned
from recsys_cli.kernels.ranking import Candidates, Workspace, write_list
from recsys_cli.kernels.relevance.circle import Circle, Language, mix, times
from recsys_cli.kernels.selection import nth_largest


@inner
def rank_rm2(
    user: int,
    profile: np.ndarray,
    language: Language,
    circle: Circle,
    candidates: Candidates,
    workspace: Workspace,
    items: np.ndarray,
    scores: np.ndarray,
) -> None:
    constant, n, (keys, ids) = _weigh(profile, language, circle), len(items), workspace.found
    if constant == -np.inf:
        return
    size = mix(user, language, circle, candidates, n, workspace)
    # Score the items in order of their bounds, a batch at a time, while any can still enter.
    scored, batch, least = signed(0), n + n // 2, 1e-320
    while True:
        waiting = scored
        for p in range(scored, size):
            key = keys[p]
            keys[waiting], ids[waiting] = key, ids[p]
            waiting += key >= least
        size = waiting
        if size == scored:
            break
        edge = 0.0
        if size - scored > batch:
            for p in range(scored, size):
                workspace.scratch.keys[p - scored] = keys[p]
            edge = nth_largest(workspace.scratch.keys, size - scored, batch)
        for p in range(scored, size):
            if keys[p] >= edge:
                item = ids[p]
                keys[p], ids[p] = keys[scored], ids[scored]
                keys[scored], ids[scored] = _score(item, profile, language, circle), item
                scored += 1
        if scored >= n:
            for p in range(scored):
                workspace.scratch.keys[p] = keys[p]
            nth = nth_largest(workspace.scratch.keys, scored, n)
            least = max(least, np.exp((nth - constant) / len(profile)) * (1 - 1e-9))
        batch *= 2
    size = signed(0)
    for p in range(scored):
        keys[size], ids[size] = keys[p], ids[p]
        size += keys[p] > -np.inf
    write_list(workspace, size, items, scores)


@inner
def _weigh(profile: np.ndarray, language: Language, circle: Circle) -> float:
    """Set `circle.weights` to h, prepare what `_score` needs, and return sum_j ln g(j)."""
    shared, g, smoothed, people = (
        circle.shared,
        circle.by_place[2],
        circle.by_place[1],
        circle.counts[0],
    )
    c = circle.by_place[0]
    all_b = all_b_squared = 0.0
    for v in range(people):
        all_b += language.b[circle.members[v]]
        all_b_squared += language.b[circle.members[v]] ** 2
    for j in range(len(profile)):
        c[j] = language.c[profile[j]]
        g[j], smoothed[j] = all_b * c[j], all_b_squared * c[j]
    for v in range(people):
        scale, b = language.scale[circle.members[v]], language.b[circle.members[v]]
        for p in range(unsigned(shared.indptr[v]), unsigned(shared.indptr[v + 1])):
            a = circle.by_shared[p] = scale * max(shared.data[p] - language.discount, 0)
            g[shared.indices[p]] += a
            smoothed[shared.indices[p]] += b * a
    product, logarithm, background = 1.0, 0.0, 0.0
    for j in range(len(profile)):
        product, logarithm = times(product, logarithm, g[j])
        g[j] = 1 / g[j]
        background += c[j] * g[j]
    for v in range(people):
        total = language.b[circle.members[v]] * background
        for p in range(unsigned(shared.indptr[v]), unsigned(shared.indptr[v + 1])):
            total += circle.by_shared[p] * g[shared.indices[p]]
        circle.weights[v] = total / len(profile)
    return logarithm + np.log(product)


@inner
def _score(item: int, profile: np.ndarray, language: Language, circle: Circle) -> float:
    shared, size = circle.shared, len(profile)
    c, smoothed, sums = circle.by_place[0], circle.by_place[1], circle.by_place[2]
    own = language.c[item]
    for j in range(size):
        sums[j] = own * smoothed[j]
    background, offer = 0.0, circle.last_offer[item]
    while offer >= 0:
        v = circle.offerer[offer]
        a = language.scale[circle.members[v]] * max(
            circle.offers.data[offer] - language.discount, 0
        )
        background += a * language.b[circle.members[v]]
        for p in range(unsigned(shared.indptr[v]), unsigned(shared.indptr[v + 1])):
            sums[shared.indices[p]] += a * circle.by_shared[p]
        offer = circle.earlier[offer]
    product, logarithm = 1.0, 0.0
    for j in range(size):
        product, logarithm = times(product, logarithm, sums[j] + background * c[j])
    return logarithm + np.log(product)
