"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recsys_cli.data.feedback import Weights
from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import build_index, fill_gram
from recsys_cli.kernels.linear import dense_product, sparse_product, transposed_product
from recsys_cli.kernels.sparse import Csr, row_sums, take_rows
from recsys_cli.models.base import Weighted
from recsys_cli.models.fitted import Explanation, Fitted, RowScorer, scoring_memory
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.linear.cholesky import TILE, inverse_root, multiply_by_transpose
from recsys_cli.models.training import Training
from recsys_cli.models.work import blocks_of
from recsys_cli.support import memory, threads
from recsys_cli.support.errors import InputError

# These three are bounds on the condition number of the matrix that is inverted.
SINGLE_PRECISION = 1e3
"""Up to here, binary data is solved in float32."""
EXPLICIT_INVERSE = 1e6
"""Beyond this, the user side applies the inverse's two factors, which loses fewer digits."""
MOST_CANCELLATION = 1e13


class Ease(Weighted):
    """A linear item-to-item model in closed form.

    W = I - P / diag(P), with P = (X'X + regularization I)^-1. It holds a square matrix of the
    items or of the users, whichever are fewer.
    """

    name = "ease"
    search_space = {"regularization": {"from": 1, "to": 100_000, "log": True}}
    symbols = {"regularization": "λ"}

    weights: Weights = "binary"
    """What the model sees of r = max(rating - threshold, 0): r, 1 where r > 0, or ln(1 + r)."""
    regularization: float = Field(500, gt=0, le=1e30)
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
        root = self._inverse_root(user_items, item_users, train)

        def leverages(items: NDArray[np.int64]) -> NDArray[np.float64]:
            rotated = dense_product(take_rows(item_users, items), root)
            return np.einsum("iu,iu->i", rotated, rotated, dtype=float)

        costs = (item_users.lengths + 1) * len(root)
        blocks = blocks_of(np.arange(item_users.height), costs, root[0].nbytes)
        diagonal = 1 - np.concatenate(threads.each(leverages, blocks))
        self._check_rounding(diagonal.min())
        scale = (1 / diagonal).astype(root.dtype)
        if self._condition(user_items, item_users) > EXPLICIT_INVERSE:
            return UserSide(item_users, root.T, root, scale, self.regularization)
        multiply_by_transpose(root)
        return UserSide(item_users, root, None, scale, self.regularization)

    def _inverse_root(self, rows: Csr, columns: Csr, train: Training) -> NDArray[np.floating]:
        """U with U U' = (A A' + regularization I)^-1, where A is `rows` and A' is `columns`."""
        size = rows.height
        single = self.weights == "binary" and self._condition(rows, columns) <= SINGLE_PRECISION
        dtype = np.dtype(np.float32 if single else np.float64)
        memory.require(dtype.itemsize * size**2, "EASE", "Raise its `regularization`.")
        diagonal = row_sums(rows, squared=True) + self.regularization

        def build() -> NDArray[np.floating]:
            index, gram = build_index(rows, columns), np.empty((size, size), dtype)
            threads.each(
                partial(fill_gram, index, gram=gram), blocks_of(np.arange(size), index.cost)
            )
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
        size, width = min(users, items), 4 if self.weights == "binary" else 8
        matrix = width * size * (size + (1 + threads.count()) * TILE)
        return matrix + 20 * ratings + 3 * scoring_memory(users, items, width)


@dataclass(frozen=True)
class UserSide(RowScorer):
    """EASE through Q = (X X' + regularization I)^-1, which is users x users.

    By Woodbury's identity, regularization P = I - X'Q X. So off its diagonal, W is X'Q X times
    `scale`. A history's own items, which are never recommended, do not get their true scores.
    """

    item_users: Csr
    first: NDArray[np.floating]
    """Q, or the factor of it that is applied first."""
    second: NDArray[np.floating] | None
    scale: NDArray[np.floating]
    """1 / (regularization diag(P))"""
    regularization: float

    def _solve(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        """Users x histories: Q X h for each history h.

        For the training row u, that is e(u) - regularization Q e(u), and e(u) adds to the
        history's own items alone.
        """
        if users is None:
            solved = self.first @ sparse_product(histories, self.item_users, self.first.dtype)
        else:
            solved = np.multiply(self.first[:, users], -self.regularization, order="C")
        return solved if self.second is None else self.second @ solved

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        scores = transposed_product(self.item_users, self._solve(histories, users))
        scores *= self.scale
        scores[histories.lengths == 0] = -np.inf
        return scores

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(query.histories.user_items, np.array([user]))
        starts = np.arange(len(items) + 1)
        scaled = Csr(starts, items.astype(np.uint32), self.scale[items], history.width)
        sources = take_rows(self.item_users, history.indices)
        weights = dense_product(sources, self._solve(scaled, None))
        return Explanation("item", history.indices, weights.T * history.data.astype(float))
