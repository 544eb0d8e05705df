"""Changes to the data before it is split."""

import numpy as np

from recsys_cli.data.assemble import Columns, arrange
from recsys_cli.data.interactions import Interactions
from recsys_cli.kernels.chance import seed_from
from recsys_cli.kernels.sparse import totals


def k_core(data: Interactions, min_user_ratings: int, min_item_ratings: int) -> Interactions:
    """The largest part in which every user and item has its minimum of ratings."""
    while True:
        ratings = data.ratings
        keep = np.repeat(ratings.lengths >= min_user_ratings, ratings.lengths)
        keep &= (totals(ratings.columns, ratings.width) >= min_item_ratings)[ratings.columns]
        if keep.all():
            return data
        data = data.select(keep)


def shuffle_users(data: Interactions, seed: int) -> Interactions:
    """Permute the user column."""
    rng = np.random.RandomState(seed_from(seed, "shuffle") % 2**32)
    ratings = data.ratings
    columns = Columns(
        rng.permutation(ratings.owners()), ratings.columns, ratings.values, data.times
    )
    return arrange(columns, data.user_ids, data.item_ids, "latest")
