"""The dense Gram matrix of sparse rows."""

from functools import partial

import numpy as np
from numpy.typing import DTypeLike, NDArray

from recsys_cli.kernels.cooccurrence import build_index, fill_gram
from recsys_cli.kernels.sparse import Csr
from recsys_cli.models.work import blocks_of
from recsys_cli.support import threads


def dense_gram(rows: Csr, columns: Csr, dtype: DTypeLike) -> NDArray[np.floating]:
    """A A', where A is `rows` and A' is `columns`."""
    index, gram = build_index(rows, columns), np.empty((rows.height, rows.height), dtype)
    threads.each(partial(fill_gram, index, gram=gram), blocks_of(np.arange(len(gram)), index.cost))
    return gram
