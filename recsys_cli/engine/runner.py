"""Lists for many models on one split: from the cache if they are there, else pass by pass."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import Executor
from recsys_cli.engine.plan import Size, identity, passes
from recsys_cli.evaluation.task import Query, Task
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model, training_for, weights_for
from recsys_cli.models.registry import failure_in, is_cached, source_file
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Arrays, Cache
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import RecsysError

Key = TypeVar("Key")


@dataclass(frozen=True)
class Outcome(Generic[Key]):
    key: Key
    arrays: Arrays
    cached: bool


@dataclass(frozen=True)
class Runner:
    executor: Executor
    cache: Cache
    seed: int

    def run(
        self,
        models: Mapping[Key, Model],
        task: Task,
        name_of: Callable[[Key], str] = str,
        keep: Callable[[Lists], Arrays] = list,
        kept_as: object = "lists",
    ) -> Iterator[Outcome[Key]]:
        """`keep(lists)` for each model, family by family. `kept_as` must identify `keep`."""
        split = task.query.split
        context = digest(task.fingerprint, self.seed, kept_as)
        owners: dict[str, list[Key]] = {}
        for key, model in models.items():
            owners.setdefault(identity(model), []).append(key)

        def one_pass(family: list[Model]) -> Iterator[Outcome[Key]]:
            cache = self.cache if is_cached(family[0]) else Cache(enabled=False)
            names = [identity(model) for model in family]
            keys = [digest(context, name, m.inputs(split)) for name, m in zip(names, family)]
            results: list[Arrays | None] = [cache.get(key) for key in keys]
            missing = [n for n, result in enumerate(results) if result is None]
            if missing:
                labels = dict.fromkeys(name_of(key) for n in missing for key in owners[names[n]])
                job = digest(*(keys[n] for n in missing))
                work = SavedWork(self.executor, cache, job, ", ".join(labels)[:40])
                train = Training(task.train, self.seed, work)
                for n, lists in zip(
                    missing, _rank([family[n] for n in missing], train, task.query)
                ):
                    cache.put(keys[n], kept := keep(lists))
                    results[n] = kept
                work.finish()
            for n, arrays in enumerate(results):
                assert arrays is not None
                yield from (Outcome(key, arrays, n not in missing) for key in owners[names[n]])

        size = Size(*task.train.data.shape, len(task.train.data), task.query.n)
        return self.executor.overlap(one_pass, passes(models.values(), size))


def _rank(models: list[Model], train: Training, query: Query) -> list[Lists]:
    first = models[0]
    try:
        return first.rank_family(
            models, training_for(first, train), query.weighted(weights_for(first))
        )
    except (RecsysError, MemoryError):
        raise
    except Exception as error:
        if file := source_file(type(models[0])):
            raise RecsysError(failure_in(file, error)) from error
        raise
