"""The data of one experiment: loaded, filtered and ready to split."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from recsys_cli.data.filters import has_minimums, k_core, shuffle_users
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.loading import Loaded, load
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import (
    Split,
    compaction,
    disjoint,
    filtered,
    random_splits,
    require_common_ids,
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

    def __init__(self, loaded: Any, *rest: Any) -> None:
        if isinstance(loaded, list):  # The form before `Loaded`.
            report, *rest = rest  # type: ignore[assignment]
            given = [{"train": a, "test": b} for a, b in zip(loaded[::2], loaded[1::2])]
            loaded = Loaded(None if given else loaded[0], given, None, report, "latest")
        self.account = loaded.report
        self._start(loaded, *rest)

    def _start(self, loaded: Loaded, dataset: Dataset, splitting: Splitting, seed: int) -> None:
        self.report = loaded.report
        self.as_read: Stored | None = None
        self._dataset, self._splitting, self._seed = dataset, splitting, seed
        self._test_only = loaded.test_only and loaded.merge(loaded.test_only)
        self._whole: Interactions | None = None
        self._splits: list[Split] = []
        if loaded.whole is None:
            parts = self._keep([self._given(Split(**parts)) for parts in loaded.given])  # type: ignore[arg-type]
        elif splitting.by_time:
            parts = self._keep([time_split(loaded.whole, loaded.merge, dataset, splitting, seed)])
        else:
            parts = [self._keep_whole(loaded.whole)]
        self.user_ids, self.item_ids = parts[0].user_ids, parts[0].item_ids
        self.count = len(self._splits) or splitting.count
        extra = [self._test_only] if self._test_only else []
        self.size = sum(map(len, extra)) + (self._splits[0].size if self._splits else len(parts[0]))
        self.fingerprint = digest(*(part.fingerprint() for part in (*parts, *extra)))
        if self.count == 1 or self._splits:
            self._splits, self._whole = list(self._fresh_splits()), None

    def describe(self) -> str:
        counts = (self.size, "rating"), (len(self.user_ids), "user"), (len(self.item_ids), "item")
        return ", ".join(counted(*count) for count in counts)

    def splits(self, again: bool = False) -> Iterator[Split]:
        """The same splits on every call."""
        return iter(self._splits) if self._whole is None else self._fresh_splits()

    def _fresh_splits(self) -> Iterator[Split]:
        if self._whole is None:
            return map(self._finished, self._splits)
        return map(self._finished, random_splits(self._whole, self._splitting, self._seed))

    def _finished(self, split: Split) -> Split:
        if extra := self._test_only:
            if split.history is not None:
                extra = extra.of_users(~split.train.rated_users())
            split = disjoint(replace(split, test=split.test.plus(extra)))
        require_common_ids(split)
        return replace(split, catalogued=self._dataset.name)

    def _given(self, read: Split) -> Split:
        if read.history is not None:
            both = read.train.rated_users() & read.history.rated_users()
            if both.any():
                raise InputError(
                    f"User `{read.train.user_ids[both.argmax()]}` is in both `split.train` and "
                    "`split.history`, but a held-out user has no training rating. Remove the "
                    "user from one file, or leave out `history` to test the users of `train`."
                )
        split, rows = disjoint(read), self.report.rows
        dropped = read.size - split.size
        rows["dropped_from_test"] = rows.get("dropped_from_test", 0) + dropped
        if dropped:
            log.warning(f"Dropped {counted(dropped, 'held-out rating')} of pairs already seen.")
        return filtered(split, self._dataset, self._seed)

    def _keep(self, splits: list[Split]) -> list[Interactions]:
        """Hold splits that are cut and filtered. Returns all their parts."""
        if has_minimums(self._dataset):
            compact = self._compaction([part for s in splits for part in s.parts.values()])
            splits = [split.changed(compact) for split in splits]
            self.report.rows["after_k_core"] = sum(split.size for split in splits)
        if self._dataset.shuffle:
            self._count_shuffled(sum(split.size for split in splits))
        self._splits = splits
        return [part for split in splits for part in split.parts.values()]

    def _keep_whole(self, whole: Interactions) -> Interactions:
        if has_minimums(self._dataset):
            whole = k_core(whole, self._dataset)
            whole = self._compaction([whole])(whole)
            self.report.rows["after_k_core"] = len(whole)
        if self._dataset.shuffle:
            whole = shuffle_users(whole, self._seed)
            self._count_shuffled(len(whole))
        self._whole = whole
        return whole

    def _compaction(self, parts: list[Interactions]) -> Any:
        """The renumbering after a k-core, which is applied to the test-only rows here."""
        compact = compaction(parts)
        if extra := self._test_only:
            core = parts[0]
            self._test_only = compact(
                extra.select(extra.among(core.rated_users(), core.rated_items()))
            )
        return compact

    def _count_shuffled(self, size: int) -> None:
        self._test_only = self._test_only and shuffle_users(self._test_only, self._seed)
        self.report.rows["after_shuffle"] = size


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


def everything(
    dataset: Dataset,
    splitting: Splitting,
    seed: int,
    cache: Cache,
    frame: pa.Table | None = None,
    times: bool = False,
) -> Interactions:
    """All ratings, merged and filtered but not split. Of given splits, the first is used."""
    loaded = load(dataset, splitting, cache, frame, times)
    parts = loaded.given[0].values() if loaded.given else (loaded.whole, loaded.test_only)
    data, *others = (loaded.merge(part) for part in parts if part)
    for other in others:
        data = data.plus(other)
    if has_minimums(dataset):
        data = k_core(data, dataset)
    data = data.compact()
    return shuffle_users(data, seed) if dataset.shuffle else data
