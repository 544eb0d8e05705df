"""The loops behind RM1 and RM2, whose formulas are in `models/relevance/formulas.py`."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.ranking import Candidates
from recsys_cli.kernels.sparse import Csr, take_rows


class SmoothedModels(NamedTuple):
    """p(i|v) = a(v,i) + b(v) c(i), where a(v,i) = scale(v) max(r(v,i) - discount, 0).

    `scale`, `discount` and `b` have a row for each amount of smoothing.
    """

    r: Csr
    scale: NDArray[np.float64]
    discount: NDArray[np.float64]
    b: NDArray[np.float64]
    c: NDArray[np.float64]
    order: NDArray[np.uint32]
    """The items by descending c."""

    def only(self, amount: int) -> Self:
        row = slice(amount, amount + 1)
        return self._replace(scale=self.scale[row], discount=self.discount[row], b=self.b[row])

    def parts(self, users: NDArray[np.integer]) -> tuple[Csr, NDArray[np.float64]]:
        """a(v,i) and b(v) of these training users, under the first amount."""
        rows = take_rows(self.r, users)
        scales, b = np.repeat(self.scale[0, users], rows.lengths), self.b[0, users]
        return rows.with_data(scales * np.maximum(rows.data - self.discount[0], 0)), b


class Neighbors(NamedTuple):
    """The neighbours of `users[u]` are `members[firsts[u]:lasts[u]]`, less that user if known."""

    users: NDArray[np.int64]
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    members: NDArray[np.uint32]

    def take(self, places: NDArray[np.int64]) -> "Neighbors":
        return Neighbors(self.users[places], self.firsts[places], self.lasts[places], self.members)


class Request(NamedTuple):
    """What the kernels need of a `Query`."""

    profiles: Csr
    known: bool
    candidates: Candidates
    n: int
