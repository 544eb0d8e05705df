"""One experiment in progress: its data, its splits, its memory and its timings."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from recsys_cli.config.experiment import Config, Entry
from recsys_cli.config.grid import Point
from recsys_cli.data.prepared import prepare
from recsys_cli.data.splits import Split, with_validation
from recsys_cli.engine.plan import Size, family_of, passes, peak_memory
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.models.base import Model
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.support import memory
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log
from recsys_cli.support.errors import InputError

REMEDY = "Raise `dataset.min_item_ratings`, lower the cutoff, or choose a smaller model."


class Pass(NamedTuple):
    labels: list[str]
    points: int
    memory: float


def wants_times(models: list[Model]) -> bool:
    """A user's model may ask for `train.times` under any split."""
    return any(type(model) not in BUILT_IN for model in models)


class Study:
    def __init__(self, config: Config, command: str, cache: Cache, frame: pa.Table | None) -> None:
        self.config, self.command = config, command
        self.skipped: dict[str, str] = {}
        self.timings: dict[str, float] = defaultdict(float, load=0, split=0, models=0, report=0)
        models = [entry.model for entry in config.models.values()]
        with self.timed("load"):
            times = wants_times(models)
            self.data = prepare(config.dataset, config.split, config.seed, cache, frame, times)
        log.info(f"Data: {self.data.describe()}")
        shape = len(self.data.user_ids), len(self.data.item_ids)
        self.size = Size(*shape, self.data.size, config.evaluation.depth)
        for model in models:
            model.check_splits(self.data.count)
        if config.split.holds_out_users:
            for _, model in self.settings():
                model.check_new_histories()

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Count the time as this stage's, less what other stages claim inside it."""
        start = time.perf_counter() - sum(self.timings.values())
        yield
        self.timings[stage] += time.perf_counter() - sum(self.timings.values()) - start

    def splits(self) -> Iterator[tuple[int, Split]]:
        splits = self.data.splits()
        for number in range(1, self.data.count + 1):
            with self.timed("split"):
                fresh = [next(splits)]
            yield number, fresh.pop()  # No name here keeps a split alive beside the next.

    def tested(self, split: Split) -> Split:
        return with_validation(split) if self.config.tuning.refit else split

    def evaluator(self, split: Split, number: int, tuning: bool = False) -> Evaluator:
        """For tuning, the metric that selects comes first."""
        config, evaluation = self.config, self.config.evaluation
        if tuning:
            metrics = [config.tuning_metric, *evaluation.metrics]
            evaluation = evaluation.with_metrics(metrics)
        evaluator = Evaluator(split, config.dataset.threshold, evaluation, config.seed, number)
        evaluator.check()
        return evaluator

    def searches(self, entry: Entry) -> bool:
        return self.command == "grid-search" and entry.grid is not None

    def settings(self) -> list[tuple[str, Model]]:
        """The models that the command evaluates. The stated one stands for a sampled search."""
        found = []
        for label, entry in self.config.models.items():
            if entry.grid and self.searches(entry) and entry.method == "grid":
                found += [(label, point.model) for point in entry.grid.points]
            else:
                found.append((label, entry.model))
        return found

    def plan(self) -> list[Pass]:
        """The passes over one split."""
        settings, labels = self.settings(), defaultdict(list)
        for label, model in settings:
            labels[family_of(model)].append(label)
        return [
            Pass(
                list(dict.fromkeys(labels[family_of(next(iter(family.values())))])),
                len(family),
                peak_memory(family.values(), self.size),
            )
            for family in passes([model for _, model in settings], self.size)
        ]

    def can_run(self, point: Point) -> bool:
        """Whether a sampled point fits in memory, and can serve the split's users."""
        try:
            if self.config.split.holds_out_users:
                point.model.check_new_histories()
        except InputError:
            return False
        return memory.fits(peak_memory([point.model], self.size))

    def require_memory(self, skip: bool = False) -> None:
        """With `skip`, the models that cannot fit leave the study, if any others remain."""
        for labels, _, peak in self.plan():
            what = f"{', '.join(labels)} on {self.data.describe()}"
            try:
                memory.require(peak, what, f"{REMEDY} --skip-too-large runs the other models.")
            except InputError:
                if not skip or set(self.config.models) <= {*labels, *self.skipped}:
                    raise
                sizes = map(memory.in_units, (peak, memory.installed()))
                reason = "it needs about {} of memory, and the machine has {}".format(*sizes)
                self.skipped |= dict.fromkeys(labels, reason)
        for label, reason in self.skipped.items():
            log.warning(f"Skipping {label}: {reason}.")
        left = {k: entry for k, entry in self.config.models.items() if k not in self.skipped}
        self.config = replace(self.config, models=left)
