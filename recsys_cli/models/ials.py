"""Implicit alternating least squares (Hu, Koren and Volinsky, ICDM 2008)."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.als import Floats, padded
from recsys_cli.kernels.random import uniform_start
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.als import Objective, Side, Whitened, solve_block
from recsys_cli.models.base import Seeded, Weighted
from recsys_cli.models.factors import Factors
from recsys_cli.models.fitted import scoring_memory
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Arrays


@dataclass(frozen=True)
class IalsFactors(Factors):
    """Training users keep their fitted vectors. A new history is solved against `items`."""

    objective: Objective
    earlier_items: Whitened
    """What the training users were last solved against."""
    users: Whitened
    items: Whitened

    def vectors(self, histories: Csr, users: NDArray[np.int64] | None) -> Floats:
        if users is not None:
            return self.users.unpadded[users] @ self.items.carry
        rows, extra = np.arange(histories.height), self.objective.extra_penalties(histories)
        return solve_block(rows, histories, self.objective.alpha, extra, self.items)[0]

    def terms(self, history: Csr, user: int | None) -> NDArray[np.float64]:
        """The terms of section 5 of the paper. They share out the solver's small error equally."""
        if user is None:
            terms, vector = self.objective.terms(history, self.items), self.vectors(history, None)
        else:
            terms = self.objective.terms(history, self.earlier_items)
            terms = terms @ self.users.transform @ self.items.carry
            vector = self.vectors(history, np.array([user]))
        return terms + (vector - terms.sum(axis=0)) / max(len(terms), 1)


class Ials(Seeded, Weighted):
    """Matrix factorisation of the preferences r > 0, with confidence 1 + alpha r."""

    name = "ials"
    family_name = "Matrix factorisation"
    search_space = {
        "factors": {"from": 8, "to": 256, "log": True},
        "alpha": {"from": 0.1, "to": 100, "log": True},
        "regularization": {"from": 1, "to": 1000, "log": True},
        "weights": ["binary", "log", "graded"],
        "iterations": [12],  # Fewer scored worse on real data, and more gained under 0.5%.
    }
    free_parameters = ("iterations",)
    symbols = {"alpha": "α", "regularization": "λ", "regularization_exponent": "ν"}

    factors: int = Field(50, ge=1, le=2048)
    """The length of each user's and item's vector."""
    alpha: float = Field(1, ge=0, le=1e6)
    """How fast confidence grows with the weight."""
    regularization: float = Field(0.1, gt=0, le=1e12)
    """The L2 penalty on each user's and item's vector."""
    regularization_exponent: float = Field(0, ge=0, le=2)
    """Each penalty is multiplied by the row's sum of confidences to this power."""
    iterations: int = Field(20, ge=1, le=100_000)
    """Each solves for all users, then for all items."""

    def start(self, train: Training) -> NDArray[np.float64]:
        """The item factors before the first iteration."""
        start = uniform_start(train.feedback.item_users, self.factors, train.seed, "ials")
        return np.multiply(start, 0.1, out=start)

    def fit(self, train: Training) -> IalsFactors:
        return next(self._fits(train, [self.iterations]))

    def family(self) -> Hashable:
        return self.name, self.factors, self._objective()

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        """One fit passes through every number of iterations."""
        stops = sorted({model.iterations for model in models})
        fits = models[0]._fits(train, stops)
        lists = {stop: next(fits).rank(query, train.work) for stop in stops}
        return [lists[model.iterations] for model in models]

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        """The last two states, a step's solutions, the square matrices, and the scores."""
        factors = padded(self.factors) * (16.0 * users + 24.0 * items)
        return factors + 100.0 * self.factors**2 + scoring_memory(users, items)

    def _objective(self) -> Objective:
        return Objective(self.alpha, self.regularization, self.regularization_exponent)

    def _fits(self, train: Training, stops: list[int]) -> Iterator[IalsFactors]:
        """The fitted model after each of these ascending numbers of iterations."""
        objective, feedback = self._objective(), train.feedback
        solve_users, solve_items = (
            Side(rows, objective, self.factors, train.work).solve
            for rows in (feedback.user_items, feedback.item_users)
        )

        def iteration(_: int, state: Arrays) -> Arrays:
            items, *before = _last_steps(state)
            users = solve_users(items, before[0] if before else None)
            return [*solve_items(users, items), *users, *items]

        state: Arrays = objective.whiten([self.start(train)], np.ones(self.factors))
        for done, stop in zip([0, *stops], stops):
            state = train.work.iterate(iteration, state, stop - done, "fitting")
            items, users, earlier = _last_steps(state)
            yield IalsFactors(items.factors, items.unpadded.T, objective, earlier, users, items)


def _last_steps(state: Arrays) -> list[Whitened]:
    """A state holds the items, the users before them, and the items before those."""
    size = len(Whitened._fields)
    return [Whitened(*state[at : at + size]) for at in range(0, len(state), size)]
