"""The leading singular vectors of a sparse matrix, by Chebyshev-filtered subspace iteration.

The method is that of Zhou, Saad, Tiago and Chelikowsky (2006). SciPy's Lanczos solvers follow one
vector, and so miss copies of a repeated singular value. GF-CF has one for each component of its
graph. A block of vectors finds them all.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.linear import dense_product
from recsys_cli.kernels.sparse import Csr, transpose
from recsys_cli.models.work import Work
from recsys_cli.support import threads
from recsys_cli.support.cache import Arrays

Matrix = NDArray[np.float64]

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
    vectors, values, _ = work.iterate(partial(gram.improve, count), [], MOST_ROUNDS, "decomposing")
    count = np.count_nonzero(values[:count] > 10 * NOISE * values[0])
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


@dataclass(frozen=True)
class Gram:
    """A A', whose eigenvectors are the left singular vectors of A."""

    rows: Csr
    columns: Csr
    """The transpose of `rows`."""

    def times(self, vectors: Matrix) -> Matrix:
        return dense_product(self.rows, dense_product(self.columns, vectors))

    def improve(self, count: int, number: int, state: Arrays) -> Arrays:
        """One round. The state is the vectors, their values, and whether `count` are found."""
        if not state:
            shape = self.rows.height, _block_size(count, self.rows.height)
            vectors, cut, degree = np.random.default_rng(0).standard_normal(shape), 0.0, 1
        else:
            vectors, values, found = state
            if found:
                return state
            cut = max(min(values[-1], 0.98 * values[:count][-1]), NOISE * values[0])
            growth = np.arccosh(2 * values[0] / cut - 1)
            degree = int(np.clip(np.log(MOST_GAIN) / growth, 1, min(2 * 2**number, MOST_DEGREE)))
        basis, images = np.empty_like(vectors), np.empty_like(vectors)

        def filter_panel(first: int) -> None:
            panel = np.s_[:, first : first + PANEL]
            basis[panel] = filtered = self._filtered(vectors[panel].copy(), cut, degree)
            images[panel] = self.times(filtered)

        threads.each(filter_panel, range(0, vectors.shape[1], PANEL))
        values, rotation = _ritz_pairs(*threads.each(basis.T.__matmul__, [basis, images]))
        vectors, residuals = threads.each(lambda part: part @ rotation, [basis, images])
        residuals -= np.multiply(vectors, values, out=basis)
        errors = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        found = (errors <= TOLERANCE * values + NOISE * values[0])[:count].all()
        return [vectors, values, np.array(found)]

    def _filtered(self, vectors: Matrix, cut: float, degree: int) -> Matrix:
        """Apply the Chebyshev polynomial that stays small on the eigenvalues from 0 to `cut`."""
        if not cut:
            return self.times(vectors)
        previous, current = vectors, self.times(vectors) * (2 / cut) - vectors
        for _ in range(degree - 1):
            previous, current = current, self.times(current) * (4 / cut) - 2 * current - previous
        return current


def _ritz_pairs(overlaps: Matrix, projected: Matrix) -> tuple[Matrix, Matrix]:
    """The eigenvalues within a basis B, falling, and the matrix that turns B into their vectors.

    `overlaps` is B'B and `projected` is B'A A'B. B may have lost some of its rank to rounding.
    """
    lengths = np.sqrt(overlaps.diagonal())
    spreads, axes = np.linalg.eigh(overlaps / lengths / lengths[:, None])
    whiten = axes / lengths[:, None] / np.sqrt(np.maximum(spreads, 1e-14 * spreads[-1]))
    values, rotation = np.linalg.eigh(whiten.T @ projected @ whiten)
    return values[::-1].copy(), whiten @ rotation[:, ::-1]
