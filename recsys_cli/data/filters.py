"""Changes to the data before it is split."""

import numpy as np

from recsys_cli.data.assemble import arrange
from recsys_cli.data.interactions import Interactions
from recsys_cli.kernels.cores import core_of
from recsys_cli.kernels.random import seed_from


def k_core(data: Interactions, min_user_ratings: int, min_item_ratings: int) -> Interactions:
    """The largest part in which every user and item has its minimum of ratings."""
    return data.select(core_of(data.ratings, min_user_ratings, min_item_ratings))


def shuffle_users(data: Interactions, seed: int) -> Interactions:
    """Permute the user column. Where that repeats a pair, one of its ratings stays."""
    rng = np.random.RandomState(seed_from(seed, "shuffle") % 2**32)
    ratings = data.ratings
    users = rng.permutation(ratings.row_indices())
    columns = {"user": users, "item": ratings.indices, "rating": ratings.data}
    columns |= {} if data.times is None else {"time": data.times}
    return arrange(columns, data.user_ids, data.item_ids, "latest")
