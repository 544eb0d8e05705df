"""GF-CF (Shen et al., "How Powerful is Graph Convolution for Recommendation?", CIKM 2021)."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.cooccurrence import dense_gram
from recsys_cli.kernels.products import sparse_product, transposed_product
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import Csr, take_rows, transpose
from recsys_cli.models.base import Amount, Binary
from recsys_cli.models.factors import Factors
from recsys_cli.models.fitted import (
    Batch,
    Explanation,
    RowScorer,
    rank_together,
    scoring_memory,
)
from recsys_cli.models.item_weights import ItemWeights
from recsys_cli.models.linear.svd import singular_vectors, svd_memory
from recsys_cli.models.training import Training

MOST_DENSE_ITEMS = 30_000


class GfCf(Binary):
    """A linear filter on the graph of users and items, plus an ideal low-pass filter.

    W = N'N + alpha Di^-1/2 V V' Di^1/2. Du and Di hold the row and column sums of X,
    N = Du^-1/2 X Di^-1/2, and V holds the first `factors` right singular vectors of N.
    """

    name = "gf-cf"
    family_name = "Graph filter"
    search_space = {
        "factors": [8, 16, 32, 64, 128, 256, 512],
        "alpha": [0, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 3],
    }
    free_parameters = ("factors", "alpha")
    symbols = {"alpha": "α"}

    factors: int = Field(256, ge=1)
    """The number of singular vectors that the low-pass filter lets through."""
    alpha: Amount = Field(0.1, le=1e10)
    """The weight of the low-pass filter."""

    def fit(self, train: Training) -> "GraphFilter":
        return self._filters([self], train)[0]

    def family(self) -> Hashable:
        return self.name

    @classmethod
    def rank_family(cls, models: Sequence[Self], train: Training, query: Query) -> list[Lists]:
        ordered = sorted(models, key=lambda model: model.factors if model.alpha else 0)
        lists = rank_together(cls._filters(ordered, train), query, train.work)
        by_model = dict(zip(ordered, lists))
        return [by_model[model] for model in models]

    @classmethod
    def _filters(cls, models: Sequence[Self], train: Training) -> list["GraphFilter"]:
        x = train.feedback.user_items
        users, items = np.sqrt(train.feedback.activity), np.sqrt(train.feedback.popularity)
        values = x.data / np.repeat(users, x.lengths) / items[x.indices]
        normalized = x.with_data(values.astype(np.float32))
        counts = [model.factors if model.alpha else 0 for model in models]
        vectors = singular_vectors(normalized, max(counts), train.work)
        roots = np.where(items > 0, items, 1).astype(np.float32)[:, None]
        largest = Factors(vectors / roots, (vectors * roots).T)
        low_passes = {count: largest.first(count) for count in set(counts)}
        linear = _linear_filter(normalized)
        return [GraphFilter(linear, low_passes[n], m.alpha) for m, n in zip(models, counts)]

    def working_memory(self, users: int, items: int, ratings: int) -> float:
        vectors = svd_memory(users, items, ratings, self.factors if self.alpha else 0)
        scores = scoring_memory(users, items)
        linear = 4 * items**2 if _stores_gram(users, items) else scores * users / items
        return vectors + linear + 4 * scores + 24 * ratings


def _linear_filter(normalized: Csr) -> "ItemWeights | ThroughUsers":
    if _stores_gram(normalized.height, normalized.width):
        return ItemWeights(dense_gram(transpose(normalized), normalized, np.float32))
    return ThroughUsers(transpose(normalized))


def _stores_gram(users: int, items: int) -> bool:
    """Whether N'N is small enough to hold, and so much smaller than N N' that this saves time."""
    return items <= min(users / 2, MOST_DENSE_ITEMS)


@dataclass(frozen=True)
class ThroughUsers(RowScorer):
    """W = N'N, applied as two sparse products."""

    item_users: Csr
    """N transposed."""

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        scores = transposed_product(self.item_users, sparse_product(histories, self.item_users))
        scores[histories.lengths == 0] = -np.inf
        return scores

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(query.histories.user_items, np.array([user]))
        sources, targets = (take_rows(self.item_users, rows) for rows in (history.indices, items))
        weights = (targets.to_scipy() @ sources.to_scipy().T).toarray()
        return Explanation("item", history.indices, weights * history.data)


@dataclass(frozen=True)
class GraphFilter(RowScorer):
    """The scores of `linear`, plus `alpha` times those of `low_pass`."""

    linear: ItemWeights | ThroughUsers
    low_pass: Factors
    alpha: float

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        return next(self._scores_of_all([self], histories))

    @classmethod
    def rank_batch_for_all(cls, scorers: Sequence[Self], batch: Batch) -> list[Lists]:
        return list(map(batch.rank, cls._scores_of_all(scorers, batch.histories)))

    @classmethod
    def _scores_of_all(
        cls, filters: Sequence[Self], histories: Csr
    ) -> Iterator[NDArray[np.floating]]:
        """Filters from one fit share `linear`, and those of as many factors share `low_pass`."""
        linear = filters[0].linear.scores(histories, None)
        for _, run in groupby(filters, lambda one: len(one.low_pass.outputs)):
            alike = list(run)
            smooth = alike[0].low_pass.vectors(histories, None) @ alike[0].low_pass.outputs
            yield from (one.alpha * smooth + linear for one in alike)

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        linear, smooth = (part.explain(query, user, items) for part in (self.linear, self.low_pass))
        return linear._replace(parts=linear.parts + self.alpha * smooth.parts)
