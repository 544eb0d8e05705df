"""The work of one pass, saved as it goes so that a restart continues it."""

import time
from collections import Counter
from collections.abc import Callable

import numpy as np

from recsys_cli.engine.blocks import Executor
from recsys_cli.models.work import Block, BlockFunction
from recsys_cli.support.cache import Arrays, Cache
from recsys_cli.support.console import log, progress
from recsys_cli.support.digest import digest

# A result is saved only if computing it took far longer than saving it will.
LEAST_SECONDS = 0.05
SECONDS_PER_BYTE = 1 / 30e6


def _worth_saving(arrays: Arrays, seconds: float) -> bool:
    return seconds >= LEAST_SECONDS + SECONDS_PER_BYTE * sum(array.nbytes for array in arrays)


class SavedWork:
    """A `Work`. Its `key` must identify all that the pass depends on, and `name` is for people."""

    def __init__(self, executor: Executor, cache: Cache, key: str, name: str) -> None:
        self._executor, self._cache, self._key, self._name = executor, cache, key, name
        self._calls: Counter[str] = Counter()
        self._saved: set[str] = set()

    def map(self, function: BlockFunction, blocks: list[Block], title: str = "") -> list[Arrays]:
        if not title or (len(blocks) == 1 and not self._cache.enabled):
            return [result.arrays for result in self._executor.run(function, blocks)]
        call = self._next_call(title)
        keys = [digest(call, block) for block in blocks]
        results = {key: arrays for key in keys if (arrays := self._load(key)) is not None}
        if results:
            log.info(f"Resuming {self._name}: {len(results)} of {len(keys)} blocks are done.")
        missing = {key: block for key, block in zip(keys, blocks) if key not in results}
        computed = self._executor.run(function, list(missing.values()))
        bar = progress(computed, f"{self._name}: {title}", len(missing))
        for (arrays, seconds), key in zip(bar, missing):
            results[key] = arrays
            if _worth_saving(arrays, seconds):
                self._save(key, arrays)
        return [results[key] for key in keys]

    def iterate(
        self, step: Callable[[int, Arrays], Arrays], state: Arrays, times: int, title: str
    ) -> Arrays:
        key, first, since = self._next_call(title), 0, time.perf_counter()
        if title and (saved := self._load(key)):
            first, state = int(saved[0]), saved[1:]
            log.info(f"Resuming {self._name}: {first} of {times} steps are done.")
        for number in progress(range(first, times), title and f"{self._name}: {title}"):
            state = step(number, state)
            if title and _worth_saving(state, time.perf_counter() - since):
                self._save(key, [np.array(number + 1), *state])
                since = time.perf_counter()
        return state

    def finish(self) -> None:
        """The final lists are safe, so the steps towards them can go."""
        for key in self._saved:
            self._cache.discard(key)

    def _next_call(self, title: str) -> str:
        """A key for this call. A restart makes the calls of one title in the same order."""
        self._calls[title] += 1
        return digest(self._key, title, self._calls[title])

    def _load(self, key: str) -> Arrays | None:
        arrays = self._cache.get(key)
        if arrays is not None:
            self._saved.add(key)
        return arrays

    def _save(self, key: str, arrays: Arrays) -> None:
        self._cache.put(key, arrays)
        self._saved.add(key)
