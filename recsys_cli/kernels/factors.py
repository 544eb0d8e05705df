"""The product of sparse rows and a dense matrix."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.jit import kernel
from recsys_cli.kernels.sparse import Csr


@kernel
def multiply_rows(
    rows: Csr, first: int, dense: NDArray[np.floating], out: NDArray[np.floating]
) -> None:
    """Add the rows from `first` on, times the matrix `dense`, to `out`."""
    columns, values = rows.indices, rows.data
    for r in range(len(out)):
        total, p, stop = out[r], rows.indptr[first + r], rows.indptr[first + r + 1]
        while p + 4 <= stop:
            a, b = dense[columns[p]], dense[columns[p + 1]]
            c, d = dense[columns[p + 2]], dense[columns[p + 3]]
            wa, wb, wc, wd = values[p], values[p + 1], values[p + 2], values[p + 3]
            for t in range(len(total)):
                total[t] += wa * a[t] + wb * b[t] + wc * c[t] + wd * d[t]
            p += 4
        for q in range(p, stop):
            a, wa = dense[columns[q]], values[q]
            for t in range(len(total)):
                total[t] += wa * a[t]
