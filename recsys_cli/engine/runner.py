"""Lists for many models on one split: from the cache if they are there, else pass by pass."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import Executor
from recsys_cli.engine.plan import Size, identity, passes
from recsys_cli.evaluation.judge import Judge
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model
from recsys_cli.models.registry import failure_in, source_file
from recsys_cli.models.training import Request, Training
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
        judge: Judge,
        split: int,
        name_of: Callable[[Key], str] = str,
        keep: Callable[[Lists], Arrays] = list,
        kept_as: object = "lists",
    ) -> Iterator[Outcome[Key]]:
        """`keep(lists)` for each model, family by family. `kept_as` must identify `keep`."""
        request = Request(judge.users, judge.candidates, judge.depth, split)
        context = digest(judge.fingerprint, self.seed, kept_as)
        owners: dict[str, list[Key]] = {}
        for key, model in models.items():
            owners.setdefault(identity(model), []).append(key)

        def one_pass(family: list[Model]) -> Iterator[Outcome[Key]]:
            cache = self.cache if family[0].source_version else Cache(enabled=False)
            names = [identity(model) for model in family]
            keys = [digest(context, name, m.inputs(split)) for name, m in zip(names, family)]
            results: list[Arrays | None] = [cache.get(key) for key in keys]
            missing = [n for n, result in enumerate(results) if result is None]
            if missing:
                labels = dict.fromkeys(name_of(key) for n in missing for key in owners[names[n]])
                job = digest(*(keys[n] for n in missing))
                work = SavedWork(self.executor, cache, job, ", ".join(labels)[:40])
                train = Training(judge.feedback, self.seed, work)
                for n, lists in zip(missing, _rank([family[n] for n in missing], train, request)):
                    cache.put(keys[n], kept := keep(lists))
                    results[n] = kept
                work.finish()
            for n, arrays in enumerate(results):
                assert arrays is not None
                yield from (Outcome(key, arrays, n not in missing) for key in owners[names[n]])

        size = Size(*judge.split.train.shape, len(judge.split.train), judge.depth)
        return self.executor.overlap(one_pass, passes(models.values(), size))


def _rank(models: list[Model], train: Training, request: Request) -> list[Lists]:
    try:
        return type(models[0]).rank(models, train, request)
    except (RecsysError, MemoryError):
        raise
    except Exception as error:
        if file := source_file(type(models[0])):
            raise RecsysError(failure_in(file, error)) from error
        raise
