"""The fitted state of factor models: a score is a user's vector times an item's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_cli.evaluation.task import Query
from recsys_cli.kernels.products import dense_product, sampled_product
from recsys_cli.kernels.ranking import Candidates, Lists, rank_sparse
from recsys_cli.kernels.sparse import Csr, select, take_rows
from recsys_cli.models.fitted import Batch, Explanation, RowScorer

FEW_CANDIDATES = 0.02
"""Up to this share of the items, scoring them one by one beats a matrix product."""


@dataclass(frozen=True)
class Factors(RowScorer):
    """A user's vector is the sum over j of r(u, j) inputs[j], unless a subclass says otherwise."""

    inputs: NDArray[np.floating]
    """Items x factors."""
    outputs: NDArray[np.floating]
    """Factors x items."""

    def vectors(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        """Histories x factors."""
        return dense_product(histories, self.inputs)

    def terms(self, history: Csr, user: int | None) -> NDArray[np.floating]:
        """The items of one history x factors: what each adds to the user's vector."""
        return self.inputs[history.indices] * history.data[:, None]

    def first(self, count: int) -> "Factors":
        """The model of the first `count` factors alone."""
        return Factors(np.ascontiguousarray(self.inputs[:, :count]), self.outputs[:count])

    def scores(self, histories: Csr, users: NDArray[np.int64] | None) -> NDArray[np.floating]:
        scores = self.vectors(histories, users) @ self.outputs
        scores[histories.lengths == 0] = -np.inf
        return scores

    def rank_batch(self, batch: Batch) -> Lists:
        """Where each user has a few candidates of their own, only those are scored."""
        common, indptr, items, added = batch.candidates
        count = (indptr[batch.users + 1] - indptr[batch.users]).mean()
        if not added or count > FEW_CANDIDATES * len(common):
            return super().rank_batch(batch)
        wanted = take_rows(Csr(indptr, items, items, len(common)), batch.users)
        vectors = self.vectors(batch.histories, batch.training_rows)
        scores = sampled_product(vectors, self.outputs.T, wanted)
        scores = select(scores, np.repeat(batch.histories.lengths > 0, scores.lengths))
        own = Candidates(common, wanted.indptr, wanted.indices, added)
        return rank_sparse(np.arange(len(vectors)), scores, own, batch.n)

    def explain(self, query: Query, user: int, items: NDArray[np.int32]) -> Explanation:
        history = take_rows(query.histories.user_items, np.array([user]))
        terms = self.terms(history, user if query.known else None).astype(float)
        return Explanation("item", history.indices, (terms @ self.outputs[:, items]).T)
