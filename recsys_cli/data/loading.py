"""From the `dataset` section to interactions, through the cache."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_cli.data import store
from recsys_cli.data.assemble import arrange, assemble
from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.read.events import Events
from recsys_cli.data.read.formats import FIXED_FORMATS
from recsys_cli.data.read.source import Source, matches, reporting_damage
from recsys_cli.data.read.table import read_frame, read_table
from recsys_cli.data.settings import Dataset, Reading
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.synthetic import demo_ratings
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError

CACHED_FROM_BYTES = 8_000_000
"""Smaller files are as quick to read again."""


@dataclass
class LoadReport:
    """What became of the rows, for the manifest."""

    read_as: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)


@dataclass
class Loaded:
    """The data as read. All parts share one list of users and one of items."""

    whole: Interactions | None
    given: list[dict[str, Interactions]]
    test_only: Interactions | None
    report: LoadReport
    rule: str

    def merge(self, data: Interactions) -> Interactions:
        """One rating for each pair, by the rule for duplicates."""
        rows = data.ratings
        columns = {"user": rows.row_indices(), "item": rows.indices, "rating": rows.data}
        columns |= {} if data.times is None else {"time": data.times}
        return arrange(columns, data.user_ids, data.item_ids, self.rule)

    def __iter__(self) -> Iterator[Any]:
        parts = [part for split in self.given for part in (split["train"], split["test"])]
        return iter((parts or [self.merge(self.whole)], self.report))


def _given_paths(splitting: Splitting) -> dict[str, list[Path]]:
    keys = ("train", "test", "validation", "history")
    return {key: paths for key in keys if (paths := getattr(splitting, key, []))}


def load(
    dataset: Dataset,
    splitting: Splitting,
    cache: Cache,
    frame: pa.Table | None = None,
    times: bool = False,
) -> Loaded:
    """Read the data. `times` asks for times, if there are any, though the split needs none."""
    entry = CATALOGUE.get(dataset.name or "")
    layout = entry.format if entry else dataset.format
    if layout == "synthetic":
        frame = demo_ratings()
    sources = [] if frame is not None else _sources(dataset, splitting, layout)
    reading = Reading(**entry.reading) if entry else dataset
    rule = dataset.duplicates or CATALOGUE.get(dataset.name or layout, dataset).duplicates

    def read(with_times: bool) -> tuple[list[Interactions], LoadReport]:
        if frame is not None:
            files = [read_frame(frame, reading, with_times)]
        else:
            files = [_read(source, layout, reading, with_times) for source in sources]
        if splitting.by_time and not all(events.has_times for events in files):
            raise InputError(
                f"{files[0].name} has no times, which `split.method: {splitting.method}` needs. "
                "Set `dataset.columns.timestamp`, or choose another method."
            )
        account = LoadReport([f"{events.name}: {events.description}" for events in files])
        account.rows = {"read": sum(events.rows for events in files)}
        if skipped := sum(events.skipped for events in files):
            account.rows["broken_lines_skipped"] = skipped
        parts = assemble(files, rule, splitting.by_time)
        if not (times or splitting.by_time):
            parts = [replace(part, times=None) for part in parts]
        account.rows["after_duplicates"] = sum(map(len, parts))
        return parts, account

    with reporting_damage(dataset.name or dataset.path):
        large = sum(source.size() for source in sources) >= CACHED_FROM_BYTES
        stamps = [(source.stamp(), source.pattern) for source in sources]
    how = [getattr(reading, key) for key in Reading.keys()], reading.columns.resolved()  # noqa: SIM118
    key = digest("data", stamps, layout, how, rule, splitting.by_time, times)
    if large and (arrays := cache.get(key)):
        parts, account = _unpack(arrays)
    else:
        try:
            parts, account = read(True)
        except InputError:
            if splitting.by_time:
                raise
            parts, account = read(False)
        if large:
            cache.put(key, _pack(parts, account))
    if layout == "synthetic":
        account.read_as = ["demo: synthetic ratings, generated from a fixed seed"]
    _report(dataset, parts, account, own_files=not splitting.train)
    rule = rule or ("sum" if "no ratings" in account.read_as[0] else "latest")
    if splitting.method != "given":
        return Loaded(parts[0], [], None, account, rule)
    keys = list(_given_paths(splitting)) or ["train", "test"]
    given = [dict(zip(keys, parts[n:])) for n in range(0, len(parts), len(keys))]
    return Loaded(None, given, None, account, rule)


def _sources(dataset: Dataset, splitting: Splitting, layout: str) -> list[Source]:
    if splitting.train:
        return [_at(path, layout) for row in zip(*_given_paths(splitting).values()) for path in row]
    if dataset.path:
        return [_at(dataset.path, layout)]
    name = str(dataset.name)
    entry = CATALOGUE[name]
    if splitting.method == "given":
        return [store.obtain(name, re.escape(file)) for pair in entry.own_split for file in pair]
    return [store.obtain(name, entry.file)]


def _at(path: Path, layout: str) -> Source:
    pattern = CATALOGUE[layout].file if layout in CATALOGUE else ""
    if not path.is_dir():
        return Source((path,), pattern)
    files = [file for file in sorted(path.rglob("*")) if pattern and matches(pattern, file.name)]
    if not files:
        raise InputError(f"{path} is a folder. Set `dataset.path` to the ratings file.")
    return Source(tuple(files), pattern)


def _read(source: Source, layout: str, reading: Reading, with_times: bool) -> Events:
    with reporting_damage(source):
        if layout == "table":
            return read_table(source, reading, with_times)
        return FIXED_FORMATS[layout](source, with_times)


def _pack(parts: list[Interactions], account: LoadReport) -> list[np.ndarray]:
    head = np.frombuffer(json.dumps([len(parts), asdict(account)]).encode(), np.uint8)
    return [head, *(array for part in parts for array in part.to_arrays())]


def _unpack(arrays: list[np.ndarray]) -> tuple[list[Interactions], LoadReport]:
    count, account = json.loads(arrays[0].tobytes())
    step = len(arrays[1:]) // count
    parts = [Interactions.from_arrays(arrays[at : at + step]) for at in range(1, len(arrays), step)]
    return parts, LoadReport(**account)


def _report(
    dataset: Dataset, parts: list[Interactions], account: LoadReport, own_files: bool
) -> None:
    for line in account.read_as[:2]:
        log.info(f"Read {line}")
    if skipped := account.rows.get("broken_lines_skipped"):
        log.warning(f"Skipped {counted(skipped, 'broken line')}.")
    if merged := account.rows["read"] - account.rows["after_duplicates"]:
        log.info(f"Merged {counted(merged, 'repeated row')} into their pairs of user and item.")
    if dataset.name and own_files:
        entry, rows = CATALOGUE[dataset.name], sum(map(len, parts[:2]))
        lines = account.rows["read"] + account.rows.get("broken_lines_skipped", 0)
        found = (
            lines // max(len(entry.own_split), 1) if entry.counts_lines else rows,
            *parts[0].shape,
        )
        for noun, ours, published in zip(("ratings", "users", "items"), found, entry.counts):
            if published not in (None, ours):
                log.warning(
                    f"{dataset.name} has {ours:,} {noun} here; {published:,} are published."
                )
