"""PureSVD (Cremonesi, Koren and Turrin, RecSys 2010)."""

from collections.abc import Hashable, Sequence
from typing import Self

from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Binary
from recsys_cli.models.factors import Factors
from recsys_cli.models.fitted import scoring_memory
from recsys_cli.models.linear.svd import singular_vectors, svd_memory
from recsys_cli.models.training import Training


class PureSvd(Binary):
    """A history is projected on the leading singular vectors of the data.

    W = V V', where V holds the first `factors` right singular vectors of X.
    """

    name = "pure-svd"
    family_name = "Matrix factorisation"
    search_space = {"factors": [1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512]}
    free_parameters = ("factors",)

    factors: int = Field(16, ge=1)
    """The number of singular vectors."""

    def fit(self, train: Training) -> Factors:
        vectors = singular_vectors(train.feedback.user_items, self.factors, train.work)
        return Factors(vectors, vectors.T)

    def family(self) -> Hashable:
        return self.name

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        largest = max(models, key=lambda model: model.factors).fit(train)
        return [largest.first(model.factors).rank(query, train.work) for model in models]

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        return svd_memory(users, items, ratings, self.factors) + scoring_memory(users, items)
