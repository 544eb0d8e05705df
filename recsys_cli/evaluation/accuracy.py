"""Accuracy metrics, as trec_eval defines them unless another source is named.

Each gives the credit of every hit. A user's value is the sum of their credits, and an item
group's part of that value is the sum over the hits in the group.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.metric import TopN

Credits = NDArray[np.float64]


def precision(lists: TopN) -> Credits:
    """P@n = hits / n, however short the list."""
    return np.full(len(lists.hits.row), 1 / lists.n)


def recall(lists: TopN) -> Credits:
    """R@n = hits / relevant."""
    return 1 / lists.relevant[lists.hits.row]


def capped_recall(lists: TopN) -> Credits:
    """CappedR@n = hits / min(n, relevant), as in Liang et al. (2018) and Steck (2019)."""
    return 1 / np.minimum(lists.relevant, lists.n)[lists.hits.row]


def snips_recall(lists: TopN) -> Credits:
    """The sum of 1 / p over the hits, over that sum for all relevant items (Yang et al. 2018)."""
    hits, judgements = lists.hits, lists.judgements
    weights = judgements.inverse_propensities
    assert weights is not None
    sums = judgements.total(judgements.gains.row_indices(), weights)
    return weights[hits.entry] / np.where(sums > 0, sums, 1)[hits.row]


def ndcg(lists: TopN) -> Credits:
    """The sum of gain / log2(rank + 1), over the same sum for the best list."""
    hits = lists.hits
    return hits.gain / np.log2(hits.rank + 1) / lists.judgements.ideal_dcg(lists.n)[hits.row]


def average_precision(lists: TopN) -> Credits:
    """The sum of the precision at each hit, over the number of relevant items."""
    return lists.hits.ordinals() / lists.hits.rank * recall(lists)


def hit(lists: TopN) -> Credits:
    """1 if there is any hit."""
    return np.where(lists.hits.ordinals() == 1, 1.0, 0.0)


def reciprocal_rank(lists: TopN) -> Credits:
    """1 / the rank of the first hit."""
    return hit(lists) / lists.hits.rank


ACCURACY: dict[str, Callable[[TopN], Credits]] = {
    "P": precision,
    "R": recall,
    "CappedR": capped_recall,
    "SNIPS-R": snips_recall,
    "nDCG": ndcg,
    "MAP": average_precision,
    "MRR": reciprocal_rank,
    "Hit": hit,
}
