"""The fitted state of item-to-item models: score(u, i) = sum over j of r(u, j) W(j, i)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.factors import multiply_rows
from recsys_cli.kernels.sparse import Csr, take_rows
from recsys_cli.models.fitted import Explanation, RowScorer


class ItemWeights(RowScorer):
    """W is items x items, as a `Csr`, a SciPy sparse array or a NumPy array.

    With sparse weights, only items that score above 0 are recommended.
    """

    def __init__(self, weights: Any) -> None:
        self.weights = weights.to_scipy() if isinstance(weights, Csr) else weights

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        if isinstance(self.weights, np.ndarray):
            scores = np.zeros((histories.height, histories.width), self.weights.dtype)
            multiply_rows(histories, 0, self.weights, scores)
            scores[histories.lengths == 0] = -np.inf
            return scores
        scores = (histories.to_scipy() @ self.weights).toarray()
        return np.where(scores > 0, scores, -np.inf)

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(query.histories.user_items, np.array([user]))
        weights = self.weights[np.ix_(history.indices, items)]
        weights = weights if isinstance(weights, np.ndarray) else weights.toarray()
        return Explanation("item", history.indices, weights.T * history.data.astype(float))
