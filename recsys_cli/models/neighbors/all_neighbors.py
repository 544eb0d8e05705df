"""Item kNN with every neighbour, for data with few users and many items, and no item pairs at all.

If w(i,j) = G(i,j) f(i) g(j), the product regroups as f * (((r(u,.) * g) R') R).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Candidates, Lists, rank_rows
from recsys_cli.kernels.sparse import row_sums, sums_over_entries
from recsys_cli.models.neighbors.neighborhoods import Variant
from recsys_cli.models.neighbors.similarity import Similarity, gram_row_sums
from recsys_cli.models.training import Training
from recsys_cli.models.work import blocks_of, joined
from recsys_cli.support.cache import Arrays

PAIR_COST = 10
"""Listing one pair of items takes about as long as this many steps of the regrouped product."""


def quicker_regrouped(variants: Sequence[Variant], feedback: Feedback) -> list[Variant]:
    users, items = feedback.data.shape
    separable = Similarity("cosine"), Similarity("probabilistic")
    if not (able := [v for v in variants if v.k == items and v.similarity in separable]):
        return []
    pairs = np.minimum(
        sums_over_entries(feedback.item_users, feedback.user_items.lengths), items
    ).sum()
    return able if users * len(feedback.user_items.indices) < PAIR_COST * pairs else []


class _Matrices(NamedTuple):
    user_items: Any
    item_users: Any
    rated: Any
    """1 for each rating."""
    inverse_norms: np.ndarray
    sums: np.ndarray
    d: np.ndarray


def rank_regrouped(variants: Sequence[Variant], train: Training, query: Query) -> list[Lists]:
    feedback, users, candidates, n = train.feedback, query.users, query.candidates, query.n
    norms, ratings = np.sqrt(row_sums(feedback.item_users, squared=True)), feedback.data.ratings
    matrices = _Matrices(
        feedback.user_items.to_scipy(),
        feedback.item_users.to_scipy(),
        ratings.with_data(np.ones(len(ratings.data))).to_scipy(),
        _over(1, norms),
        feedback.popularity,
        gram_row_sums(feedback, "item"),
    )
    blocks = blocks_of(users, len(variants) * len(ratings.indices), sizes=32.0 * len(norms))
    shared = variants, matrices, candidates, n
    return joined(train.work.map(_rank_block, blocks, *shared, title="scoring with all items"))


def _over(top: np.ndarray | float, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.inf)


def _rank_block(
    users: np.ndarray, variants: Sequence[Variant], m: _Matrices, candidates: Candidates, n: int
) -> Arrays:
    def through_users(profiles: Any) -> np.ndarray:
        """profiles G, as items x users."""
        return np.asarray(m.item_users @ (profiles @ m.item_users).toarray().T)

    lists = []
    for variant in variants:
        cosine = variant.similarity.kind == "cosine"
        scores = through_users(
            m.user_items[users] * (m.inverse_norms if cosine else _over(1, m.sums))
        )
        if variant.normalized:
            scores = _over(
                scores, through_users(m.rated[users] * (m.inverse_norms if cosine else 1))
            )
            scores *= 1 if cosine else m.sums[:, None]
        else:
            scores *= (m.inverse_norms if cosine else _over(m.sums, m.d))[:, None]
        scores = np.ascontiguousarray(scores.T)
        scores[scores <= 0] = -np.inf
        for row, user in zip(scores, users if variant.min_neighbors > 1 else []):
            row[~_enough_terms(m, user, variant.min_neighbors)] = -np.inf
        lists.append(rank_rows(scores, users, candidates, n))
    return [np.stack(field) for field in zip(*lists)]


def _enough_terms(m: _Matrices, user: int, needed: int) -> np.ndarray:
    """The items that co-occur with at least `needed` of those that the user rated."""
    likers = m.item_users[m.rated.indices[m.rated.indptr[user] : m.rated.indptr[user + 1]]]
    shared = np.bincount(likers.indices, minlength=likers.shape[1])
    # One liker who shares enough settles it. Only those who share less need counting in full.
    few = np.flatnonzero((shared > 0) & (shared < needed))
    terms = np.bincount(
        (likers[:, few] @ m.user_items[few]).indices, minlength=m.user_items.shape[1]
    )
    return (terms >= needed) | ((shared >= needed) @ m.user_items > 0)
