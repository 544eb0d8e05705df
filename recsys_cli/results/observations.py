"""Per-user values, with each user averaged over splits: one user is one observation."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.results.folder import Results
from recsys_cli.results.storage import first, pieces


@dataclass(frozen=True)
class Observations:
    user_ids: pa.Array
    values: dict[Hashable, np.ndarray]
    """In the order of `user_ids`. NaN for a user without a value."""


def _collect(tables: Iterable[pa.Table], key_of: Callable[[pa.Table], Hashable]) -> Observations:
    """Pieces whose key is None are passed over."""
    user_ids, names, places = pa.array([], pa.string()), None, np.empty(0, np.int64)
    totals: dict[Hashable, np.ndarray] = {}
    for piece in tables:
        if (key := key_of(piece)) is None:
            continue
        users = piece["user"].chunk(0)
        if names is None or not users.dictionary.equals(names):
            names = users.dictionary
            user_ids = pc.unique(pa.concat_arrays([user_ids, names]))
            places = pc.index_in(names, user_ids).to_numpy()
        rows, size = places[users.indices.to_numpy()], len(user_ids)
        added = np.array([np.bincount(rows, w, size) for w in (piece["value"].to_numpy(), None)])
        earlier = totals.get(key, added[:, :0])
        added[:, : earlier.shape[1]] += earlier
        totals[key] = added
    means = {}
    for key, (sums, counts) in totals.items():
        means[key] = np.full(len(user_ids), np.nan)
        np.divide(sums, counts, out=means[key][: len(sums)], where=counts > 0)
    return Observations(user_ids, means)


def of_models(results: Results, metrics: list[str]) -> Observations:
    """Keyed by (metric, label)."""

    def key_of(piece: pa.Table) -> Hashable:
        metric = first(piece, "metric")
        return (metric, first(piece, "model")) if metric in metrics else None

    return results.read("per_user.parquet", lambda path: _collect(pieces(path), key_of))


def of_grid(results: Results, label: str) -> Observations:
    """Keyed by the number of the point."""

    def key_of(piece: pa.Table) -> Hashable:
        return first(piece, "point") if first(piece, "model") == label else None

    return results.read("grid_per_user.parquet", lambda path: _collect(pieces(path), key_of))


def aligned(observations: Observations, user_ids: pa.Array) -> Observations:
    """The same values, in the order of other ids."""
    if user_ids.equals(observations.user_ids):
        return observations
    places = pc.index_in(user_ids, observations.user_ids).fill_null(-1).to_numpy()
    values = {key: np.append(row, np.nan)[places] for key, row in observations.values.items()}
    return Observations(user_ids, values)
