"""Lists for many models on one task: from the cache if they are there, else pass by pass."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import psutil

from recsys_cli.engine.blocks import Executor, T
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.plan import Size, identity, passes
from recsys_cli.evaluation.task import Task
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model, training_for, weights_for
from recsys_cli.models.plugin_files import modules_beside
from recsys_cli.models.registry import is_cached, source_file
from recsys_cli.models.training import Training
from recsys_cli.support import memory
from recsys_cli.support.cache import Arrays, Cache
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import RecsysError, failure_in

Key = TypeVar("Key")
MEMO_SHARE = 0.3
"""No further fitted model is kept once the process holds this share of the memory."""


@dataclass(frozen=True)
class Outcome(Generic[Key]):
    key: Key
    arrays: Arrays
    cached: bool
    seconds: float
    """Its share of the pass that computed it, now or earlier."""


@dataclass(frozen=True)
class Runner:
    executor: Executor
    cache: Cache
    seed: int
    memo: dict[str, Any] | None = None
    """Where fitted models are kept, if another condition has the same training data."""

    def run(
        self,
        models: Mapping[Key, Model],
        task: Task,
        name_of: Callable[[Key], str] = str,
        keep: Callable[[Lists], Arrays] | None = None,
        kept_as: object = "lists",
    ) -> Iterator[Outcome[Key]]:
        """Each model's lists, or `keep` of them, family by family. `kept_as` identifies `keep`."""
        owners: dict[str, list[Key]] = {}
        for key, model in models.items():
            owners.setdefault(identity(model), []).append(key)

        def one_pass(family: dict[str, Model]) -> Iterator[Outcome[Key]]:
            cache = self.cache if all(map(is_cached, family.values())) else Cache(enabled=False)
            keys = {name: self._key(model, task, kept_as) for name, model in family.items()}
            results: dict[str, Any] = {name: cache.get(key) for name, key in keys.items()}
            missing = {name: family[name] for name, found in results.items() if found is None}
            if missing:
                labels = dict.fromkeys(name_of(key) for name in missing for key in owners[name])
                job = digest(*(keys[name] for name in missing))
                work = SavedWork(self.executor, cache, job, ", ".join(labels)[:40])
                start = time.perf_counter()
                lists = self._rank(list(missing.values()), task, work)
                seconds = np.array((time.perf_counter() - start) / len(missing))
                for name, one in zip(missing, lists):
                    results[name] = [seconds, *(keep(one) if keep else one)]
                    cache.put(keys[name], results[name])
                work.finish()
            for name, (seconds, *arrays) in results.items():
                share, cached = float(seconds) / len(owners[name]), name not in missing
                yield from (Outcome(key, arrays, cached, share) for key in owners[name])

        size = Size(*task.train.data.shape, len(task.train.data), task.query.n)
        families = passes(models.values(), size)
        if self.memo is not None and keep is None:  # Only a model fitted by itself can be kept.
            families = [{name: model} for family in families for name, model in family.items()]
        return self.executor.overlap(one_pass, families)

    def _key(self, model: Model, task: Task, kept_as: object = "lists") -> str:
        inputs = model.inputs(task.query.split)
        return digest(task.fingerprint, self.seed, kept_as, identity(model), inputs)

    def _rank(self, models: list[Model], task: Task, work: SavedWork) -> list[Lists]:
        first = models[0]
        train = training_for(first, Training(task.train, self.seed, work))
        query = task.query.weighted(weights_for(first))
        with running(first):
            if self.memo is None:
                return first.rank_family(models, train, query)
            if len(models) > 1:
                key = digest(*(self._key(model, task) for model in models))
                return _recall(self.memo, key, lambda: first.rank_family(models, train, query))
            key = digest(task.train.fingerprint, self.seed, identity(first))
            return [_recall(self.memo, key, lambda: first.fitted_on(train)).rank(query, work)]


def _recall(memo: dict[str, Any], key: str, compute: Callable[[], T]) -> T:
    value = memo[key] if key in memo else compute()
    if psutil.Process().memory_info().rss < MEMO_SHARE * memory.installed():
        memo[key] = value
    return value


@contextmanager
def running(model: Model) -> Iterator[None]:
    """Run a model's own code. A failure in a user's file is reported at its line."""
    file = source_file(model)
    try:
        with modules_beside(file) if file else nullcontext():
            yield
    except (RecsysError, MemoryError):
        raise
    except Exception as error:
        if file:
            raise RecsysError(failure_in(file, error)) from error
        raise
