"""Groups of users and of items. Those by size or popularity are cut on training data."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recsys_cli.data.feedback import Feedback
from recsys_cli.data.interactions import Interactions, places_of
from recsys_cli.data.read.companions import read_labels
from recsys_cli.data.statistics import head_of
from recsys_cli.evaluation.settings import MAX_GROUPS, ItemGroups, UserGroups
from recsys_cli.support.arrow import marked, to_numpy
from recsys_cli.support.errors import InputError

UNLISTED = "(not listed)"


class GroupValues(NamedTuple):
    """One metric in one group.

    A user group holds some users' values, so the groups' means, weighted by their sizes, give the
    overall value. An item group holds, for every user, the part of their value that its items
    earn, so the groups' means add up to the overall value.
    """

    metric: str
    side: Literal["users", "items"]
    group: str
    users: NDArray[np.int64]
    values: NDArray[np.float64]


class Grouping(NamedTuple):
    labels: list[str]
    numbers: NDArray[np.int64]
    """For each user or item, the place of its group in `labels`."""

    def members(self, of: NDArray[np.integer]) -> dict[str, NDArray[np.int64]]:
        """By label, the places in `of` that hold a user or item of the group."""
        numbers = self.numbers[of].astype(np.uint8)  # NumPy sorts bytes in linear time.
        ends = np.cumsum(np.bincount(numbers, minlength=len(self.labels)))
        return dict(zip(self.labels, np.split(np.argsort(numbers, kind="stable"), ends[:-1])))


def user_groups(settings: UserGroups, profiles: Interactions) -> Grouping:
    """Q1 has the smallest profiles. Those of one size stay together, in the lower group."""
    if settings.quantiles is None:
        return _from_file(settings.file, profiles.user_ids, "user")
    sizes, count = profiles.ratings.lengths, settings.quantiles
    edges = np.quantile(sizes[sizes > 0], np.arange(1, count) / count)
    labels = ["cold", *(f"Q{number + 1}" for number in range(count))]
    return Grouping(labels, np.searchsorted(np.append(0, edges), sizes))


def item_groups(settings: ItemGroups, train: Feedback) -> Grouping:
    if settings.head is None:
        return _from_file(settings.file, train.data.item_ids, "item")
    numbers = np.ones(len(train.popularity), np.int64)
    numbers[head_of(train.popularity, settings.head)] = 0
    return Grouping(["head", "tail"], numbers)


def _from_file(file: Path | None, ids: pa.Array, noun: str) -> Grouping:
    """Labels are in the order in which the file first gives them."""
    assert file is not None
    listed, labels = read_labels(file)
    known = places_of(listed, ids) >= 0
    if not known.any():
        raise InputError(
            f"{file} names no {noun} of the data. Its ids look like `{listed[-1]}`, and the data's "
            f"like `{ids[0]}`. Write them alike, with the id first and then the group."
        )
    groups = marked(labels, known).dictionary_encode()
    names = groups.dictionary.to_pylist()
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"{file} has {len(names):,} groups, and the limit is {MAX_GROUPS}. "
            "Merge some, and check that the second column is the group."
        )
    places = places_of(ids, marked(listed, known))
    if (places < 0).any() and UNLISTED not in names:
        names.append(UNLISTED)
    rest = names.index(UNLISTED) if UNLISTED in names else 0
    return Grouping(names, np.append(to_numpy(groups.indices), rest)[places])
