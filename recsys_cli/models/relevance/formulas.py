"""Relevance models under four smoothings (Valcarce, Parapar and Barreiro, ECIR 2015).

With j over the items of a user's profile, and v over the user's neighbours, item i scores

    RM1:  ln sum_v p(i|v) prod_j p(j|v)
    RM2:  sum_j ln sum_v p(i|v) p(j|v)

`smooth` defines p(i|v). `score_parts` states both scores in NumPy, for a few items. The kernels in
`kernels/relevance` find the items that score highest, whatever the smoothing.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.ranking import rounded
from recsys_cli.kernels.relevance import SmoothedModels
from recsys_cli.kernels.sparse import row_sums, values_at

Smoothing = Literal["jelinek-mercer", "dirichlet", "absolute-discounting", "additive"]


def collection_model(feedback: Feedback) -> NDArray[np.float64]:
    """p(i|C), each item's share of all weights."""
    return feedback.popularity / (feedback.popularity.sum() or 1)


def smooth(feedback: Feedback, smoothing: Smoothing, amounts: Sequence[float]) -> SmoothedModels:
    """p(i|v) for each amount, as scale(v) max(r(v,i) - discount, 0) + b(v) c(i).

    With s(v) the sum of v's weights r, and M items:

        jelinek-mercer        (1 - lambda) r(v,i) / s(v) + lambda p(i|C)
        dirichlet             (r(v,i) + mu p(i|C)) / (s(v) + mu)
        absolute-discounting  (max(r(v,i) - delta, 0) + p(i|C) sum_j min(r(v,j), delta)) / s(v)
        additive              (r(v,i) + gamma) / (s(v) + gamma M)
    """
    r, s = feedback.user_items, np.where(feedback.activity > 0, feedback.activity, 1)
    amount, c = np.array(amounts, float)[:, None], collection_model(feedback)
    discount, ones = np.zeros(len(amounts)), np.ones((len(amounts), len(s)))
    if smoothing == "jelinek-mercer":
        scale, b = (1 - amount) / s, amount * ones
    elif smoothing == "dirichlet":
        scale, b = 1 / (s + amount), amount / (s + amount)
    elif smoothing == "absolute-discounting":
        discount = amount.ravel()
        taken = np.array([row_sums(r.with_data(np.minimum(r.data, delta))) for delta in discount])
        scale, b = ones / s, taken / s
    else:
        prior, c = amount * r.width, np.full(r.width, 1 / r.width)
        scale, b = 1 / (s + prior), prior / (s + prior)
    order = np.argsort(-rounded(c), kind="stable").astype(np.uint32)
    return SmoothedModels(r, scale, discount, b, c, order)


def probabilities(
    models: SmoothedModels, users: NDArray[np.integer], items: NDArray[np.integer]
) -> NDArray[np.float64]:
    """p(i|v) under the first amount, as users x items. The items are distinct."""
    a, b = models.parts(users)
    return np.nan_to_num(values_at(a, np.arange(len(users)), items)) + np.outer(b, models.c[items])


def score_parts(
    is_rm2: bool, p_i: NDArray[np.float64], p_j: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each score in parts, as items x neighbours, from p(i|v) and p(j|v) with a row for each v.

    A neighbour's share is their responsibility: their term's fraction of the sum over v. RM2 has
    one such sum for each profile item, and takes the mean.
    """
    if is_rm2:
        sums = p_i.T @ p_j
        scores = np.log(sums).sum(axis=1, keepdims=True)
        shares = p_i.T * ((1 / sums) @ p_j.T) / p_j.shape[1]
    else:
        with np.errstate(divide="ignore"):
            terms = np.log(p_i.T) + np.log(p_j).sum(axis=1)
        scores = np.logaddexp.reduce(terms, axis=1, keepdims=True)
        shares = np.exp(terms - scores)
    return np.asarray(shares * scores)
