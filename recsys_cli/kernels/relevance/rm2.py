"""RM2 for one user: the sum over the m profile items j of ln sum_v p(i|v) p(j|v).

With g(j) = sum_v p(j|v), Jensen's inequality bounds the score by a mixture of the neighbours:

    score(i) <= sum_j ln g(j) + m ln sum_v h(v) p(i|v),  h(v) = the mean over j of p(j|v) / g(j).

Both functions take a `table` with m numbers in a row: p(j|v) for each neighbour, then
sum_v b(v) p(j|v), and then a row of scratch space.
"""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import inner
from recsys_cli.kernels.relevance.neighborhood import Neighborhood, rated_part, times


@inner
def weigh_rm2(
    profile: NDArray[np.uint32],
    discount: float,
    c: NDArray[np.float64],
    around: Neighborhood,
    table: NDArray[np.float64],
    weights: NDArray[np.float64],
) -> float:
    """Write the table and each h(v), and return sum_j ln g(j)."""
    m, all_b, all_b_squared = len(profile), 0.0, 0.0
    smoothed, profile_c = table[-2 * m : -m], table[-m:]
    for place, j in enumerate(profile):
        profile_c[place] = c[j]
    for v in range(len(weights)):
        b, row = around.b[v], table[v * m : (v + 1) * m]
        weights[v], all_b, all_b_squared = 0.0, all_b + b, all_b_squared + b * b
        for place in range(m):
            row[place] = b * profile_c[place]
    product, logarithm, background = 1.0, 0.0, 0.0
    for place, j in enumerate(profile):
        g, weighted = all_b * c[j], all_b_squared * c[j]
        for entry in range(around.starts[j], around.ends[j]):
            v, a = around.raters[entry], rated_part(entry, discount, around)
            table[v * m + place] += a
            g, weighted = g + a, weighted + around.b[v] * a
        share, smoothed[place] = 1 / (g * m), weighted
        for entry in range(around.starts[j], around.ends[j]):
            weights[around.raters[entry]] += share * rated_part(entry, discount, around)
        background += share * c[j]
        product, logarithm = times(product, logarithm, g)
    for v in range(len(weights)):
        weights[v] += around.b[v] * background
    return logarithm + np.log(product)


@inner
def score_rm2(
    item: int, m: int, discount: float, c: float, around: Neighborhood, table: NDArray[np.float64]
) -> float:
    smoothed, sums = table[-2 * m : -m], table[-m:]
    for place in range(m):
        sums[place] = c * smoothed[place]
    for entry in range(around.starts[item], around.ends[item]):
        a, row = rated_part(entry, discount, around), table[around.raters[entry] * m :]
        for place in range(m):
            sums[place] += a * row[place]
    product, logarithm = 1.0, 0.0
    for place in range(m):
        product, logarithm = times(product, logarithm, sums[place])
    return logarithm + np.log(product)
