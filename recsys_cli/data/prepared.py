"""The data of one experiment: loaded, filtered and ready to split."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from recsys_cli.data.interactions import Interactions
from recsys_cli.data.loading import Loaded, LoadReport, load
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import (
    Split,
    compacted,
    disjoint,
    filtered,
    k_core,
    random_splits,
    require_common_ids,
    shuffled,
    time_split,
)
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError


class Stored(NamedTuple):
    """The rows of a DataFrame, and the config sections under which they give the same splits."""

    table: pa.Table
    dataset: dict[str, Any]
    split: dict[str, Any]


class Prepared:
    """Several random splits are cut on demand. All others are cut at once, to let the whole go."""

    def __init__(self, loaded: Loaded, dataset: Dataset, splitting: Splitting, seed: int) -> None:
        self.report, rows = loaded.report, loaded.report.rows
        self.as_read: Stored | None = None
        self._dataset, self._splitting, self._seed = dataset, splitting, seed
        splits = _unfiltered(loaded, splitting, seed)
        if dataset.has_minimums:
            splits = compacted([k_core(split, dataset) for split in splits])
            rows["after_k_core"] = sum(split.size for split in splits)
        if dataset.shuffle:
            splits = [shuffled(split, seed) for split in splits]
            rows["after_shuffle"] = sum(split.size for split in splits)
        first, parts = splits[0], [part for split in splits for part in split.parts.values()]
        self.user_ids, self.item_ids = first.train.user_ids, first.train.item_ids
        self.size, self.count = first.size, len(splits) * splitting.count
        self.fingerprint = digest(*(part.fingerprint() for part in parts if len(part)))
        self._uncut = first if splitting.at_random else None
        self._splits = [] if splitting.at_random else list(map(self._checked, splits))
        if self._uncut and self.count == 1:
            self._splits, self._uncut = list(self.splits()), None

    def describe(self) -> str:
        counts = (self.size, "rating"), (len(self.user_ids), "user"), (len(self.item_ids), "item")
        return ", ".join(counted(*count) for count in counts)

    def splits(self) -> Iterator[Split]:
        """The same splits on every call."""
        if self._uncut is None:
            return iter(self._splits)
        data, test_only = self._uncut.train, self._uncut.test
        splits = random_splits(data, self._splitting, self._seed)
        return map(self._checked, map(partial(_with_test_only, test_only), splits))

    def _checked(self, split: Split) -> Split:
        require_common_ids(split, given=False)
        return replace(split, dataset=self._dataset)


def _unfiltered(loaded: Loaded, splitting: Splitting, seed: int) -> list[Split]:
    """The splits. For a random method, one whose `train` is yet to be cut and joined by `test`."""
    if loaded.whole is None:
        splits = [_given(Split(**parts), loaded.report) for parts in loaded.given]  # type: ignore[arg-type]
    else:
        test_only = loaded.merge(loaded.test_only) if loaded.test_only else loaded.whole.emptied()
        if splitting.at_random:
            return [disjoint(Split(loaded.whole, test_only))]
        split = time_split(loaded.whole, loaded.merge, splitting, seed)
        splits = [_with_test_only(test_only, split)]
    for split in splits:  # After a k-core, the ids that failed to match would be gone.
        require_common_ids(split, given=loaded.whole is None)
    return splits


def _with_test_only(rows: Interactions, split: Split) -> Split:
    if not len(rows):
        return split
    if split.history is not None:
        rows = rows.of_users(~split.train.rated_users())
    return disjoint(replace(split, test=split.test.plus(rows)))


def _given(read: Split, report: LoadReport) -> Split:
    if read.history is not None:
        both = read.train.rated_users() & read.history.rated_users()
        if both.any():
            raise InputError(
                f"User `{read.train.user_ids[both.argmax()]}` is in both `split.train` and "
                "`split.history`, but a held-out user has no training rating. Remove the "
                "user from one file, or leave out `history` to test the users of `train`."
            )
    split = disjoint(read)
    dropped = read.size - split.size
    report.rows["dropped_from_test"] = report.rows.get("dropped_from_test", 0) + dropped
    if dropped:
        log.warning(f"Dropped {counted(dropped, 'test rating')} whose pair is in train too.")
    return split


def prepare(
    dataset: Dataset,
    splitting: Splitting,
    seed: int,
    cache: Cache,
    frame: pa.Table | None = None,
    times: bool = False,
) -> Prepared:
    """Load and filter the data. `times` asks for times even if the split does not need them."""
    loaded = load(dataset, splitting, cache, frame, times)
    prepared = Prepared(loaded, dataset, splitting, seed)
    if frame is not None:
        prepared.as_read = _stored(loaded, dataset, splitting)
    return prepared


def _stored(loaded: Loaded, dataset: Dataset, splitting: Splitting) -> Stored:
    assert loaded.whole is not None
    table, split = loaded.whole.to_table(), splitting.resolved()
    kept = {"threshold", "min_user_ratings", "min_item_ratings", "shuffle"}
    settings = dataset.model_dump(include=kept)
    if splitting.by_time:
        settings["duplicates"] = loaded.rule
    if loaded.test_only is not None:
        settings["columns"] = {name: name for name in table.column_names}
        part = np.repeat(["split", "test"], [len(table), len(loaded.test_only)])
        table = pa.concat_tables([table, loaded.test_only.to_table()], promote_options="permissive")
        table, split["test_only"] = table.append_column("part", pa.array(part)), {"part": ["test"]}
    return Stored(table, settings, split)


def everything(loaded: Loaded, dataset: Dataset, seed: int) -> Interactions:
    """All ratings, merged and filtered but not split. Of given splits, the first is used."""
    parts = loaded.given[0].values() if loaded.given else (loaded.whole, loaded.test_only)
    data, *others = (loaded.merge(part) for part in parts if part)
    for other in others:
        data = data.plus(other)
    return compacted([filtered(Split(data, data.emptied()), dataset, seed)])[0].train
