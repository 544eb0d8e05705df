"""Which rows each split method trains on, and which it tests. No method looks at a rating."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data.interactions import Interactions
from recsys_cli.data.split_settings import Splitting
from recsys_cli.kernels.quickselect import nth_largest
from recsys_cli.kernels.random import deal, pick, seed_from
from recsys_cli.kernels.sparse import indptr_of, totals
from recsys_cli.support.errors import InputError

Mask = NDArray[np.bool_]


class Masks(NamedTuple):
    """Each has one value for each row of the data."""

    train: Mask
    test: Mask
    history: Mask | None = None


def masks_of(data: Interactions, splitting: Splitting, seed: int) -> Iterator[Masks]:
    """The masks of each split in turn."""
    size, lengths, fraction = len(data), data.ratings.lengths, splitting.test_fraction
    for repeat in range(splitting.repeats):
        stream = seed_from(seed, "split", repeat)
        match splitting.method:
            case "holdout":
                yield _testing(_share_of(size, fraction, stream))
            case "kfold":
                folds = splitting.folds
                groups = deal([(size + fold) // folds for fold in range(folds)], stream)
                yield from (_testing(groups == fold) for fold in range(folds))
            case "user-holdout":
                yield _testing(_share_of_each(lengths, fraction, stream))
            case "held-out-users":
                yield _held_out_users(lengths[lengths > 0], splitting, stream)
            case "temporal":
                yield _testing(_after_one_instant(_times(data), round(size * fraction)))
            case "leave-last-out":
                yield _last_items(data, splitting.n, seed_from(seed, "ties"))


def _testing(tested: Mask) -> Masks:
    return Masks(~tested, tested)


def _share_of(size: int, fraction: float, seed: int) -> Mask:
    count = round(size * fraction)
    return deal([size - count, count], seed).view(bool)


def _share_of_each(lengths: NDArray[np.int64], fraction: float, seed: int) -> Mask:
    """The nearest whole number of each user's ratings, but at least one and never all."""
    counts = np.maximum(np.floor(lengths * round(fraction, 12) + 0.5).astype(np.int64), 1)
    return pick(lengths, np.minimum(counts, lengths - 1), seed)


def _held_out_users(lengths: NDArray[np.int64], splitting: Splitting, seed: int) -> Masks:
    held_out = np.repeat(_share_of(len(lengths), splitting.test_fraction, seed), lengths)
    hidden = _share_of_each(lengths, 1 - splitting.history_fraction, seed_from(seed, "history"))
    return Masks(~held_out, held_out & hidden, held_out & ~hidden)


def _times(data: Interactions) -> np.ndarray:
    if data.times is None or data.times.min() == data.times.max():
        raise InputError(
            "All ratings have the same time, so they cannot be split by time. "
            "Check `dataset.columns.timestamp`, or choose another `split.method`."
        )
    return data.times


def _after_one_instant(times: np.ndarray, wanted: int) -> Mask:
    """Rows of one instant stay together, on the side that comes nearer to `wanted`."""
    place = min(len(times) - wanted, len(times) - 1)
    instant = np.partition(times, place)[place]
    masks = [mask for mask in (times >= instant, times > instant) if mask.any() and not mask.all()]
    return min(masks, key=lambda mask: abs(np.count_nonzero(mask) - wanted))


def _last_items(data: Interactions, n: int, seed: int) -> Masks:
    """Test all rows of the n items that each user came to last, and train on what went before.

    Users with n items or fewer stay in training. Ties in time are broken at random, since
    breaking them by item would test the items with the highest ids.
    """
    times, rows = _times(data), data.ratings
    opens_pair = np.ones(len(data) + 1, bool)
    opens_pair[1:-1] = rows.indices[1:] != rows.indices[:-1]
    opens_pair[rows.indptr] = True
    opens_pair = opens_pair[:-1]
    repeats = not opens_pair.all()
    firsts = data.select(opens_pair) if repeats else data

    instants = nth_largest(firsts.ratings.indptr, first_times := _times(firsts), n)
    users, limits = firsts.ratings.row_indices(), np.repeat(instants, firsts.ratings.lengths)
    tested, tied = first_times > limits, first_times == limits
    missing = n - totals(users[tested], rows.height)
    tested[tied] = _break_ties(totals(users[tied], rows.height), missing, seed)
    if not repeats:
        return _testing(tested)
    tested = tested[np.cumsum(opens_pair) - 1]
    return Masks(~tested & (times <= np.repeat(instants, rows.lengths)), tested)


def _break_ties(tied: NDArray[np.int64], wanted: NDArray[np.int64], seed: int) -> Mask:
    """Choose `wanted` of each user's `tied` rows: one first, and then any others from the rest."""
    tied, wanted = tied[tied > 0], wanted[tied > 0]
    first = np.random.RandomState(seed % 2**32).randint(tied)
    return np.insert(pick(tied - 1, wanted - 1, seed), indptr_of(tied - 1)[:-1] + first, True)
