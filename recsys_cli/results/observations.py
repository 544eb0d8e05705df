"""From values for each user and split to one observation for each user.

With U users in all, S splits and n(s) users in split s, a user's observation is
`(U / S) * sum over s of v(u,s) / n(s)`. The mean of the observations is then the reported value,
the mean over users and then over splits, however unevenly the users are spread over the splits.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.results.folder import Results
from recsys_cli.results.significance import margin
from recsys_cli.results.storage import first
from recsys_cli.support.arrow import to_numpy

Floats = NDArray[np.float64]


class SplitValues(NamedTuple):
    """The values of one model in one split. `users` index a list of ids."""

    split: int
    users: NDArray[np.int32]
    values: Floats


class Estimate(NamedTuple):
    value: float
    ci_low: float
    ci_high: float
    users: int


@dataclass(frozen=True)
class PerUser:
    user_ids: pa.Array
    splits: dict[Hashable, list[SplitValues]]

    @cached_property
    def values(self) -> dict[Hashable, Floats]:
        """Each user's plain mean over splits, in the order of `user_ids`. NaN if there is none."""
        means = {}
        for key, splits in self.splits.items():
            users, size = np.concatenate([one.users for one in splits]), len(self.user_ids)
            sums = np.bincount(users, np.concatenate([one.values for one in splits]), size)
            counts = np.bincount(users, minlength=size)
            means[key] = np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)
        return means


def collect(keyed: Iterable[tuple[Hashable, pa.Table]]) -> PerUser:
    """Gather pieces with the columns split, user and value. Their order does not matter."""
    dictionaries: list[pa.Array] = []
    found = []
    for key, piece in keyed:
        users = piece["user"].chunk(0)
        if not dictionaries or not users.dictionary.equals(dictionaries[-1]):
            dictionaries.append(users.dictionary)
        one = SplitValues(first(piece, "split"), to_numpy(users.indices), to_numpy(piece["value"]))
        found.append((key, len(dictionaries) - 1, one))
    user_ids = pc.unique(pa.chunked_array(dictionaries, pa.string())).sort()
    places = [to_numpy(pc.index_in(names, user_ids)) for names in dictionaries]
    splits: dict[Hashable, list[SplitValues]] = {}
    for key, dictionary, one in sorted(found, key=lambda entry: entry[2].split):
        splits.setdefault(key, []).append(one._replace(users=places[dictionary][one.users]))
    return PerUser(user_ids, splits)


def keyed_by(pieces: Iterable[pa.Table], *columns: str) -> Iterable[tuple[Hashable, pa.Table]]:
    return ((tuple(first(piece, name) for name in columns), piece) for piece in pieces)


def model_pieces(
    results: Results, metrics: list[str], names: Mapping[str, str]
) -> Iterable[tuple[Hashable, pa.Table]]:
    """The per-user values of these metrics and labels, keyed by (metric, the label's name)."""
    reported = {}
    if results.record.format_version == 1:
        rows = results.rows("per_split.csv")
        reported = {(row["metric"], row["model"], row["split"]): row["value"] for row in rows}
    for piece in results.pieces("per_user.parquet"):
        metric, label, split = (first(piece, name) for name in ("metric", "model", "split"))
        if metric not in metrics or label not in names:
            continue
        if reported:
            # Format 1 pooled some metrics over lists, so its users' mean was not the value.
            values = to_numpy(piece["value"])
            shift = round(reported[metric, label, split] - values.mean(), 12)
            piece = piece.drop_columns("value").append_column("value", [values + shift])
        yield (metric, names[label]), piece


def of_grid(results: Results, label: str) -> PerUser:
    """Keyed by the number of the point. A point has values in the splits that tried it."""
    pieces = results.pieces("grid_per_user.parquet")
    return collect((first(one, "point"), one) for one in pieces if first(one, "model") == label)


def _users_in(splits: Iterable[SplitValues]) -> NDArray[np.int64]:
    """For each index of a user who has a value, their place among those who have."""
    present = np.bincount(np.concatenate([one.users for one in splits])) > 0
    return np.cumsum(present) - 1


def _observations(splits: list[SplitValues], places: NDArray[np.int64]) -> Floats:
    size = places[-1] + 1
    sums = sum(np.bincount(places[one.users], one.values / len(one.users), size) for one in splits)
    return np.asarray(sums) * size / len(splits)


def estimate(splits: list[SplitValues]) -> Estimate:
    """One model's value and Student's 95% interval, from `v(u,s) - mean(s)`."""
    means = [one.values.mean() for one in splits]
    centred = [one._replace(values=one.values - mean) for one, mean in zip(splits, means)]
    observations = _observations(centred, _users_in(splits))
    value, half = float(np.mean(means)), float(margin(observations))
    return Estimate(value, value - half, value + half, len(observations))


def paired(by_label: Mapping[str, list[SplitValues]]) -> dict[str, Floats]:
    """Each label's observations, aligned by user."""
    if not by_label:
        return {}
    everyone = [one for splits in by_label.values() for one in splits]
    # Labels nearly always have values for the same users in a split.
    population: dict[int, NDArray[np.int32]] = {}
    for one in everyone:
        known = population.setdefault(one.split, one.users)
        if not np.array_equal(known, one.users):
            population[one.split] = np.union1d(known, one.users)
    places = _users_in(everyone)
    return {
        label: _observations([_extended(one, population[one.split]) for one in splits], places)
        for label, splits in by_label.items()
    }


def _extended(one: SplitValues, users: NDArray[np.int32]) -> SplitValues:
    """Values for all `users`, with the same mean and standard error.

    This is the linearised ratio: a user without a value gets the mean, and the others' deviations
    grow by the share that is missing.
    """
    if len(one.users) == len(users):
        return one
    values = np.full(len(users), one.values.mean())
    deviations = (one.values - one.values.mean()) * len(users) / len(one.users)
    values[np.searchsorted(users, one.users)] += deviations
    return SplitValues(one.split, users, values)
