"""A split: its parts, how they are cut and filtered, and the inner split that selects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recsys_cli.data.interactions import Interactions, narrowed, pair_keys
from recsys_cli.data.masks import Masks, masks_of
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.kernels.cores import core_of
from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.sparse import select, transpose
from recsys_cli.support import threads
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError

Change = Callable[[Interactions], Interactions]


@dataclass(frozen=True)
class Split:
    """Disjoint parts over the same users and items."""

    train: Interactions
    test: Interactions
    history: Interactions | None = None
    """What models are shown of held-out users, who have no rating in `train`."""
    validation: Interactions | None = None
    """A given part that selects parameters. Its items are no candidates when testing."""
    dropped: int = 0
    """The rows that a split in time put in neither part."""
    dataset: Dataset = field(default_factory=Dataset)
    """Where the data comes from, and how it was filtered."""
    validating: bool = False
    """Whether this is an inner split, so that `test` is a validation part."""
    recut: Callable[[Splitting, int], "Split"] | None = field(default=None, repr=False)
    """Cuts the training rows of a split in time again, as they were before any merging."""

    @property
    def parts(self) -> dict[str, Interactions]:
        """Those that it has. Where a pair stands in two, the earlier part has the right to it."""
        parts = {name: getattr(self, name) for name in ("train", "history", "validation", "test")}
        return {name: part for name, part in parts.items() if part is not None}

    @property
    def size(self) -> int:
        return sum(map(len, self.parts.values()))

    @property
    def shown(self) -> Interactions:
        """The ratings from which the tested users' lists are made."""
        return self.train if self.history is None else self.history

    @cached_property
    def fingerprint(self) -> str:
        return digest(*(part.fingerprint() for part in self.parts.values()))

    def changed(self, change: Change) -> Self:
        return replace(self, **{name: change(part) for name, part in self.parts.items()})  # type: ignore[arg-type]


def compacted(splits: Sequence[Split]) -> list[Split]:
    """The same splits, without the users and items that are in none of their parts."""
    parts = [part for split in splits for part in split.parts.values()]
    users = reduce(np.logical_or, (part.rated_users() for part in parts))
    items = reduce(np.logical_or, (part.rated_items() for part in parts))
    return [split.changed(lambda part: part.renumbered(users, items)) for split in splits]


def cut(data: Interactions, masks: Masks) -> Split:
    train, test, *history = threads.each(data.select, [m for m in masks if m is not None])
    split = Split(train, test, history[0] if history else None)
    if not len(split.train) or not len(split.test):
        raise InputError(
            f"Splitting {len(data):,} ratings leaves {len(split.train):,} to train on and "
            f"{len(split.test):,} to test on. Use more data, or change `split`."
        )
    return split


def random_splits(data: Interactions, splitting: Splitting, seed: int) -> Iterator[Split]:
    return map(partial(cut, data), masks_of(data, splitting, seed))


def time_split(rows: Interactions, merge: Change, splitting: Splitting, seed: int) -> Split:
    """Cut first, and merge repeats only within each part, so that no later row changes training."""
    split = disjoint(cut(rows, next(masks_of(rows, splitting, seed))))
    recut = partial(time_split, split.train, merge)
    return replace(split.changed(merge), dropped=len(rows) - split.size, recut=recut)


def disjoint(split: Split) -> Split:
    """A pair that a user has seen can never be recommended, so it leaves the later parts."""
    kept: dict[str, Interactions] = {}
    for name, part in split.parts.items():
        kept[name] = reduce(Interactions.without, kept.values(), part)
    return replace(split, **kept)  # type: ignore[arg-type]


def k_core(split: Split, dataset: Dataset) -> Split:
    """Training ratings alone decide which items stay, and which users that are not held out."""
    users, items = core_of(split.train.ratings, dataset.min_user_ratings, dataset.min_item_ratings)
    if not users.any():
        raise InputError(
            "No rating is left to train on after filtering. "
            "Lower `dataset.min_user_ratings` or `dataset.min_item_ratings`."
        )
    if split.history is not None:
        users |= split.history.rated_users()
    return split.changed(lambda part: part.select(part.among(users, items)))


def _shuffle_users(data: Interactions, seed: int) -> Interactions:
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


def shuffled(split: Split, seed: int) -> Split:
    """Each part is shuffled by itself, so that no rating moves to another."""
    return disjoint(split.changed(lambda part: _shuffle_users(part, seed)))


def filtered(split: Split, dataset: Dataset, seed: int) -> Split:
    split = k_core(split, dataset) if dataset.has_minimums else split
    return shuffled(split, seed) if dataset.shuffle else split


def require_common_ids(split: Split, given: bool) -> None:
    """Refuse a split on which nothing that a model learns could lead to a hit."""
    users, items, test = split.shown.rated_users(), split.train.rated_items(), split.test
    if test.among(users, items).any():
        return
    name = "validation" if split.validating else "test"
    if not len(test):
        raise InputError(
            f"No {name} rating is left: each is in training too, or was filtered out. "
            "Check the `split` section, and the minimums of `dataset`."
        )

    def some(ids: pa.Array, marked: NDArray[np.bool_]) -> str:
        return ", ".join(f"`{text}`" for text in ids.filter(marked)[:4].to_pylist())

    known = "training" if split.history is None else "the histories"
    remedy = "Too few users or items recur. Check `dataset.columns`, or use more data."
    if given:
        remedy = "Write the ids alike in all files, and check their columns."
    raise InputError(
        f"No {name} rating has both a user from {known} and an item from training, so every "
        "model, and every point of a grid, scores the same.\n"
        f"Users in {known}: {some(test.user_ids, users)}. "
        f"In {name}: {some(test.user_ids, test.rated_users())}.\n"
        f"Items in training: {some(test.item_ids, items)}. "
        f"In {name}: {some(test.item_ids, test.rated_items())}.\n{remedy}"
    )


def validation_split(split: Split, splitting: Splitting, fraction: float, seed: int) -> Split:
    """The split that selects parameters. Not even the ids of the test part are left in it."""
    if split.validation is not None:
        users = split.validation.rated_users()
        history = None if split.history is None else split.history.of_users(users)
        inner = Split(split.train, split.validation, history)
    else:
        method = "holdout" if splitting.method in ("kfold", "given") else splitting.method
        if split.history is not None:
            method = "held-out-users"
        rule = splitting.model_copy(
            update={"method": method, "test_fraction": fraction, "repeats": 1}
        )
        seed = seed_from(seed, "validation")
        if split.recut:
            inner = filtered(split.recut(rule, seed), split.dataset, seed)
        else:
            inner = next(random_splits(split.train, rule, seed))
    inner = replace(compacted([inner])[0], dataset=split.dataset, validating=True, recut=None)
    require_common_ids(inner, given=split.validation is not None)
    return inner


def with_validation(split: Split) -> Split:
    """The split with its given validation part, if it has one, added to what models learn from."""
    if split.validation is None:
        return split
    if split.history is None:
        return replace(split, train=split.train.plus(split.validation), validation=None)
    # Validation users join training, unless they are tested too and so must stay held out.
    known = split.history.plus(split.validation)
    joining = split.validation.rated_users() & ~split.test.rated_users()
    train = split.train.plus(known.of_users(joining))
    return replace(split, train=train, history=known.of_users(~joining), validation=None)
