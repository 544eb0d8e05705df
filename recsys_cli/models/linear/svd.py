"""The leading singular vectors of a sparse matrix, by Chebyshev-filtered subspace iteration.

The method is that of Zhou, Saad, Tiago and Chelikowsky (2006). SciPy's Lanczos solvers follow one
vector, and so miss copies of a repeated singular value. GF-CF has one for each component of its
graph. A block of vectors finds them all.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.products import dense_product
from recsys_cli.kernels.sparse import Csr, transpose
from recsys_cli.models.work import Work
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays

Matrix = NDArray[np.floating]

TOLERANCE = 1e-5
"""An eigenvector is found once its residual is this share of its eigenvalue."""
NOISE = 1e-12
"""This share of the largest eigenvalue cannot be told from 0."""
MOST_ROUNDS = 100
MOST_DEGREE = 12
MOST_GAIN = 1e16
"""A filter that favoured one vector more than this would drown the others in its rounding."""
PANEL = 32


def singular_vectors(matrix: Csr, count: int, work: Work) -> NDArray[np.float32]:
    """Columns x vectors: the right ones, by falling singular value, and no more than the rank."""
    if count == 0 or len(matrix.data) == 0:
        return np.zeros((matrix.width, 0), np.float32)
    matrix = matrix.with_data(matrix.data / np.float64(matrix.data.max()))
    wide = matrix.height < matrix.width
    gram = Gram(matrix, transpose(matrix)) if wide else Gram(transpose(matrix), matrix)
    vectors, _, values, _ = gram.leading_pairs(count, work)
    count = int(np.count_nonzero(values[:count] > 10 * NOISE * values[0]))
    vectors = np.ascontiguousarray(vectors[:, :count])
    if wide:
        vectors = dense_product(gram.columns, vectors / np.sqrt(values[:count]))
    return vectors.astype(np.float32)


def svd_memory(users: int, items: int, ratings: int, count: int) -> float:
    side = min(users, items)
    block = _block_size(count, side)
    panels = 8 * PANEL * threads.count() * (users + items + 3 * side)
    return block * (40.0 * side + 50 * block + 12 * items) + panels + 24 * ratings


def _block_size(count: int, side: int) -> int:
    """Further vectors keep the wanted ones apart from those that the filter damps."""
    return min(count + count // 4 + 16, side)


class Estimate(NamedTuple):
    """Approximate eigenvectors, in columns, by falling eigenvalue."""

    vectors: Matrix
    images: Matrix
    """The matrix times `vectors`."""
    values: NDArray[np.float64]
    found: NDArray[np.bool_]


@dataclass(frozen=True)
class Gram:
    """A A', whose eigenvectors are the left singular vectors of A."""

    rows: Csr
    columns: Csr
    """The transpose of `rows`."""

    def times(self, vectors: Matrix) -> Matrix:
        return dense_product(self.rows, dense_product(self.columns, vectors))

    def leading_pairs(self, count: int, work: Work) -> Estimate:
        estimate = self._start(count)
        for number in range(MOST_ROUNDS):
            if estimate.found[:count].all():
                break
            # The first estimates are too rough for a steep filter.
            step = partial(self._improve, count, min(4 * 2**number, MOST_DEGREE))
            estimate = Estimate(*work.iterate(step, estimate, 1, "decomposing"))
        return estimate

    def _start(self, count: int) -> Estimate:
        shape = self.rows.height, _block_size(count, self.rows.height)
        basis = np.random.default_rng(0).uniform(-1, 1, shape)
        images = np.empty(shape)

        def multiply(panel: slice) -> None:
            basis[:, panel] = vectors = self.times(basis[:, panel].copy())
            images[:, panel] = self.times(vectors)

        threads.each(multiply, _panels(shape[1]))
        return self._best_within(basis, images)

    def _improve(self, count: int, most_degree: int, _: int, estimate: Arrays) -> Estimate:
        """Apply a Chebyshev polynomial that stays small on the eigenvalues that are not wanted."""
        basis, images, values, found = estimate
        cut = max(min(values[-1], 0.98 * values[:count][-1]), NOISE * values[0])
        growth = np.arccosh(2 * values[0] / cut - 1)
        degree = int(np.clip(np.log(MOST_GAIN) / growth, 1, most_degree))

        def apply_filter(panel: slice) -> None:
            previous = basis[:, panel]
            current = images[:, panel] * (2 / cut) - previous
            for _ in range(degree - 1):
                following = self.times(current) * (4 / cut) - 2 * current - previous
                previous, current = current, following
            basis[:, panel], images[:, panel] = current, self.times(current)

        threads.each(apply_filter, [p for p in _panels(len(values)) if not found[p].all()])
        return self._best_within(basis, images)

    def _best_within(self, basis: Matrix, images: Matrix) -> Estimate:
        """The Rayleigh-Ritz estimate from the span of `basis`, which is overwritten."""
        overlaps, projected = threads.each(lambda part: basis.T @ part, [basis, images])
        lengths = np.sqrt(overlaps.diagonal())
        spreads, axes = np.linalg.eigh(overlaps / lengths / lengths[:, None])
        if spreads[0] < 1e-9:  # The columns are nearly dependent, which takes the slower QR.
            orthonormal = np.linalg.qr(basis).Q
            return self._best_within(orthonormal, self.times(orthonormal))
        whiten = axes / lengths[:, None] / np.sqrt(spreads)
        values, rotation = np.linalg.eigh(whiten.T @ projected @ whiten)
        values, rotation = values[::-1].copy(), whiten @ rotation[:, ::-1]
        vectors, images = threads.each(lambda part: part @ rotation, [basis, images])
        residuals = np.multiply(vectors, values, out=basis)
        residuals -= images
        errors = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        return Estimate(vectors, images, values, errors <= TOLERANCE * values + NOISE * values[0])


def _panels(size: int) -> list[slice]:
    return [slice(first, first + PANEL) for first in range(0, size, PANEL)]
