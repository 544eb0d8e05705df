"""The fitted state of item-to-item models: score(u, i) = sum over j of r(u, j) W(j, i)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.products import dense_product
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.scoring import PLAIN, ScoringSpec, rank_product
from recsys_cli.kernels.sparse import Csr, take_rows, values_at
from recsys_cli.models.fitted import Explanation, RowScorer
from recsys_cli.models.work import Block, Work, blocks_of, rank_blocks
from recsys_cli.support.errors import InputError


class ItemWeights(RowScorer):
    """W is items x items, as a NumPy array, a SciPy sparse array or a `Csr`.

    W[j, i] is what one unit of weight on history item j adds to the score of item i. If W is sparse
    and has no negative entry, only items that score above 0 are recommended. Otherwise all items
    are ranked, whatever the sign of their scores. An empty history gets no list. With a `spec`,
    the scores are those of a normalised kNN, or of one with `min_neighbors`.
    """

    def __init__(self, weights: Any, spec: ScoringSpec = PLAIN) -> None:
        if hasattr(weights, "tocsr") and weights.ndim == 2:
            weights = Csr.from_scipy(weights)
        if isinstance(weights, Csr):
            self.weights: Csr | NDArray[np.floating] = weights.as_float64()
            shape, values = (weights.height, weights.width), weights.data
        else:
            values = np.asarray(weights)
            if values.dtype.kind not in "fiub":
                raise InputError(f"`ItemWeights` takes a matrix of numbers, not {values.dtype}.")
            precision = np.float32 if values.dtype == np.float32 else np.float64
            self.weights, shape = np.require(values, precision, ["C"]), values.shape
        lowest, highest = values.min(initial=0), values.max(initial=0)
        if not np.isfinite([lowest, highest]).all():
            raise InputError(
                "`ItemWeights` was given NaN or infinite weights. Look for a division by zero, "
                "for an item without training ratings."
            )
        self._shape, self._signed, self._spec = shape, lowest < 0, spec

    def rank(self, query: Query, work: Work) -> Lists:
        items = len(query.candidates.common)
        if self._shape != (items, items):
            raise InputError(
                f"`ItemWeights` was given a matrix of shape {self._shape}. It needs the shape "
                f"{(items, items)}: a row and a column for each item."
            )
        if not isinstance(self.weights, Csr) or self._signed:
            return super().rank(query, work)
        histories = ratings_for([self._spec], query.histories)
        return rank_sparse_product(histories, self.weights, self._spec, query, work)[0]

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        if isinstance(self.weights, Csr):
            # Only the rows of W that these histories use are handed to SciPy.
            used, columns = np.unique(histories.indices, return_inverse=True)
            left = histories._replace(indices=columns.astype(np.uint32), width=len(used))
            scores = (left.to_scipy() @ take_rows(self.weights, used).to_scipy()).toarray()
        else:
            scores = dense_product(histories, self.weights)
        scores[histories.lengths == 0] = -np.inf
        return scores

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(ratings_for([self._spec], query.histories), np.array([user]))
        weights: NDArray[np.floating]
        if isinstance(self.weights, Csr):
            weights = values_at(self.weights, history.indices, items)
        else:
            weights = self.weights[np.ix_(history.indices, items)]
        parts = self._spec.parts(items, history.indices, weights.T, history.data)
        return Explanation("item", history.indices, parts)


def ratings_for(specs: Sequence[ScoringSpec], feedback: Feedback) -> Csr:
    """Users x items. Ratings of weight 0 matter only to Z, so they are left out without it."""
    return feedback.rated if any(spec.counted_stages for spec in specs) else feedback.user_items


def rank_sparse_product(
    left: Csr, right: Csr, spec: ScoringSpec, query: Query, work: Work, targets: range | None = None
) -> list[Lists]:
    """The lists of each setting in `spec`. `left` has rows for every history of the query."""
    users, stages = query.users, len(spec.cuts) if spec.user_side else 1
    sources = left.indptr[(users + 1) * stages] - left.indptr[users * stages]
    costs = 2 * sources * (len(right.data) / left.width) + 100 * query.n * len(spec.stage)
    asked = query.candidates, query.n, targets

    def rank(block: Block) -> list[Lists]:
        rows = take_rows(left, (block[:, None] * stages + np.arange(stages)).ravel())
        return rank_product(block, rows.as_float64(), right, spec, *asked)

    return rank_blocks(work, rank, blocks_of(users, costs))
