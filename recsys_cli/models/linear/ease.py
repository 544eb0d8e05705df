"""EASE (Steck, WWW 2019)."""

from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import Field

from recsys_cli.kernels.cooccurrence import build_index, fill_gram
from recsys_cli.kernels.factors import multiply_rows
from recsys_cli.kernels.sparse import Csr, take_rows
from recsys_cli.models.base import Weighted
from recsys_cli.models.training import Training
from recsys_cli.models.work import blocks_of
from recsys_cli.support import threads
from recsys_cli.support.console import progress
from recsys_cli.support.errors import InputError

PANEL = 256


class Inverse(NamedTuple):
    weights: Csr
    matrix: np.ndarray
    """-P"""
    scale: np.ndarray
    """1 / diag(P)"""


class Ease(Weighted):
    """A linear item-to-item model in closed form. It holds an items x items matrix."""

    name = "ease"
    regularization: float = Field(500, gt=0, le=1e30)
    """The L2 penalty on the item weights."""

    def fit(self, train: Training) -> Inverse:
        """With P = (R'R + regularization I)^-1, item j adds -r(u,j) P(j,i) / P(i,i) to item i."""
        index = build_index(train.feedback.item_users, train.feedback.user_items)
        items = np.arange(len(index.reach))
        matrix = np.empty((len(items), len(items)))
        threads.each(partial(fill_gram, index, gram=matrix), blocks_of(items, index.cost))
        matrix[items, items] += self.regularization
        if self.regularization < 1e-12 * matrix.diagonal().max():
            raise InputError("EASE's `regularization` is lost in rounding on this data. Raise it.")
        _invert_and_negate(matrix)
        return Inverse(train.feedback.user_items, matrix, -1 / matrix.diagonal())

    def score(self, fitted: Inverse, users: np.ndarray) -> np.ndarray:
        profiles, scores = (
            take_rows(fitted.weights, users),
            np.zeros((len(users), len(fitted.scale))),
        )
        multiply_rows(profiles, 0, fitted.matrix, scores)
        scores *= fitted.scale
        scores[profiles.lengths == 0] = -np.inf
        return scores

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        return 8.0 * items * (items + 4 * PANEL) + 10 * ratings


def _invert_and_negate(matrix: np.ndarray) -> None:
    """Gauss-Jordan sweeps, in place, on the lower half of a positive definite matrix.

    LAPACK does the same arithmetic, but its rounding depends on the number of threads.
    """
    size = len(matrix)
    panels = [slice(start, min(start + PANEL, size)) for start in range(0, size, PANEL)]
    for pivot in progress(panels, "inverting"):
        column = np.vstack([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
        inverse = np.linalg.inv(column[pivot])
        inverse = (inverse + inverse.T) / 2
        threads.each(partial(_sweep, matrix, pivot, column, inverse), panels[::-1])
        matrix[pivot, pivot] = -inverse
    threads.each(lambda p: np.copyto(matrix[: p.start, p], matrix[p, : p.start].T), panels)


def _sweep(
    matrix: np.ndarray, pivot: slice, column: np.ndarray, inverse: np.ndarray, rows: slice
) -> None:
    if rows == pivot:
        return
    factors = column[rows] @ inverse
    matrix[rows, : rows.stop] -= factors @ column[: rows.stop].T
    if rows.start > pivot.start:
        matrix[rows, pivot] = factors
    else:
        matrix[pivot, rows] = factors.T
