"""Ratings in memory."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.kernels.sparse import Csr, indptr_of, select, totals
from recsys_cli.support.arrow import ids, marked, offsets_of, to_arrow, to_numpy
from recsys_cli.support.digest import digest


def narrowed(values: np.ndarray) -> np.ndarray:
    """float32 for modest multiples of 1/4, whose differences it holds exactly; else float64."""
    for start in range(0, len(values), 1 << 16):
        quarters = values[start : start + (1 << 16)] * 4.0
        if not np.array_equal(quarters, np.rint(quarters)) or np.abs(quarters).max() >= 2**23:
            return values.astype(np.float64, copy=False)
    return values.astype(np.float32, copy=False)


def weights_of(ratings: Csr, threshold: float) -> Csr:
    """The weight of every rating, which is max(rating - threshold, 0)."""
    weights = ratings.data - narrowed(np.array([threshold], np.float64))
    return ratings.with_data(np.maximum(weights, 0, out=weights))


def positive_weights(ratings: Csr, threshold: float) -> Csr:
    """The weights of the ratings above the threshold."""
    liked = ratings.data > narrowed(np.array([threshold], np.float64))
    return weights_of(ratings if liked.all() else select(ratings, liked), threshold)


def pair_keys(rows: Csr) -> NDArray[np.int64]:
    """One ascending number for each entry: row * width + column."""
    keys = np.repeat(np.arange(rows.height) * rows.width, rows.lengths)
    keys += rows.indices
    return keys


def absent(keys: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.bool_]:
    """A mask of the keys that are not among `others`, which ascend."""
    if not len(others):
        return np.ones(len(keys), bool)
    return others.take(np.searchsorted(others, keys), mode="clip") != keys


def places_of(names: pa.Array, among: pa.Array) -> NDArray[np.int64]:
    """The index of each id in `among`, or -1."""
    missing = to_arrow(np.array([-1], np.int32))[0]
    return to_numpy(pc.index_in(names, among).fill_null(missing)).astype(np.int64)


@dataclass(frozen=True)
class Interactions:
    """One rating for each rated pair, ordered by user and then item.

    A user or item is an index into `user_ids` or `item_ids`, which are text in sorted order.
    Only rows that await a split in time may repeat a pair. Its rows are then in order of time.
    """

    user_ids: pa.Array
    item_ids: pa.Array
    ratings: Csr
    times: np.ndarray | None = None
    """Seconds, read only when something needs them."""

    def __len__(self) -> int:
        return len(self.ratings.indices)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_ids), len(self.item_ids)

    def select(self, keep: NDArray[np.bool_]) -> Self:
        """The ratings that a mask marks, over the same users and items."""
        times = None if self.times is None else self.times[keep]
        return replace(self, ratings=select(self.ratings, keep), times=times)

    def rated_users(self) -> NDArray[np.bool_]:
        """A mask of the users who have a rating."""
        return self.ratings.lengths > 0

    def rated_items(self) -> NDArray[np.bool_]:
        return totals(self.ratings.indices, self.ratings.width) > 0

    def among(self, users: NDArray[np.bool_], items: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """A mask of the ratings whose user and item these masks both mark."""
        return np.repeat(users, self.ratings.lengths) & items[self.ratings.indices]

    def emptied(self) -> Self:
        """No ratings, over the same users and items."""
        rows, times = self.ratings, None if self.times is None else self.times[:0].copy()
        empty = Csr(
            np.zeros_like(rows.indptr), rows.indices[:0].copy(), rows.data[:0].copy(), rows.width
        )
        return replace(self, ratings=empty, times=times)

    def of_users(self, users: NDArray[np.bool_]) -> Self:
        return self.select(np.repeat(users, self.ratings.lengths))

    def without(self, other: "Interactions") -> Self:
        """The ratings of the pairs that `other` lacks."""
        if not len(self):
            return self
        return self.select(absent(pair_keys(self.ratings), pair_keys(other.ratings)))

    def plus(self, other: "Interactions") -> Self:
        """These ratings, and those of `other` for the pairs that are missing here."""
        other = other.without(self)
        ours, theirs = self.ratings, other.ratings
        order = np.argsort(np.append(pair_keys(ours), pair_keys(theirs)), kind="stable")
        items = np.append(ours.indices, theirs.indices)[order]
        values = np.append(ours.data, theirs.data)[order]
        times = None
        if self.times is not None and other.times is not None:
            times = np.append(self.times, other.times)[order]
        ratings = Csr(ours.indptr + theirs.indptr, items, values, ours.width)
        return replace(self, ratings=ratings, times=times)

    def renumbered(self, users: NDArray[np.bool_], items: NDArray[np.bool_]) -> Self:
        """The same ratings over only the marked users and items, which must hold them all."""
        if users.all() and items.all():
            return self
        indices = (np.cumsum(items) - 1).astype(np.uint32)[self.ratings.indices]
        indptr = indptr_of(self.ratings.lengths[users])
        return replace(
            self,
            user_ids=marked(self.user_ids, users),
            item_ids=marked(self.item_ids, items),
            ratings=Csr(indptr, indices, self.ratings.data, int(items.sum())),
        )

    def fingerprint(self) -> str:
        return digest(*_text_arrays(self.user_ids), *_text_arrays(self.item_ids), *self.ratings)

    def to_table(self) -> pa.Table:
        """Columns user, item, rating and, if times were read, timestamp."""
        users = ids(self.ratings.row_indices(), self.user_ids)
        items = ids(self.ratings.indices, self.item_ids)
        times = {} if self.times is None else {"timestamp": self.times}
        return pa.table({"user": users, "item": items, "rating": self.ratings.data, **times})

    def to_arrays(self) -> list[np.ndarray]:
        times = [] if self.times is None else [self.times]
        names = *_text_arrays(self.user_ids), *_text_arrays(self.item_ids)
        return [*names, *self.ratings[:3], *times]

    @classmethod
    def from_arrays(cls, arrays: list[np.ndarray]) -> Self:
        user_ids, item_ids = (
            pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))
            for ends, text in (arrays[0:2], arrays[2:4])
        )
        ratings = Csr(arrays[4], arrays[5], arrays[6], len(item_ids))
        return cls(user_ids, item_ids, ratings, *arrays[7:])


def _text_arrays(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each string ends, and the bytes of all."""
    ends, content = offsets_of(text), text.buffers()[2]
    return ends - ends[0], np.frombuffer(content, np.uint8)[ends[0] : ends[-1]]
