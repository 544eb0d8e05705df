"""RM2 for one user: the sum over the m profile items j of ln sum_v p(i|v) p(j|v).

With g(j) = sum_v p(j|v), Jensen's inequality bounds the score by a mixture of the neighbours:

    score(i) <= sum_j ln g(j) + m ln sum_v h(v) p(i|v),  h(v) = the mean over j of p(j|v) / g(j).

A `table` has rows of m numbers: scratch space, sum_v b(v) p(j|v), and p(j|v) for each neighbour.
"""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner
from recsys_cli.kernels.relevance.neighborhood import Neighborhood, entries_of, rating_at
from recsys_cli.kernels.relevance.scores import times


@inner
def weigh_rm2(
    profile: NDArray[np.uint32], around: Neighborhood, table: NDArray[np.float64]
) -> float:
    """Write the table, and h(v) as the weight. Return sum_j ln g(j)."""
    m, b, weights, all_b, all_b_squared = len(profile), around.b, around.weights, 0.0, 0.0
    c, smoothed, p = table, table[m:], table[2 * m :]
    for j, item in enumerate(profile):
        c[j] = around.c[item]
    for v in range(len(b)):
        weights[v], all_b, all_b_squared = 0.0, all_b + b[v], all_b_squared + b[v] ** 2
        row, own_b = p[v * m :], b[v]
        for j in range(m):
            row[j] = own_b * c[j]
    product, logarithm, background = 1.0, 0.0, 0.0
    for j, item in enumerate(profile):
        g, weighted = all_b * c[j], all_b_squared * c[j]
        for entry in entries_of(item, around):
            v, a = rating_at(entry, around)
            p[v * m + j], g, weighted = p[v * m + j] + a, g + a, weighted + b[v] * a
        share, smoothed[j] = 1 / (g * m), weighted
        for entry in entries_of(item, around):
            v, a = rating_at(entry, around)
            weights[v] += share * a
        background += share * c[j]
        product, logarithm = times(product, logarithm, g)
    for v in range(len(b)):
        weights[v] += b[v] * background
    return logarithm + np.log(product)


@inner
def score_rm2(item: int, m: int, around: Neighborhood, table: NDArray[np.float64]) -> float:
    sums, smoothed, c, product, logarithm = table, table[m:], around.c[item], 1.0, 0.0
    for j in range(m):
        sums[j] = c * smoothed[j]
    for entry in entries_of(item, around):
        v, a = rating_at(entry, around)
        row = table[(v + 2) * m :]
        for j in range(m):
            sums[j] += a * row[j]
    for j in range(m):
        product, logarithm = times(product, logarithm, sums[j])
    return logarithm + np.log(product)
