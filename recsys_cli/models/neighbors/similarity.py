"""The similarities: which matrix is multiplied by its transpose, and how G is then weighted."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.cooccurrence import Index, build_index
from recsys_cli.kernels.neighbors import Weighting
from recsys_cli.kernels.sparse import Csr, row_sums, transpose

Side = Literal["user", "item"]
SimilarityName = Literal["cosine", "probabilistic", "jaccard", "pearson"]


@dataclass(frozen=True)
class Similarity:
    kind: str
    """A SimilarityName, or `walk` for RP3beta."""
    mu: float = 0
    shrinkage: float = 0
    alpha: float = 1
    beta: float = 0

    @property
    def source(self) -> tuple[str, float]:
        """Similarities with the same source share their co-occurrences."""
        return "weights" if self.kind in ("cosine", "probabilistic") else self.kind, self.alpha


def gram_row_sums(feedback: Feedback, side: Side) -> np.ndarray:
    """D(a)"""
    if side == "user":
        return row_sums(feedback.user_items, by_column=feedback.popularity)
    return row_sums(feedback.item_users, by_column=feedback.activity)


class Space:
    """The users or the items, as vectors of one source."""

    def __init__(self, feedback: Feedback, side: Side, source: tuple[str, float]) -> None:
        by_user, self.d = side == "user", partial(gram_row_sums, feedback, side)
        self._weights = feedback.user_items if by_user else feedback.item_users
        across = feedback.item_users if by_user else feedback.user_items
        self.sums = feedback.activity if by_user else feedback.popularity
        kind, alpha = source
        self._rows, columns = self._weights, None
        if kind == "weights":
            columns = across
        elif kind == "jaccard":
            self._rows, columns = (m.with_data(np.ones_like(m.data)) for m in (self._rows, across))
        elif kind == "pearson":
            self._rows = _centred(feedback.rated if by_user else transpose(feedback.rated))
        else:
            self._rows = _walk_steps(self._weights, across, alpha)
        self.index: Index = build_index(self._rows, columns)

    def weighting(self, similarity: Similarity) -> Weighting:
        size, kind, shrinkage = self._rows.height, similarity.kind, similarity.shrinkage

        def form(
            own: np.ndarray | float,
            other: np.ndarray,
            base: np.ndarray | float,
            offset: np.ndarray | float = 0,
        ) -> Weighting:
            return Weighting(
                *(np.broadcast_to(part, size).astype(float) for part in (offset, own, other, base)),
                overlap=np.array(float(kind == "jaccard")),
                root=np.array(kind in ("cosine", "pearson")),
                # Centred sums that are 0 come out as rounding noise.
                least=np.array(1e-12 if kind == "pearson" else 0.0),
                noisy=np.array(kind in ("pearson", "walk")),
            )  # type: ignore[misc]

        if kind == "probabilistic":
            prior = similarity.mu * self.d() / (self.sums.sum() or 1)
            return form(1, self.sums, similarity.mu, offset=prior)
        if kind == "jaccard":
            return form(1, self._rows.lengths, self._rows.lengths + shrinkage)
        if kind == "walk":
            leaving = row_sums(_powers(self._weights, similarity.alpha))
            return form(self.sums**similarity.beta, leaving, 0)
        squares = row_sums(self._rows, squared=True)
        return form(squares, squares, shrinkage)


def _centred(rated: Csr) -> Csr:
    """Each weight less its row's mean."""
    lengths = rated.lengths
    means = np.repeat(row_sums(rated) / np.maximum(lengths, 1), lengths)
    centred = rated.data - means
    return rated.with_data(np.where(np.abs(centred) > 1e-12 * means, centred, 0.0))


def _powers(weights: Csr, alpha: float) -> Csr:
    return weights.with_data(weights.data.astype(float) ** alpha)


def _walk_steps(by_item: Csr, by_user: Csr, alpha: float) -> Csr:
    """r^alpha / sqrt(the user's sum of r^alpha): G(i,j) then sums the walks from j to i."""
    steps = _powers(by_item, alpha)
    return steps.with_data(steps.data / np.sqrt(row_sums(_powers(by_user, alpha)))[steps.indices])
