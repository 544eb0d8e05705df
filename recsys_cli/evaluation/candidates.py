"""The items that are ranked for each user."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from recsys_cli.data import store
from recsys_cli.data.interactions import Interactions, absent, pair_keys, places_of
from recsys_cli.data.read.companions import read_lists
from recsys_cli.data.read.source import Source
from recsys_cli.data.splits import Split
from recsys_cli.evaluation.settings import Evaluation, PerUser
from recsys_cli.kernels.random import seed_from
from recsys_cli.kernels.ranking import Candidates
from recsys_cli.kernels.sampling import sample_unrated
from recsys_cli.kernels.sparse import Csr, indptr_of, take_rows, totals
from recsys_cli.support import memory, threads
from recsys_cli.support.arrow import to_arrow, to_numpy
from recsys_cli.support.console import counted
from recsys_cli.support.errors import InputError

SAMPLES_AT_ONCE = 1_000_000
Numbers = NDArray[np.int64]


def candidates_for(
    split: Split, users: Numbers, evaluation: Evaluation, seed: int, number: int
) -> Candidates:
    """The candidates of `users`, without the items that each has seen."""
    seen = split.shown if split.validation is None else split.shown.plus(split.validation)
    wanted, test = evaluation.candidates, split.test
    if not evaluation.per_user_candidates:
        common = np.ones(test.shape[1], bool)
        if wanted != "all-items":
            common = (test if wanted == "test-items" else split.train).rated_items()
        return Candidates(common, seen.ratings.indptr, seen.ratings.indices, False)
    rows = test.ratings
    if wanted != "test-ratings":
        seed = seed_from(seed, "candidates", number, split.validating)
        rows = _per_user(split, seen, users, wanted, seed, number)
    return Candidates(np.zeros(rows.width, bool), rows.indptr, rows.indices, True)


def published_file(split: Split, kind: Literal["candidates", "propensities"]) -> Source:
    if split.dataset.name is None:
        raise InputError(f"`{kind}: given` needs a `dataset.name`. Use `{{file: PATH}}`.")
    return store.companion(split.dataset.name, kind)


def _per_user(
    split: Split, seen: Interactions, users: Numbers, wanted: object, seed: int, number: int
) -> Csr:
    if not isinstance(wanted, PerUser):
        file: Path | Source = published_file(split, "candidates")
    elif wanted.sampled is None:
        file = Path(str(wanted.file).replace("{split}", str(number)))
    else:
        return _sampled(split, seen, users, wanted.sampled, wanted.by, seed)
    listed_users, listed_items = read_lists(file)
    if split.validating:
        sizes = to_numpy(listed_users.value_counts().field("counts"))
        return _sampled(split, seen, users, int(np.median(sizes)), "uniform", seed)

    rows = places_of(listed_users, seen.user_ids.take(to_arrow(users)))
    columns = places_of(listed_items, seen.item_ids)
    known = (rows >= 0) & (columns >= 0)
    lacking = users[np.bincount(rows[known], minlength=len(users)) == 0]
    if len(lacking):
        raise InputError(
            f"{file} lists no item of the data for {counted(len(lacking), 'tested user')}, such "
            f"as `{seen.user_ids[lacking[0]]}`. Its first pair is user `{listed_users[0]}` and "
            f"item `{listed_items[0]}`, and the data's items look like `{seen.item_ids[0]}`. "
            "Give every tested user a line, and write the ids alike."
        )
    if len(unknown := np.flatnonzero((rows >= 0) & (columns < 0))):
        raise InputError(
            f"{file} lists {counted(len(unknown), 'candidate')} that the data lacks after its "
            f"filters, such as item `{listed_items[unknown[0]]}` for user "
            f"`{listed_users[unknown[0]]}`. With fewer rivals, every model would score too high. "
            "List only items of the data, or use `evaluation.candidates: {sampled: 100}`."
        )
    keys = np.sort((rows * seen.shape[1] + columns)[known])
    keys = keys[absent(keys, pair_keys(take_rows(seen.ratings, users)))]
    return _with_test_items(split.test.ratings, [users], lambda _: keys, len(keys))


def _sampled(
    split: Split, seen: Interactions, users: Numbers, size: int, by: str, seed: int
) -> Csr:
    test, width = split.test.ratings, seen.shape[1]
    size, weights = min(size, width), np.ones(width, np.int64)
    if by == "popularity":
        weights = totals(split.train.ratings.indices, width)
    what = f"Sampling {size:,} candidates for each of {counted(len(users), 'user')}"
    memory.require(4.0 * len(users) * size, what, "Sample fewer, or use `all-items`.")

    def others(block: Numbers) -> Numbers:
        samples = sample_unrated(block, seen.ratings, test, weights, size, seed)
        return (samples + np.arange(len(block))[:, None] * width)[samples >= 0]

    count = min(len(users) * size // max(SAMPLES_AT_ONCE, width) + 1, len(users))
    return _with_test_items(test, np.array_split(users, count), others, len(users) * size)


def _with_test_items(
    test: Csr, blocks: list[Numbers], others: Callable[[Numbers], Numbers], most: int
) -> Csr:
    """Each user's test items and other items as one ascending row, so no order gives them away.

    `others(block)` returns `row * width + item` for each other item, with rows from 0 in the block.
    Over all the blocks of users, there are at `most` that many.
    """

    def united(block: Numbers) -> tuple[Numbers, NDArray[np.uint32]]:
        keys = np.sort(np.append(pair_keys(take_rows(test, block)), others(block)))
        keys, offsets = keys[np.diff(keys, prepend=-1) > 0], np.arange(len(block) + 1) * test.width
        counts = np.diff(np.searchsorted(keys, offsets))
        return counts, (keys - np.repeat(offsets[:-1], counts)).astype(np.uint32)

    lengths, size = np.zeros(test.height, np.int64), 0
    items = np.empty(len(test.indices) + most, np.uint32)
    for block, (counts, found) in zip(blocks, threads.imap(united, blocks)):
        lengths[block], items[size : size + len(found)] = counts, found
        size += len(found)
    return Csr(indptr_of(lengths), items[:size], np.empty(0, np.float32), test.width)
