"""RM1 for one user: ln sum_v L(v) p(i|v), where L(v) is the product of p(j|v) over the profile.

The likelihoods L span thousands of orders of magnitude, so one neighbour decides most sums, and
floating point sees ties that exact arithmetic does not. Near ties are settled by the difference
between the two sums, in which the neighbours who treat both items alike cancel.
"""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner, signed
from recsys_cli.kernels.relevance.neighborhood import NEAR, Neighborhood, rated_part, times

LOG_NEGLIGIBLE = -100.0
"""A neighbour whose ln L is this far below the largest gets the weight 0."""
RELIABLE = 1e-25
"""A mixture above this is not affected by such weights."""


@inner
def weigh_rm1(
    profile: NDArray[np.uint32],
    discount: float,
    c: NDArray[np.float64],
    around: Neighborhood,
    log_likelihoods: NDArray[np.float64],
    weights: NDArray[np.float64],
    unrated: NDArray[np.float64],
) -> float:
    """Write each ln L(v) and L(v) / max L, and return ln max L. `unrated` is scratch space."""
    log_c, top = 0.0, -np.inf
    for v in range(len(weights)):
        weights[v], log_likelihoods[v], unrated[v] = 1.0, 0.0, len(profile)
    for j in profile:
        log_c += np.log(c[j])
        for entry in range(around.starts[j], around.ends[j]):
            v = around.raters[entry]
            ratio = rated_part(entry, discount, around) / c[j] + around.b[v]
            weights[v], log_likelihoods[v] = times(weights[v], log_likelihoods[v], ratio)
            unrated[v] -= 1
    for v in range(len(weights)):
        if unrated[v] and around.b[v] == 0:
            log_likelihoods[v] = -np.inf
        else:
            log_b = np.log(around.b[v]) if unrated[v] else 0.0
            log_likelihoods[v] += log_c + np.log(weights[v]) + unrated[v] * log_b
            top = max(top, log_likelihoods[v])
    for v in range(len(weights)):
        below = log_likelihoods[v] - top
        weights[v] = np.exp(below) if below > LOG_NEGLIGIBLE else 0.0
    return top


@inner
def score_in_logs(
    item: int,
    background: float,
    discount: float,
    around: Neighborhood,
    log_likelihoods: NDArray[np.float64],
) -> float:
    """The score of an item whose mixture is not reliable. `background` is ln of its c part."""
    score = background
    for entry in range(around.starts[item], around.ends[item]):
        likelihood = log_likelihoods[around.raters[entry]]
        if likelihood > -np.inf:
            score = np.logaddexp(score, likelihood + np.log(rated_part(entry, discount, around)))
    return score


@inner
def outranks(
    item: int,
    other: int,
    discount: float,
    c: NDArray[np.float64],
    around: Neighborhood,
    log_likelihoods: NDArray[np.float64],
    gaps: NDArray[np.float64],
) -> bool:
    """Whether sum_v L(v) (p(item|v) - p(other|v)) is above 0. A tie goes to the lower index."""
    for v in range(len(gaps)):
        gaps[v] = 0
    for one, sign in ((signed(item), 1.0), (signed(other), -1.0)):
        for entry in range(around.starts[one], around.ends[one]):
            gaps[around.raters[entry]] += sign * rated_part(entry, discount, around)
    for v in range(len(gaps)):
        smoothed = around.b[v] * (c[item] - c[other])
        gaps[v] = gaps[v] + smoothed if abs(gaps[v] + smoothed) > NEAR * abs(smoothed) else 0.0
    ceiling = np.inf
    while True:
        top, difference, magnitude = -np.inf, 0.0, 0.0
        for v, likelihood in enumerate(log_likelihoods):
            if top < likelihood < ceiling and gaps[v] != 0:
                top = likelihood
        if top == -np.inf:
            return item < other
        for v, likelihood in enumerate(log_likelihoods):
            if top + LOG_NEGLIGIBLE < likelihood < ceiling and gaps[v] != 0:
                term = np.exp(likelihood - top) * gaps[v]
                difference, magnitude = difference + term, magnitude + abs(term)
        if abs(difference) > NEAR * magnitude:
            return difference > 0
        # The likeliest neighbours cancel each other, so those far below them decide.
        ceiling = top + np.log(NEAR) / 2
