"""Choosing which points of one model's grid to try, batch by batch."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from recsys_cli.config.experiment import Entry
from recsys_cli.config.grid import Grid, Point, combinations, is_numeric, is_whole
from recsys_cli.config.ranges import Range, tidy
from recsys_cli.kernels.random import seed_from

RANDOM_TRIALS = 10
"""TPE starts with this many random trials, which are its first batch."""
BATCH = 4
"""Later trials are asked this many at a time. Neither number depends on the machine."""
DIGITS = 4
LOST = -math.inf
"""The value of a point that could not run."""


class Search:
    """A grid whose points are all tried, in one batch."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.points: dict[str, Point] = {}
        """By key, in the order in which they were asked."""
        self.values: dict[str, float] = {}
        """By key, where more is better. The caller enters a batch's before it asks again."""
        self.trials: list[list[str]] = []
        """The keys that each trial tried."""

    def ask(self) -> list[Point]:
        """The next points to try, or none at the end."""
        return [] if self.points else self._new(self.grid.points)

    def _new(self, points: list[Point]) -> list[Point]:
        new = {point.key: point for point in points if point.key not in self.points}
        self.points |= new
        return list(new.values())


class SampledSearch(Search):
    """Optuna chooses each trial. A trial tries all values of the free parameters, and scores as
    the best of them. The first takes the stated parameters where the space holds them, and the
    first trials are the same whatever the budget."""

    def __init__(
        self, entry: Entry, grid: Grid, budget: int, seed: int, can_run: Callable[[Point], bool]
    ) -> None:
        import optuna

        super().__init__(grid)
        self._method, self._budget, self._can_run = entry.method, budget, can_run
        seed = seed_from(seed, "tuning") % 2**32
        sampler: Any = optuna.samplers.RandomSampler(seed)
        with _quiet():
            if entry.method == "tpe":
                sampler = optuna.samplers.TPESampler(
                    n_startup_trials=RANDOM_TRIALS, seed=seed, multivariate=True, constant_liar=True
                )
            self._study = optuna.create_study(direction="maximize", sampler=sampler)
            self._study.enqueue_trial(self._as_drawn(entry.model.resolved()))
        self._waiting: list[tuple[Any, list[str]]] = []

    def ask(self) -> list[Point]:
        new: list[Point] = []
        with _quiet():
            while not new and len(self.trials) < self._budget:
                self._tell()
                size = BATCH if self.trials else RANDOM_TRIALS
                left = self._budget - len(self.trials)
                for _ in range(left if self._method == "random" else min(size, left)):
                    new += self._new(self._trial())
        return new

    def _tell(self) -> None:
        for trial, keys in self._waiting:
            self._study.tell(trial, max((self.values[key] for key in keys), default=LOST))
        self._waiting = []

    def _trial(self) -> list[Point]:
        grid, trial = self.grid, self._study.ask()
        drawn = {key: self._draw(trial, key) for key in grid.axes if key not in grid.free}
        points = [grid.point(drawn | free) for free in combinations(grid.free)]
        points = list(filter(self._can_run, points))
        self.trials.append(keys := list(dict.fromkeys(point.key for point in points)))
        self._waiting.append((trial, keys))
        return points

    def _draw(self, trial: Any, key: str) -> Any:
        axis = self.grid.axes[key]
        if isinstance(axis, Range):
            if is_whole(self.grid.kind, key):
                return trial.suggest_int(key, int(axis.start), int(axis.to), log=axis.log)
            value = float(
                f"{trial.suggest_float(key, axis.start, axis.to, log=axis.log):.{DIGITS}g}"
            )
            return tidy(min(max(value, axis.start), axis.to))
        if is_numeric(axis):  # TPE can use the order of numbers.
            return _ordered(axis)[trial.suggest_int(key, 0, len(axis) - 1)]
        return axis[trial.suggest_categorical(key, range(len(axis)))]

    def _as_drawn(self, values: dict[str, Any]) -> dict[str, Any]:
        """What `_draw` must be told to give these values, for those that it can give."""
        drawn = {}
        for key, axis in self.grid.axes.items():
            value = values.get(key)
            if isinstance(axis, Range):
                if isinstance(value, int | float) and axis.start <= value <= axis.to:
                    drawn[key] = value
            elif value in axis:
                drawn[key] = _ordered(axis).index(value)
        return drawn


def _ordered(values: list[Any]) -> list[Any]:
    if not is_numeric(values):
        return values
    return sorted(values, key=lambda value: math.inf if value == "all" else value)


@contextmanager
def _quiet() -> Iterator[None]:
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(level)


def search_for(entry: Entry, budget: int, seed: int, can_run: Callable[[Point], bool]) -> Search:
    """A trial none of whose points `can_run` counts as lost."""
    assert entry.grid
    if entry.method == "grid":
        return Search(entry.grid)
    return SampledSearch(entry, entry.grid, budget, seed, can_run)
