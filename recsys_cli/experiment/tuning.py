"""Searching each model's grid, and choosing the point that each split tests."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recsys_cli.config.experiment import Config, Entry, settings_of
from recsys_cli.config.grid import Point
from recsys_cli.data.splits import Split, validation_split
from recsys_cli.engine.runner import Outcome, Runner
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.experiment.search import LOST, Search, search_for
from recsys_cli.experiment.study import Study
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model
from recsys_cli.models.baselines import Popularity
from recsys_cli.results.manifest import GridRecord, Manifest
from recsys_cli.results.recorder import Recorder
from recsys_cli.support.arrow import ids
from recsys_cli.support.cache import Arrays
from recsys_cli.support.console import progress
from recsys_cli.support.errors import InputError
from recsys_cli.support.memory import TooLarge


class _Tried(NamedTuple):
    """One point on one split."""

    label: str
    split: int
    search: Search
    point: Point
    means: dict[str, float]
    users: pa.Array
    per_user: np.ndarray
    seconds: float


def tune(
    study: Study, runner: Runner, recorder: Recorder, manifest: Manifest
) -> dict[str, list[Model]]:
    """Each searched label's winner for each split.

    On validation data each split has a search of its own, so that none sees another's rows,
    which are its test data. On test data, one search takes the mean over all splits.
    """
    config, part = study.config, study.config.tuning.select_on

    baselines: dict[int, float] = {}

    def evaluator_of(split: Split, number: int) -> Evaluator:
        evaluator, metric = study.evaluator(split, number, tuning=True), config.tuning_metric
        if number not in baselines:
            lists = Popularity().item_scores(evaluator.feedback).rank(evaluator.task.query)
            baselines[number] = evaluator.measure(evaluator.complete(lists), [metric])[metric].value
        return evaluator

    def on_validation(numbered: tuple[int, Split]) -> Iterator[_Tried]:
        number, split = numbered
        fraction = config.tuning.validation_fraction
        inner = validation_split(split, config.split, fraction, config.seed)
        evaluator = evaluator_of(inner, number)
        return _search(study, runner, lambda: [evaluator])

    def on_test() -> Iterator[Evaluator]:
        for number, split in study.splits():
            yield evaluator_of(study.tested(split), number)

    if part == "validation":
        stream = runner.executor.overlap(on_validation, study.splits())
    else:
        stream = _search(study, runner, on_test)
    numbers: dict[str, dict[str, int]] = {label: {} for label in config.grids}
    searches: dict[str, dict[int, Search]] = {label: {} for label in config.grids}
    seconds = dict.fromkeys(config.grids, 0.0)
    points = sum(entry.most_points(config.tuning.trials) for entry in config.models.values())
    for tried in progress(stream, "Tuning", study.data.count * points):
        label, split, search, point, means, users, per_user, elapsed = tried
        known = numbers[label]
        if point.key not in known:
            for key in search.points:
                known.setdefault(key, len(known) + 1)
        searches[label][split] = search
        seconds[label] += elapsed
        keys = {"model": label, "split": split, "part": part, "point": known[point.key]}
        with study.timed("write"):
            recorder.add_point(keys, point.values, means, users, per_user)
    manifest.baseline = float(np.mean([value for _, value in sorted(baselines.items())]))
    manifest.selected_on = "test" if manifest.selected_on == "test" else part
    winners = {}
    for label, known in numbers.items():
        by_split = list(searches[label].values())
        manifest.grids[label], winners[label] = _choose(config.models[label], by_split, known)
        manifest.grids[label].value *= config.evaluation.direction(config.tuning_metric)
        manifest.grids[label].seconds = round(seconds[label], 4)
    return winners


def _search(
    study: Study, runner: Runner, evaluators: Callable[[], Iterable[Evaluator]]
) -> Iterator[_Tried]:
    """All labels ask in step, so that their points share passes."""
    config = study.config
    direction = config.evaluation.direction(config.tuning_metric)
    searches = {
        label: search_for(config.models[label], config.tuning.trials, config.seed, study.can_run)
        for label in config.grids
    }
    while batch := {(label, p.key): p for label, one in searches.items() for p in one.ask()}:
        values: dict[tuple[str, str], list[float]] = {key: [] for key in batch}
        splits = 0
        for evaluator in evaluators():
            splits += 1
            users = ids(evaluator.users, evaluator.split.train.user_ids)
            for outcome in _measure_what_fits(batch, config, evaluator, runner):
                (label, _), (means, per_user) = outcome.key, outcome.arrays
                values[outcome.key].append(means[0])
                yield _Tried(
                    label,
                    evaluator.number,
                    searches[label],
                    batch[outcome.key],
                    dict(zip(evaluator.evaluation.metrics, means.tolist())),
                    users,
                    per_user,
                    outcome.seconds,
                )
        for (label, key), by_split in values.items():
            # Rounding makes equal points tie, whatever the order of their sums.
            value = (
                direction * round(float(np.mean(by_split)), 12) if len(by_split) == splits else LOST
            )
            searches[label].values[key] = value
    for label, search in searches.items():
        if max(search.values.values(), default=LOST) == LOST:
            raise InputError(
                f"No trial of {label} fits in memory and serves this split. Change its `grid`."
            )


def _measure_what_fits(
    batch: dict[tuple[str, str], Point], config: Config, evaluator: Evaluator, runner: Runner
) -> Iterator[Outcome[tuple[str, str]]]:
    """A model may learn only in `fit` that it is too large. A sampled point is then left out."""
    waiting = dict(batch)
    try:
        for outcome in _measure(batch, evaluator, runner):
            del waiting[outcome.key]
            yield outcome
    except TooLarge:
        for key, point in waiting.items():
            if len(batch) > 1:
                yield from _measure_what_fits({key: point}, config, evaluator, runner)
            elif config.models[key[0]].method == "grid":
                raise


def _measure(
    batch: dict[tuple[str, str], Point], evaluator: Evaluator, runner: Runner
) -> Iterator[Outcome[tuple[str, str]]]:
    """For each point: its metrics' values, and each user's value of the first."""

    def keep(lists: Lists) -> Arrays:
        measured = list(evaluator.measure(evaluator.complete(lists)).values())
        return [np.array([one.value for one in measured]), np.asarray(measured[0].per_user)]

    models = {key: point.model for key, point in batch.items()}
    if not evaluator.evaluation.has_plugins:
        return runner.run(models, evaluator.task, itemgetter(0), keep, evaluator.fingerprint)
    # A user's metric may change unseen, so the cache holds the lists and not their values.
    outcomes = runner.run(models, evaluator.task, itemgetter(0))
    return (replace(one, arrays=keep(Lists(*one.arrays))) for one in outcomes)


def _choose(
    entry: Entry, searches: list[Search], numbers: dict[str, int]
) -> tuple[GridRecord, list[Model]]:
    """`searches` has one for each split. Where all points tie, the stated one stays if it can."""
    assert entry.grid
    points = {key: point for search in searches for key, point in search.points.items()}
    stated = repr(entry.model.resolved())
    found = [[value for value in s.values.values() if value != LOST] for s in searches]
    flat = [len(values) > 1 and len(set(values)) == 1 for values in found]
    winners = [
        stated
        if is_flat and search.values.get(stated, LOST) != LOST
        else max(search.points, key=search.values.__getitem__)
        for search, is_flat in zip(searches, flat)
    ]

    def mean(key: str) -> float:
        return float(np.mean([search.values[key] for search in searches if key in search.values]))

    uses = Counter(winners)
    best = max(uses, key=lambda key: (uses[key], mean(key)))
    chosen = [key for key, is_flat in zip(winners, flat) if not is_flat]
    edges = [name for key in dict.fromkeys(chosen) for name in entry.grid.edges(points[key])]
    trials = [[[numbers[key] for key in keys] for keys in search.trials] for search in searches]
    record = GridRecord(
        points=[points[key].values for key in numbers],
        winners=[numbers[key] for key in winners],
        best=numbers[best],
        value=float(np.mean([search.values[key] for search, key in zip(searches, winners)])),
        settings=settings_of(points[best].model),
        edges=list(dict.fromkeys(edges)),
        flat=any(flat),
        method=entry.method,
        space=entry.grid.written,
        trials=[] if entry.method == "grid" else trials,
    )
    return record, [points[key].model for key in winners]
