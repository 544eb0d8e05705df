"""One half of an iteration of implicit ALS: solving for one side while the other is fixed.

With Y the fixed factors, a row with weights r_j and penalty p has the factors

    x = (Y'Y + p I + sum_j alpha r_j y_j y_j')^-1 sum_j (1 + alpha r_j) y_j.

Y is first whitened: it is turned and scaled so that Y'Y + p I is the identity for the least p.
Conjugate gradients then need no product with that matrix, and converge in a few steps. A solution
x stays in the coordinates that go with the whitened Y, in which x'y is still the score.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.als import Floats, padded, solve_rows
from recsys_cli.kernels.sparse import Csr, row_sums
from recsys_cli.kernels.vectors import shape_for
from recsys_cli.models.work import Work, blocks_of
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays
from recsys_cli.support.memory import aligned_zeros

SPAN_PRODUCTS = 5e7
SPAN_ROWS = 2048
"""A thread's share of a dense product has at least this many multiplications and rows."""
FACTORS_PER_ENTRY = 8
"""Starting from the last solution saves steps on a row's entries, but takes a dense product. It
pays while there are at most this many factors for each entry of the average row."""


class Whitened(NamedTuple):
    """One side's factors, ready for the other side to be solved against them."""

    factors: Floats
    """Rows x padded factors."""
    scales: NDArray[np.float64]
    """The true factors are `factors * scales`, and a solution's are `x / scales`."""
    transform: Floats
    """`factors` is this side's solution times `transform`."""
    carry: Floats
    """The other side's last whitened factors times `carry` are in a solution's coordinates."""

    @property
    def unpadded(self) -> Floats:
        return self.factors[:, : len(self.scales)]


@dataclass(frozen=True)
class Objective:
    alpha: float
    regularization: float
    exponent: float

    def penalty(self, width: int, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """regularization * c^exponent, with c the sum of confidences of rows with these weights."""
        return self.regularization * (width + self.alpha * weights) ** self.exponent

    def whiten(self, parts: Arrays, scales: NDArray[np.float64]) -> Whitened:
        """From runs of rows x factors, whose true values are `part / scales`."""
        height, size = sum(map(len, parts)), len(scales)
        factors = aligned_zeros((height, padded(size)))
        solved = np.concatenate(parts, out=factors[:, :size])
        step = max(SPAN_ROWS, int(SPAN_PRODUCTS / size**2))
        spans = [solved[at : at + step] for at in range(0, height, step)]
        gram = np.zeros((size, size))
        for share in threads.imap(lambda span: span.T @ span, spans):
            gram += share
        values, rotation = np.linalg.eigh(gram / np.outer(scales, scales))
        values = np.maximum(values, 1e-7 * values[-1])  # Less is only the rounding of float32.
        new = np.sqrt(values + self.penalty(height, np.zeros(1)))
        both = np.outer(scales, new)
        transform = (rotation / both).astype(np.float32)
        threads.each(lambda span: np.copyto(span, span @ transform), spans)
        return Whitened(factors, new, transform, (rotation * both).astype(np.float32))

    def extra_penalties(self, rows: Csr) -> Floats:
        """What each row's penalty has beyond the least, which whitening has taken in."""
        if not self.exponent:
            return np.zeros(rows.height, np.float32)
        extra = self.penalty(rows.width, row_sums(rows)) - self.penalty(rows.width, np.zeros(1))
        return extra.astype(np.float32)

    def terms(self, row: Csr, fixed: Whitened) -> NDArray[np.float64]:
        """Entries x factors: each entry's term of the one row's solution, computed directly."""
        y, gains = fixed.unpadded[row.indices].astype(float), self.alpha * row.data.astype(float)
        system = np.diag(1 + self.extra_penalties(row) / fixed.scales**2) + (y.T * gains) @ y
        return np.linalg.solve(system, y.T * (1 + gains)).T


class Side:
    """The users or the items, as the `rows` of weights that their vectors are solved from."""

    def __init__(self, rows: Csr, objective: Objective, factors: int, work: Work) -> None:
        self._objective, self._work = objective, work
        self._blocks = blocks_of(np.arange(rows.height), (rows.lengths + 10) * (25 + factors))
        self._problem = rows, objective.alpha, objective.extra_penalties(rows)
        self._warm = factors * rows.height <= FACTORS_PER_ENTRY * len(rows.indices)

    def solve(self, fixed: Whitened, previous: Whitened | None) -> Whitened:
        """This side's next factors, from the other side's and its own `previous` ones."""
        start = previous.factors if self._warm and previous else None
        problem = *self._problem, fixed, start
        parts = self._work.map(lambda block: solve_block(block, *problem), self._blocks)
        return self._objective.whiten([part for (part,) in parts], fixed.scales)


def solve_block(
    block: NDArray[np.int64],
    rows: Csr,
    alpha: float,
    extra: Floats,
    fixed: Whitened,
    previous: Floats | None = None,
) -> Arrays:
    """The solutions of a run of rows. They start from the `previous` whitened factors, or at 0."""
    span = slice(int(block[0]), block[-1] + 1)
    size, width = len(fixed.scales), fixed.factors.shape[1]
    solved, diagonal = aligned_zeros((len(block), width)), aligned_zeros((1, width))
    diagonal[0, :size] = fixed.scales**-2
    if previous is not None:
        np.matmul(previous[span, :size], fixed.carry, out=solved[:, :size])
    solve_rows(rows, span.start, alpha, fixed.factors, extra, diagonal, solved, shape_for(width))
    return [np.ascontiguousarray(solved[:, :size])]
