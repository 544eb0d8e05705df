"""RM1 for one user: ln sum_v L(v) p(i|v), where L(v) is the product of p(j|v) over the profile.

The likelihoods L span thousands of orders of magnitude, so one neighbour decides most sums, and
floating point sees ties that exact arithmetic does not. Near ties are settled by the difference
between the two sums, in which the neighbours who treat both items alike cancel.
"""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, signed
from recsys_cli.kernels.relevance.neighborhood import Neighborhood, entries_of, rating_at
from recsys_cli.kernels.relevance.scores import NEAR, times

LOG_NEGLIGIBLE = -100.0
"""A neighbour whose ln L is this far below the largest gets the weight 0."""
RELIABLE = 1e-25
"""A mixture above this is not affected by that."""


@inner
def weigh_rm1(
    profile: NDArray[np.uint32], around: Neighborhood, unrated: NDArray[np.float64]
) -> float:
    """Write each ln L(v), and L(v) / max L as the weight. Return ln max L."""
    c, b, weights, logs = around.c, around.b, around.weights, around.log_likelihoods
    log_c, top = 0.0, -np.inf
    for v in range(len(b)):
        weights[v], logs[v], unrated[v] = 1.0, 0.0, len(profile)
    for j in profile:
        log_c, inverse = log_c + np.log(c[j]), 1 / c[j]
        for entry in entries_of(j, around):
            v, a = rating_at(entry, around)
            weights[v], logs[v] = times(weights[v], logs[v], a * inverse + b[v])
            unrated[v] -= 1
    for v in range(len(b)):
        if unrated[v]:
            logs[v] += unrated[v] * np.log(b[v]) if b[v] else -np.inf
        if logs[v] > -np.inf:
            logs[v] += log_c + np.log(weights[v])
            top = max(top, logs[v])
    for v in range(len(b)):
        weights[v] = np.exp(logs[v] - top) if logs[v] - top > LOG_NEGLIGIBLE else 0.0
    return top


@inner
def score_in_logs(item: int, log_background: float, around: Neighborhood) -> float:
    """The score of an item whose mixture is not reliable, given ln sum_v L(v) b(v)."""
    score = log_background + np.log(around.c[item])
    for entry in entries_of(item, around):
        v, a = rating_at(entry, around)
        if around.log_likelihoods[v] > -np.inf:
            score = np.logaddexp(score, around.log_likelihoods[v] + np.log(a))
    return score


@inner
def outranks(item: int, rival: int, around: Neighborhood, gaps: NDArray[np.float64]) -> bool:
    """Whether sum_v L(v) (p(item|v) - p(rival|v)) is above 0. A tie goes to the lower index."""
    logs, ceiling = around.log_likelihoods, np.inf
    for v in range(len(logs)):
        gaps[v] = 0
    for one, sign in ((signed(item), 1.0), (signed(rival), -1.0)):
        for entry in entries_of(one, around):
            v, a = rating_at(entry, around)
            gaps[v] += sign * a
    for v in range(len(logs)):
        smoothed = around.b[v] * (around.c[item] - around.c[rival])
        gaps[v] = gaps[v] + smoothed if abs(gaps[v] + smoothed) > NEAR * abs(smoothed) else 0.0
    while True:
        top, difference, magnitude = -np.inf, 0.0, 0.0
        for v in range(len(logs)):
            if top < logs[v] < ceiling and gaps[v] != 0:
                top = logs[v]
        if top == -np.inf:
            return item < rival
        for v in range(len(logs)):
            if top + LOG_NEGLIGIBLE < logs[v] < ceiling and gaps[v] != 0:
                term = np.exp(logs[v] - top) * gaps[v]
                difference, magnitude = difference + term, magnitude + abs(term)
        if abs(difference) > NEAR * magnitude:
            return difference > 0
        ceiling = top + np.log(NEAR) / 2  # The likeliest cancel, so those far below them decide.
