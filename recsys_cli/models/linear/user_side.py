"""EASE's fitted state where there are fewer users than items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.products import dense_product, transposed_product
from recsys_cli.kernels.sparse import Csr, take_rows
from recsys_cli.models.fitted import Explanation, RowScorer


@dataclass(frozen=True)
class UserSide(RowScorer):
    """By Woodbury's identity, regularization P = I - X'Q X, and a training row has x(u) P = Q(u) X.

    The scores leave out the I of W = I - P / diag(P). It adds only to a history's own items, which
    are never recommended.
    """

    user_items: Csr
    item_users: Csr
    inverse: NDArray[np.floating]
    """Q = (X X' + regularization I)^-1, users x users."""
    scale: NDArray[np.floating]
    """For each item, 1 / (regularization P(i,i))."""
    regularization: float
    passes: int

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        if users is None:
            dense = histories.dense_columns(self.inverse.dtype)
            scores = np.multiply(self._residuals(dense).T, -self.scale, order="C")
        else:
            scores = transposed_product(self.item_users, self.inverse[users].T.copy())
            scores *= -self.regularization * self.scale
        scores[histories.lengths == 0] = -np.inf
        return scores

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(query.histories.user_items, np.array([user]))
        targets = np.zeros((history.width, len(items)), self.inverse.dtype)
        targets[items, np.arange(len(items))] = -self.scale[items]
        weights = self._residuals(targets)[history.indices]
        return Explanation("item", history.indices, weights.T * history.data.astype(float))

    def _residuals(self, columns: NDArray[np.floating]) -> NDArray[np.floating]:
        """Replace each column h by regularization P h, which is h - X'z with z = Q X h.

        Large counts make that a small difference of large terms. Each pass after the first
        corrects its rounding by iterative refinement.
        """
        solved = np.zeros((len(self.inverse), columns.shape[1]), columns.dtype)
        for _ in range(self.passes):
            misfit = dense_product(self.user_items, columns) - self.regularization * solved
            step = self.inverse @ misfit
            solved += step
            columns -= dense_product(self.item_users, step)
        return columns
