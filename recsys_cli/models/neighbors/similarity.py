"""The similarities w(a,b) between two users, or two items.

With G(a,b) the sum over x of r(a,x) r(b,x), s(a) the sum of a's weights, T the sum of all weights
and D(a) the sum over b of G(a,b):

    dot            G(a,b)
    cosine         G(a,b) / (sqrt(G(a,a) G(b,b)) + shrinkage)
    asymmetric     G(a,b) / (G(a,a)^t G(b,b)^(1-t) + shrinkage)      Aiolli (RecSys 2013)
    probabilistic  (G(a,b) + mu D(a) / T) / (s(b) + mu)              Cañamares and Castells (2017)
    jaccard        both / (either + shrinkage), counting weights above 0
    pearson        the cosine, after taking each row's mean from its rated entries
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.kernels.cooccurrence import Index, build_index, with_rows
from recsys_cli.kernels.neighbors import Weighting
from recsys_cli.kernels.sparse import Csr, row_sums, select, totals, transpose

Side = Literal["user", "item"]
SimilarityName = Literal["cosine", "probabilistic", "jaccard", "pearson", "dot", "asymmetric"]
TermWeighting = Literal["none", "tf-idf", "bm25"]
Source = Literal["none", "tf-idf", "bm25", "jaccard", "pearson"]
"""How weights become the vectors whose products are G."""


@dataclass(frozen=True)
class Similarity:
    kind: SimilarityName = "cosine"
    mu: float = 0
    shrinkage: float = 0
    asymmetry: float = 0.5
    term_weighting: TermWeighting = "none"

    @property
    def source(self) -> Source:
        """Similarities with the same source share G."""
        if self.kind == "jaccard" or self.kind == "pearson":
            return self.kind
        return self.term_weighting


class Space:
    """The training users or items, as vectors of one source."""

    def __init__(self, feedback: Feedback, side: Side, source: Source) -> None:
        self.side, self.source = side, source
        if source == "bm25":
            counts = totals(feedback.user_items.indices, feedback.user_items.width)
            self._saturation = 1.2 * (0.25 + 0.75 * counts / (counts.mean() or 1))
        if source == "none":
            rows, columns = feedback.user_items, feedback.item_users
            self.index = build_index(*((rows, columns) if side == "user" else (columns, rows)))
        else:
            self.index = build_index(self._vectors(feedback))

    def index_for(self, histories: Feedback) -> Index:
        """The index that compares new users with the training users."""
        return with_rows(self.index, self._vectors(histories))

    def _vectors(self, feedback: Feedback) -> Csr:
        rows = feedback.rated if self.source == "pearson" else feedback.user_items
        if self.source == "jaccard":
            rows = rows.with_data(np.ones_like(rows.data))
        if self.source == "bm25":
            rows = rows.as_float64()
            rows = rows.with_data(2.2 * rows.data / (self._saturation[rows.indices] + rows.data))
        if self.source in ("tf-idf", "bm25"):
            idf = np.maximum(np.log(rows.width / (1 + rows.lengths)), 0)
            rows = rows.with_data(rows.data * np.repeat(idf, rows.lengths))
        if self.side == "item":
            rows = transpose(rows)
        return _centred(rows) if self.source == "pearson" else rows

    def weighting(self, similarity: Similarity, rows: Csr) -> Weighting:
        """w(a,b) for each a of an index's `rows`. All sums are in units of the index's step."""
        kind, step, known = similarity.kind, self.index.step, rows is self.index.rows
        mu, shrinkage = similarity.mu / step, similarity.shrinkage / step / step
        if kind == "dot":
            return Weighting(np.ones(self.index.rows.height), scale=step * step)
        if kind == "jaccard":
            return Weighting(self.index.rows.lengths, base=rows.lengths + shrinkage, overlap=1)
        if kind == "probabilistic":
            d = self._gram_sums if known else row_sums(rows, by_column=self._column_sums)
            prior = mu * d / (self._sums.sum() or 1)
            return Weighting(self._sums, base=mu, offset=prior, scale=step)
        own = self._squares if known else row_sums(rows, power=2)
        if kind == "asymmetric":
            t = similarity.asymmetry
            return Weighting(self._squares ** (1 - t), own**t, shrinkage)
        # Centred products whose sum is 0 leave rounding noise.
        least = 1e-12 if kind == "pearson" else 0
        return Weighting(self._squares, own, shrinkage, root=True, least=least)

    @cached_property
    def _sums(self) -> NDArray[np.float64]:
        return row_sums(self.index.rows)

    @cached_property
    def _squares(self) -> NDArray[np.float64]:
        return row_sums(self.index.rows, power=2)

    @cached_property
    def _column_sums(self) -> NDArray[np.float64]:
        return row_sums(self.index.columns)

    @cached_property
    def _gram_sums(self) -> NDArray[np.float64]:
        return row_sums(self.index.rows, by_column=self._column_sums)


def _centred(rated: Csr) -> Csr:
    """Each weight less its row's mean, where that is not 0."""
    means = np.repeat(row_sums(rated) / np.maximum(rated.lengths, 1), rated.lengths)
    centred = rated.data - means
    return select(rated.with_data(centred), np.abs(centred) > 1e-12 * means)


def reciprocal(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """1 / x, and 0 where x is 0."""
    return 1 / np.where(values > 0, values, np.inf)


def target_factors(feedback: Feedback) -> NDArray[np.float64]:
    """s(i) / D(i), by which probabilistic item kNN multiplies the score of item i."""
    d = row_sums(feedback.item_users, by_column=feedback.activity)
    return feedback.popularity * reciprocal(d)
