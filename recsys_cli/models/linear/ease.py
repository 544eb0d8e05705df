"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import dense_gram
from recsys_cli.kernels.products import dense_product, transposed_product
from recsys_cli.kernels.sparse import Csr, row_sums, take_rows
from recsys_cli.models.base import Binary
from recsys_cli.models.fitted import Explanation, Fitted, RowScorer, scoring_memory
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.linear.cholesky import TILE, inverse_root, multiply_by_transpose
from recsys_cli.models.training import Training
from recsys_cli.models.work import blocks_of
from recsys_cli.support import memory, threads
from recsys_cli.support.errors import InputError

# The first two are bounds on the condition number of the matrix that is inverted.
SINGLE_PRECISION = 1e3
"""Up to here, binary data is solved in float32."""
ONE_PASS = 1e5
"""Beyond this, the user side refines its solution for a new history."""
PASSES = 6
MOST_CANCELLATION = 1e13
"""A difference that is this many times smaller than its terms has too few digits left."""


class Ease(Binary):
    """A linear item-to-item model in closed form.

    W = I - P / diag(P), with P = (X'X + regularization I)^-1. It holds a square matrix of the
    items or of the users, whichever are fewer.
    """

    name = "ease"
    family_name = "Linear"
    search_space = {"regularization": {"from": 1, "to": 100_000, "log": True}}
    symbols = {"regularization": "λ"}

    regularization: float = Field(250, gt=0, le=1e30)
    """The L2 penalty on the item weights."""

    def fit(self, train: Training) -> Fitted:
        user_items, item_users = train.feedback.user_items, train.feedback.item_users
        if user_items.height < item_users.height:
            return self._fit_user_side(user_items, item_users, train)
        weights = self._inverse_root(item_users, user_items, train)
        multiply_by_transpose(weights)
        weights *= -1 / weights.diagonal()
        np.fill_diagonal(weights, 0)
        return ItemWeights(weights)

    def _fit_user_side(self, user_items: Csr, item_users: Csr, train: Training) -> "UserSide":
        """An item's leverage is |x(i)'U|^2, and regularization P(i,i) is 1 less that."""
        root = self._inverse_root(user_items, item_users, train)

        def leverages(items: NDArray[np.int64]) -> NDArray[np.float64]:
            rotated = dense_product(take_rows(item_users, items), root)
            return np.einsum("iu,iu->i", rotated, rotated, dtype=float)

        costs = (item_users.lengths + 1) * len(root)
        blocks = blocks_of(np.arange(item_users.height), costs, root[0].nbytes)
        diagonal = 1 - np.concatenate(threads.each(leverages, blocks))
        self._check_rounding(diagonal.min())
        multiply_by_transpose(root)
        scale = (1 / diagonal).astype(root.dtype)
        passes = 1 if self._condition(user_items, item_users) <= ONE_PASS else PASSES
        return UserSide(user_items, item_users, root, scale, self.regularization, passes)

    def _inverse_root(self, rows: Csr, columns: Csr, train: Training) -> NDArray[np.floating]:
        """U with U U' = (A A' + regularization I)^-1, where A is `rows` and A' is `columns`."""
        size = rows.height
        single = self._is_single(self._condition(rows, columns))
        dtype = np.dtype(np.float32 if single else np.float64)
        memory.require(dtype.itemsize * size**2, "EASE", "Raise its `regularization`.")
        diagonal = row_sums(rows, power=2) + self.regularization

        def build() -> NDArray[np.floating]:
            gram = dense_gram(rows, columns, dtype)
            np.fill_diagonal(gram, diagonal)
            return gram

        try:
            root = inverse_root(build, size, train.work)
        except np.linalg.LinAlgError:
            raise self._lost_in_rounding() from None
        self._check_rounding(1 / (diagonal * np.einsum("ij,ij->i", root, root)).max())
        return root

    def _condition(self, rows: Csr, columns: Csr) -> float:
        """A bound on the condition number: no eigenvalue is above the largest row sum."""
        return 1 + row_sums(rows, by_column=row_sums(columns)).max() / self.regularization

    def _is_single(self, condition: float) -> bool:
        return self.weights == "binary" and condition <= SINGLE_PRECISION

    def _check_rounding(self, share: float) -> None:
        """`share` is what a subtraction left of its terms."""
        if not share * MOST_CANCELLATION > 1:
            raise self._lost_in_rounding()

    def _lost_in_rounding(self) -> InputError:
        return InputError(
            f"EASE's `regularization` of {self.regularization:g} is lost in rounding on this data. "
            "Raise it, or choose `weights: log` or `binary`."
        )

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        # The largest row sum is not known yet. On sparse data it is about a 15th of the ratings.
        single = self._is_single(ratings / 15 / self.regularization)
        size, width = min(users, items), 4 if single else 8
        matrix = width * size * (size + (1 + threads.count()) * TILE)
        return matrix + 20 * ratings + 3 * scoring_memory(users, items, width)


@dataclass(frozen=True)
class UserSide(RowScorer):
    """The fitted state where there are fewer users than items.

    By Woodbury's identity, regularization P = I - X'Q X, and a training row has x(u) P = Q(u) X.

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
