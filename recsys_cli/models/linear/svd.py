"""The leading right singular vectors of a sparse matrix."""

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.work import Work
from recsys_cli.support.cache import Arrays


def singular_vectors(matrix: Csr, count: int, work: Work) -> NDArray[np.float32]:
    """Columns x vectors, the largest singular value first. There are no more than the rank."""
    return work.map(_decompose, [np.array([count])], matrix, title="singular vectors")[0][0]


def _decompose(block: NDArray[np.int64], matrix: Csr) -> Arrays:
    from scipy.sparse.linalg import svds

    count, side = int(block[0]), min(matrix.height, matrix.width)
    if not count or not len(matrix.indices):
        return [np.zeros((matrix.width, 0), np.float32)]
    with threadpool_limits(1):  # SciPy has a BLAS of its own, which may only now have been loaded.
        if 2 * count >= side:
            _, values, vectors = np.linalg.svd(matrix.to_scipy().toarray(), full_matrices=False)
        else:
            start = np.random.default_rng(0).standard_normal(side)
            _, values, vectors = svds(matrix.to_scipy(), count, v0=start)
    order = np.argsort(-values, kind="stable")[:count]
    order = order[values[order] > 1e-7 * values.max()]
    return [np.ascontiguousarray(vectors[order].T, np.float32)]


def svd_memory(users: int, items: int, ratings: int, count: int) -> float:
    return 40.0 * min(count, users, items) * (users + items) + 24 * ratings
