"""The chance that a test rating was observed, which SNIPS-R corrects for."""

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.interactions import places_of
from recsys_cli.data.read.companions import read_numbers
from recsys_cli.data.splits import Split
from recsys_cli.evaluation.candidates import published_file
from recsys_cli.evaluation.settings import Propensities
from recsys_cli.kernels.sparse import totals
from recsys_cli.support.arrow import to_numpy
from recsys_cli.support.errors import InputError


def inverse_propensities(
    source: Propensities | str, split: Split, users: NDArray[np.int64], items: NDArray[np.uint32]
) -> NDArray[np.float64]:
    """1 / p for each pair of `users` and `items`, up to one factor for all.

    With `gamma`, p is n^((gamma + 1) / 2) for an item with n training ratings (Yang et al. 2018).
    An item that has none gets 0, and so is skipped.
    """
    data, width = split.train, split.train.shape[1]
    if isinstance(source, Propensities) and source.gamma is not None:
        raters = totals(data.ratings.indices, width)[items]
        return np.where(raters > 0, np.maximum(raters, 1) ** (-(source.gamma + 1) / 2), 0)

    own = source.file if isinstance(source, Propensities) else None
    file = own or published_file(split, "propensities")
    table = read_numbers(file)
    keys, wanted = places_of(table["item"], data.item_ids), items.astype(np.int64)
    if "user" in table.column_names:
        rows = places_of(table["user"], data.user_ids)
        keys = np.where((rows >= 0) & (keys >= 0), rows * width + keys, -1)
        wanted += users * width
    order = np.argsort(keys, kind="stable")
    places = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
    chances = np.where(keys[places] == wanted, to_numpy(table["value"])[places], 0)
    if len(lacking := np.flatnonzero(~(chances > 1e-300))):
        user, item = data.user_ids[users[lacking[0]]], data.item_ids[items[lacking[0]]]
        raise InputError(
            f"{file} has no propensity above 0 for user `{user}` and item `{item}`. Every "
            "relevant test rating needs one. Write the ids as the data has them."
        )
    return 1 / chances
