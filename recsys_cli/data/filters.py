"""The k-core and the shuffle control."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.interactions import Interactions, narrowed, pair_keys
from recsys_cli.data.settings import Dataset
from recsys_cli.kernels.cores import core_of
from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.sparse import select, transpose
from recsys_cli.support.errors import InputError


def has_minimums(dataset: Dataset) -> bool:
    return max(dataset.min_user_ratings, dataset.min_item_ratings) > 1


def core_masks(data: Interactions, dataset: Dataset) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The users and items of the largest part in which each has its minimum of ratings."""
    users, items = core_of(data.ratings, dataset.min_user_ratings, dataset.min_item_ratings)
    if not users.any():
        raise InputError(
            "No rating is left to train on after filtering. "
            "Lower `dataset.min_user_ratings` or `dataset.min_item_ratings`."
        )
    return users, items


def shuffle_users(data: Interactions, seed: int) -> Interactions:
    """Permute the user column. Where that repeats a pair, the last of its ratings stays."""
    rng = np.random.RandomState(seed_from(seed, "shuffle") % 2**32)
    users = rng.permutation(data.ratings.row_indices())
    # Transposing twice sorts the rows, which carry their former places, by their new users.
    by_item = transpose(data.ratings.with_data(np.arange(len(data))))
    moved = transpose(by_item._replace(indices=users[by_item.data]))
    moved = select(moved, np.diff(pair_keys(moved), append=-1) != 0)
    times = None if data.times is None else data.times[moved.data]
    ratings = moved.with_data(narrowed(data.ratings.data[moved.data]))
    return replace(data, ratings=ratings, times=times)
