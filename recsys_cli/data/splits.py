"""Training and test parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsys_cli.data.interactions import Interactions
from recsys_cli.data.split_settings import Splitting
from recsys_cli.kernels.random import deal, seed_from
from recsys_cli.support import threads
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError


@dataclass(frozen=True)
class Split:
    """Two disjoint parts over the same users and items."""

    train: Interactions
    test: Interactions

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.train.fingerprint(), self.test.fingerprint())


def cut(data: Interactions, tested: np.ndarray) -> Split:
    split = Split(*threads.each(data.select, (~tested, tested)))
    if not len(split.train) or not len(split.test):
        raise InputError(
            f"Splitting {len(data):,} ratings leaves {len(split.train):,} to train on and "
            f"{len(split.test):,} to test on. Use more data, or change `split`."
        )
    return split


def count_splits(splitting: Splitting) -> int:
    return splitting.repeats * (splitting.folds if splitting.method == "kfold" else 1)


def held_out_masks(data: Interactions, splitting: Splitting, seed: int) -> Iterator[np.ndarray]:
    """For each split, which ratings are tested."""
    size = len(data)
    tested = round(size * splitting.test_fraction)
    if splitting.method == "temporal":
        yield _after_one_time(data, tested)
    elif splitting.method == "leave-last-out":
        yield _each_users_last(data, splitting.n, seed)
    for repeat in range(0 if splitting.by_time else splitting.repeats):
        stream, folds = seed_from(seed, "split", repeat), splitting.folds
        if splitting.method == "holdout":
            yield deal([size - tested, tested], stream).view(bool)
        else:
            groups = deal([(size + fold) // folds for fold in range(folds)], stream)
            yield from (groups == fold for fold in range(folds))


def _times(data: Interactions) -> np.ndarray:
    if data.times is None or data.times.min() == data.times.max():
        raise InputError(
            "All ratings have the same time, so they cannot be split by time. "
            "Check `dataset.columns.timestamp`, or choose another `split.method`."
        )
    return data.times


def _after_one_time(data: Interactions, wanted: int) -> np.ndarray:
    """Ratings of one instant stay together, on the side that comes nearer to `wanted`."""
    times = _times(data)
    place = min(len(times) - wanted, len(times) - 1)
    moment = np.partition(times, place)[place]
    masks = [mask for mask in (times >= moment, times > moment) if mask.any() and not mask.all()]
    return min(masks, key=lambda mask: abs(int(mask.sum()) - wanted))


def _each_users_last(data: Interactions, n: int, seed: int) -> np.ndarray:
    """Users with n ratings or fewer stay in training. Ties in time are broken at random, since
    breaking them by item would test the items with the highest ids."""
    times, ratings = _times(data).astype(float), data.ratings
    lengths = ratings.lengths
    active = lengths > 0
    firsts, sizes = ratings.indptr[:-1][active], lengths[active]
    rng = np.random.RandomState(seed_from(seed, "ties") % 2**32)
    tested = np.zeros(len(data), bool)
    for _ in range(n if n < lengths.max() else 0):
        rows = np.flatnonzero(times == np.repeat(np.maximum.reduceat(times, firsts), sizes))
        bounds = np.searchsorted(rows, np.append(firsts, len(data)))
        chosen = rows[bounds[:-1] + rng.randint(np.diff(bounds))][sizes > n]
        tested[chosen], times[chosen] = True, -np.inf
    return tested


def without_overlap(train: Interactions, test: Interactions) -> Split:
    """A pair in both parts can never be recommended, so it leaves the test part."""
    known, asked = train.pair_keys(), test.pair_keys()
    places = np.minimum(np.searchsorted(known, asked), len(known) - 1)
    return Split(train, test.select(known[places] != asked))


def validation_split(split: Split, splitting: Splitting, fraction: float, seed: int) -> Split:
    """A split of the training part alone: not even the test part's ids are left in it."""
    data = split.train.compact()
    method = splitting.method if splitting.by_time else "holdout"
    inner = Splitting.model_construct(method=method, test_fraction=fraction, n=splitting.n)
    return cut(data, next(held_out_masks(data, inner, seed_from(seed, "validation"))))
