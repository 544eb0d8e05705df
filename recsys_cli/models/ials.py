"""Implicit alternating least squares (Hu, Koren and Volinsky, ICDM 2008)."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from recsys_cli.kernels.factors import solve_rows
from recsys_cli.kernels.sparse import Csr
from recsys_cli.kernels.vectors import GROUP, shape_for
from recsys_cli.models.base import Seeded, Weighted
from recsys_cli.models.factorization import gathered, row_blocks, uniform_start
from recsys_cli.models.training import Training
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays


class Factors(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    known: np.ndarray
    """The users who have a weight above 0."""


class Ials(Seeded, Weighted):
    """Matrix factorisation of the preferences r > 0, with confidence 1 + alpha r."""

    name = "ials"
    factors: int = Field(50, ge=1, le=2048)
    """The length of each user's and item's vector."""
    alpha: float = Field(1, ge=0, le=1e6)
    """How fast confidence grows with the weight."""
    regularization: float = Field(0.1, gt=0, le=1e12)
    """The L2 penalty, the same for every user and item."""
    iterations: int = Field(20, ge=1, le=100_000)
    """Each solves for all users, then for all items."""

    def start(self, train: Training) -> np.ndarray:
        """The item factors before the first iteration."""
        return 0.1 * uniform_start(train.feedback.item_users, self.factors, train.seed, "ials")

    def fit(self, train: Training) -> Factors:
        sides = train.feedback.user_items, train.feedback.item_users
        blocks = [row_blocks(rows, cost=25 + self.factors) for rows in sides]
        padding = -self.factors % GROUP
        items = np.pad(self.start(train), [(0, 0), (0, padding)]).astype(np.float32)
        users = np.zeros((sides[0].height, items.shape[1]), np.float32)

        def solve(side: int, old: np.ndarray, fixed: np.ndarray, gram: np.ndarray) -> Arrays:
            # In coordinates where Y'Y + regularization I is the identity, conjugate gradients
            # need no product with it and converge in a few steps.
            values, vectors = np.linalg.eigh(gram[: self.factors, : self.factors])
            scales = np.sqrt(np.maximum(values, 1e-7 * values[-1]) + self.regularization)
            there, back = (
                np.pad(matrix, (0, padding)).astype(np.float32)
                for matrix in (vectors * scales, (vectors / scales).T)
            )
            whitened = _times(fixed, back.T, blocks[1 - side])
            shared = sides[side], self.alpha, whitened, old, there, back
            parts = train.work.map(_solve_block, blocks[side], *shared)
            return gathered(parts)

        def iteration(_: int, state: Arrays) -> Arrays:
            users, gram = solve(0, *state)
            return [users, *solve(1, state[1], users, gram)]

        state = [users, items, _gram(items)]
        users, items, _ = train.work.iterate(iteration, state, self.iterations, "fitting")
        return Factors(users, np.ascontiguousarray(items.T), sides[0].lengths > 0)

    def score(self, fitted: Factors, users: np.ndarray) -> np.ndarray:
        scores = fitted.users[users] @ fitted.items
        scores[~fitted.known[users]] = -np.inf
        return scores

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        return 20.0 * self.factors * (users + items)


def _gram(factors: np.ndarray) -> np.ndarray:
    return (factors.T @ factors).astype(float)


def _times(factors: np.ndarray, matrix: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
    if factors.size < 1_000_000:
        return factors @ matrix
    product = np.empty_like(factors)
    spans = [slice(block[0], block[-1] + 1) for block in blocks]
    threads.each(lambda span: np.matmul(factors[span], matrix, out=product[span]), spans)
    return product


def _solve_block(
    block: np.ndarray,
    rows: Csr,
    alpha: float,
    whitened: np.ndarray,
    old: np.ndarray,
    there: np.ndarray,
    back: np.ndarray,
) -> Arrays:
    solved = old[block[0] : block[-1] + 1] @ there
    solve_rows(rows, int(block[0]), float(alpha), whitened, solved, shape_for(len(there)))
    solved = solved @ back
    return solved, _gram(solved)
