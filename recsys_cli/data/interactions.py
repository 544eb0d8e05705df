"""Ratings in memory."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from recsys_cli.kernels.sparse import Csr, indptr_of, select, totals
from recsys_cli.support.digest import digest


def narrowed(values: np.ndarray) -> np.ndarray:
    """float32 for modest multiples of 1/4, whose differences it holds exactly; else float64."""
    for start in range(0, len(values), 1 << 16):
        quarters = values[start : start + (1 << 16)] * 4.0
        if not np.array_equal(quarters, np.rint(quarters)) or np.abs(quarters).max() >= 2**23:
            return values.astype(np.float64, copy=False)
    return values.astype(np.float32, copy=False)


def weights_of(ratings: Csr, threshold: float) -> Csr:
    """max(rating - threshold, 0)"""
    weights = ratings.data - narrowed(np.array([threshold], np.float64))
    return ratings.with_data(np.maximum(weights, 0, out=weights))


def positive_weights(ratings: Csr, threshold: float) -> Csr:
    liked = ratings.data > narrowed(np.array([threshold], np.float64))
    return weights_of(ratings if liked.all() else select(ratings, liked), threshold)


@dataclass(frozen=True)
class Interactions:
    """One rating for each rated pair, ordered by user and then item.

    A user or item is an index into `user_ids` or `item_ids`, which are text in sorted order.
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

    def select(self, keep: np.ndarray) -> Self:
        """The ratings that a mask marks, over the same users and items."""
        times = None if self.times is None else self.times[keep]
        return replace(self, ratings=select(self.ratings, keep), times=times)

    def compact(self) -> Self:
        """The same ratings, without the users and items that have none."""
        ratings = self.ratings
        users, items = ratings.lengths > 0, totals(ratings.indices, ratings.width) > 0
        if users.all() and items.all():
            return self
        renumbered = (np.cumsum(items) - 1).astype(np.uint32)[ratings.indices]
        starts = indptr_of(ratings.lengths[users])
        return replace(
            self,
            user_ids=self.user_ids.filter(users),
            item_ids=self.item_ids.filter(items),
            ratings=Csr(starts, renumbered, ratings.data, int(items.sum())),
        )

    def pair_keys(self) -> np.ndarray:
        """One ascending number for each rated pair."""
        return self.ratings.row_indices() * np.int64(self.shape[1]) + self.ratings.indices

    def fingerprint(self) -> str:
        ids = [part for ids in (self.user_ids, self.item_ids) for part in _text_arrays(ids)]
        return digest(*ids, *self.ratings)

    def to_table(self) -> pa.Table:
        """Columns user, item, rating and, if times were read, timestamp."""
        users = pa.DictionaryArray.from_arrays(
            self.ratings.row_indices().view(np.int32), self.user_ids
        )
        items = pa.DictionaryArray.from_arrays(self.ratings.indices.view(np.int32), self.item_ids)
        times = {} if self.times is None else {"timestamp": self.times}
        return pa.table({"user": users, "item": items, "rating": self.ratings.data, **times})

    def to_arrays(self) -> list[np.ndarray]:
        times = [] if self.times is None else [self.times]
        ids = *_text_arrays(self.user_ids), *_text_arrays(self.item_ids)
        return [*ids, *self.ratings[:3], *times]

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
    _, ends, content = text.buffers()
    ends = np.frombuffer(ends, np.int32)[text.offset : text.offset + len(text) + 1]
    return ends - ends[0], np.frombuffer(content, np.uint8)[ends[0] : ends[-1]]
