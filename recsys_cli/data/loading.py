"""From the `dataset` section to interactions, through the cache."""

import json
import re
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_cli.data import store
from recsys_cli.data.assemble import Rule, assemble, merge, rule_for
from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.read.events import Events, read_events
from recsys_cli.data.read.files import open_table
from recsys_cli.data.read.frames import open_frame
from recsys_cli.data.read.roles import columns_line, guess_roles
from recsys_cli.data.read.source import Source, matches, reporting_damage
from recsys_cli.data.read.table import Table, while_reading
from recsys_cli.data.settings import Dataset, Reading
from recsys_cli.data.split_settings import PARTS, Splitting
from recsys_cli.data.synthetic import demo_ratings
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError

CACHED_FROM_BYTES = 8_000_000
"""Smaller files are as quick to read again."""

_LEFT_OUT = {
    "dropped_by_keep": "that `keep` does not match",
    "missing_skipped": "with a missing value",
    "below_min_rating": "below `min_rating`",
}
_AFTER_READING = {"threshold", "min_user_ratings", "min_item_ratings", "shuffle"}


@dataclass
class LoadReport:
    """What became of the rows, for the manifest."""

    read_as: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)


@dataclass
class Loaded:
    """The data as read. All parts share one list of users and one of items."""

    whole: Interactions | None
    """None for given splits. For a split in time it keeps its repeats, each pair's in order."""
    given: list[dict[str, Interactions]]
    """Each given split's parts: train, test, and perhaps validation and history."""
    test_only: Interactions | None
    report: LoadReport
    rule: Rule
    """How repeats are merged. A row without a rating has the rating 1."""

    def merge(self, data: Interactions) -> Interactions:
        return merge(data, self.rule)


def load(
    dataset: Dataset,
    splitting: Splitting,
    cache: Cache,
    frame: pa.Table | None = None,
    times: bool = False,
) -> Loaded:
    """Read the data. `times` asks for times, if there are any, though the split needs none."""
    dataset = _with_catalogue_settings(dataset)
    if frame is not None:
        inputs: list[Source | Table] = [open_frame(frame)]
    elif dataset.format == "synthetic":
        inputs = [open_frame(demo_ratings(), "demo", "synthetic ratings from a fixed seed")]
    else:
        inputs = list(_sources(dataset, splitting))
    sources = [source for source in inputs if isinstance(source, Source)]
    with reporting_damage(dataset.name or dataset.path):
        large = sum(source.size() for source in sources) >= CACHED_FROM_BYTES
        stamps = [(source.stamp(), source.pattern) for source in sources]
    how = [pair for pair in dataset if pair[0] not in _AFTER_READING], dataset.columns.resolved()
    key = digest("data", stamps, how, splitting.test_only, splitting.by_time, times)
    if large and (arrays := cache.get(key)):
        parts, report, rule = _unpack(arrays)
    else:
        parts, report, rule = _read(inputs, dataset, splitting, times)
        if large:
            cache.put(key, _pack(parts, report, rule))
    _log(report)
    if dataset.name and frame is None and not splitting.train:
        _compare_with_published(dataset.name, parts, report, splitting)
    if splitting.method != "given":
        return Loaded(parts[0], [], parts[1] if splitting.test_only else None, report, rule)
    keys = list(_given_paths(splitting)) or ["train", "test"]
    given = [dict(zip(keys, parts[n:])) for n in range(0, len(parts), len(keys))]
    return Loaded(None, given, None, report, rule)


def _with_catalogue_settings(dataset: Dataset) -> Dataset:
    """A catalogued set brings its layout, and its rule for repeats holds for its format too."""
    if not (entry := CATALOGUE.get(dataset.name or dataset.format)):
        return dataset
    known = {"format": entry.format, "duplicates": dataset.duplicates or entry.duplicates}
    return dataset.model_copy(update=vars(Reading(**entry.reading)) | known)


def _given_paths(splitting: Splitting) -> dict[str, list[Path]]:
    return {key: paths for key in PARTS if (paths := getattr(splitting, key))}


def _sources(dataset: Dataset, splitting: Splitting) -> list[Source]:
    if splitting.train:
        splits = zip(*_given_paths(splitting).values())
        return [source_at(path, dataset.format) for paths in splits for path in paths]
    if dataset.path:
        return [source_at(dataset.path, dataset.format)]
    name = str(dataset.name)
    entry = CATALOGUE[name]
    if splitting.method == "given":
        return [store.obtain(name, re.escape(file)) for pair in entry.own_split for file in pair]
    return [store.obtain(name, entry.file)]


def source_at(path: Path, layout: str) -> Source:
    pattern = CATALOGUE[layout].file if layout in CATALOGUE else ""
    if not path.is_dir():
        return Source((path,), pattern)
    files = [file for file in sorted(path.rglob("*")) if pattern and matches(pattern, file.name)]
    if not files:
        raise InputError(f"{path} is a folder. Set `dataset.path` to the ratings file.")
    return Source(tuple(files), pattern)


def _events(source: Source | Table, dataset: Dataset, splitting: Splitting, times: bool) -> Events:
    options = splitting.test_only, times, splitting.by_time
    if isinstance(source, Table):
        return read_events(source, dataset, *options)
    with open_table(source, dataset) as table:
        if dataset.name:
            table.header = table.header or list(CATALOGUE[dataset.name].column_names) or None
            table.has_conflicts = False
        return read_events(table, dataset, *options)


def _read(
    inputs: list[Source | Table], dataset: Dataset, splitting: Splitting, times: bool
) -> tuple[list[Interactions], LoadReport, Rule]:
    """A part for each input, and then one for the rows that are only for testing."""
    files = [_events(source, dataset, splitting, times) for source in inputs]
    if splitting.by_time and not (files[0].times or dataset.ordered):
        with while_reading(files[0].description):
            raise _no_times(files[0], splitting)
    counts = sum((events.counts for events in files), Counter[str]())
    report = LoadReport([f"{events.table.name}: {events.description}" for events in files])
    files += [events.test_only for events in files if events.test_only]
    if dataset.ordered:
        counts["timed_by_order"] = sum(sum(events.sizes) for events in files)
    parts = assemble(files, dataset, times, splitting.by_time)
    for n, events in enumerate(files):
        if n > 0 or not splitting.by_time:
            parts[n] = merge(parts[n], rule_for(events, dataset))
    if not splitting.by_time:
        counts["after_duplicates"] = sum(map(len, parts))
        if not times or any(part.times is None for part in parts):
            parts = [replace(part, times=None) for part in parts]
    report.rows = dict(counts)
    return parts, report, rule_for(files[0], dataset)


def _no_times(events: Events, splitting: Splitting) -> InputError:
    table, guess = events.table, guess_roles(events.table, events.roles)
    remedy = (
        "If its rows are in order of time, set `dataset.ordered: true`. Otherwise set "
        "`dataset.columns.timestamp`, or choose another method."
    )
    if "timestamp" in guess:
        line = columns_line(table, events.roles | {"timestamp": guess["timestamp"]})
        remedy = f"Check this guess and paste it under `dataset:`\n  {line}"
    fault = f"{table.name} has no times, which `split.method: {splitting.method}` needs"
    return InputError(f"{fault}. {remedy}")


def _pack(parts: list[Interactions], report: LoadReport, rule: Rule) -> list[np.ndarray]:
    head = np.frombuffer(json.dumps([len(parts), asdict(report), rule]).encode(), np.uint8)
    return [head, *(array for part in parts for array in part.to_arrays())]


def _unpack(arrays: list[np.ndarray]) -> tuple[list[Interactions], LoadReport, Rule]:
    count, report, rule = json.loads(arrays[0].tobytes())
    step = len(arrays[1:]) // count
    parts = [Interactions.from_arrays(arrays[at : at + step]) for at in range(1, len(arrays), step)]
    return parts, LoadReport(**report), rule


def _log(report: LoadReport) -> None:
    rows = Counter(report.rows)
    for line in report.read_as[:2]:
        log.info(f"Read {line}")
    if rows["broken_lines_skipped"]:
        log.warning(f"Skipped {counted(rows['broken_lines_skipped'], 'broken line')}.")
    for key, reason in _LEFT_OUT.items():
        if rows[key]:
            log.info(f"Skipped {counted(rows[key], 'row')} {reason}.")
    kept = rows["read"] - sum(rows[key] for key in _LEFT_OUT)
    if merged := kept - report.rows.get("after_duplicates", kept):
        log.info(f"Merged {counted(merged, 'repeated row')} into their pairs of user and item.")


def _compare_with_published(
    name: str, parts: list[Interactions], report: LoadReport, splitting: Splitting
) -> None:
    entry, rows = CATALOGUE[name], Counter(report.rows)
    if any(rows[key] for key in _LEFT_OUT):
        return
    ratings = None if splitting.by_time else sum(map(len, parts[:2]))
    if entry.counts_lines:
        ratings = (rows["read"] + rows["broken_lines_skipped"]) // max(len(entry.own_split), 1)
    found = zip(("ratings", "users", "items"), (ratings, *parts[0].shape), entry.counts)
    for noun, ours, published in found:
        if ours and published and ours != published:
            log.warning(f"{name} has {ours:,} {noun} here; {published:,} are published.")
