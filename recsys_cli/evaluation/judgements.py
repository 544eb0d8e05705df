"""The test ratings of one split, as gains."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.kernels.lookup import find_entries
from recsys_cli.kernels.sparse import Csr

Gain = Literal["linear", "exponential", "binary"]
LARGEST_EXPONENT = 512


class Hits(NamedTuple):
    """The relevant items in users' lists, in order of list and then rank."""

    row: NDArray[np.int64]
    """The number of the list."""
    rank: NDArray[np.int64]
    """It counts from 1."""
    entry: NDArray[np.int64]
    """The place of the test rating in `Judgements.gains`."""
    gain: NDArray[np.floating]

    def top(self, n: int) -> "Hits":
        keep = self.rank <= n
        return Hits(self.row[keep], self.rank[keep], self.entry[keep], self.gain[keep])

    def ordinals(self) -> NDArray[np.int64]:
        """1 for a list's first hit, 2 for its second, and so on."""
        return np.arange(len(self.row)) - np.searchsorted(self.row, self.row) + 1


def gains_of(weights: Csr, gain: Gain) -> Csr:
    """For each weight r above 0: r, 2^r - 1 or 1."""
    values, lengths = weights.data.astype(np.float64), weights.lengths
    if gain == "binary":
        values[:] = 1
    elif gain == "exponential":
        # Scaling a user's gains leaves nDCG as it is, and keeps 2^r finite for play counts.
        tops = np.maximum.reduceat(values, weights.indptr[:-1][lengths > 0])
        shifts = np.repeat(np.maximum(tops - LARGEST_EXPONENT, 0), lengths[lengths > 0])
        values = np.maximum(np.exp2(values - shifts) - np.exp2(-shifts), 1e-300)
    return weights.with_data(values)


@dataclass(frozen=True)
class Judgements:
    users: NDArray[np.int64]
    """The evaluated users."""
    gains: Csr
    """Evaluated users x items: the gain of each relevant test rating."""
    inverse_propensities: NDArray[np.float64] | None
    """1 / p for each entry of `gains`, or 0 for one that SNIPS skips."""
    _ideal_dcgs: dict[int, NDArray[np.float64]] = field(default_factory=dict)

    @cached_property
    def relevant(self) -> NDArray[np.int64]:
        return self.gains.lengths

    @cached_property
    def _numbered(self) -> Csr:
        return self.gains.with_data(np.arange(1.0, len(self.gains.data) + 1))

    def hits(self, items: NDArray[np.int32]) -> Hits:
        """`items` has a list for each of `users`."""
        places, numbers = find_entries(items, np.arange(len(items)), self._numbered)
        row, rank = np.divmod(places, items.shape[1])
        entry = numbers.astype(np.int64) - 1
        return Hits(row, rank + 1, entry, self.gains.data[entry])

    @cached_property
    def _best_first(self) -> NDArray[np.floating]:
        """The gains, with each row's in descending order."""
        levels = np.unique(-self.gains.data)
        offsets = self.gains.row_indices() * np.int64(len(levels))
        return -levels[np.sort(offsets + np.searchsorted(levels, -self.gains.data)) - offsets]

    def ideal_dcg(self, n: int) -> NDArray[np.float64]:
        """The largest DCG that each user's first n items can have."""
        if n not in self._ideal_dcgs:
            rows = self.gains.row_indices()
            ranks = np.arange(len(rows)) - self.gains.indptr[rows] + 1
            top = ranks <= n
            discounted = self._best_first[top] / np.log2(ranks[top] + 1)
            self._ideal_dcgs[n] = self.total(rows[top], discounted)
        return self._ideal_dcgs[n]

    def total(self, rows: NDArray[np.integer], values: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each evaluated user, the sum of the values in that row."""
        return np.bincount(rows, values, len(self.users)).astype(np.float64)
