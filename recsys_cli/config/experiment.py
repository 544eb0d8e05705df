"""A checked config: one data set under one protocol, and its models."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal

from recsys_cli.config.grid import Grid
from recsys_cli.config.schema import Tuning
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.evaluation.settings import Evaluation, leading_metric
from recsys_cli.models.base import Model


def settings_of(model: Model) -> dict[str, Any]:
    return {"model": model.name, **model.resolved()}


@dataclass(frozen=True)
class Entry:
    model: Model
    """At its stated parameters."""
    grid: Grid | None
    method: Literal["grid", "random", "tpe"] = "grid"
    """How the grid is searched."""

    def most_points(self, trials: int) -> int:
        """How many points its search tries in one split, at most."""
        if self.grid is None:
            return 0
        if self.method == "grid":
            return int(self.grid.size())
        return trials * math.prod(map(len, self.grid.free.values()))

    def resolved(self) -> dict[str, Any]:
        return settings_of(self.model) | ({"grid": self.grid.written} if self.grid else {})


@dataclass(frozen=True)
class Config:
    name: str
    seed: int
    dataset: Dataset
    split: Splitting
    evaluation: Evaluation
    tuning: Tuning
    models: dict[str, Entry]
    reference: dict[str, dict[str, float]]
    display: dict[str, str]

    @property
    def tuning_metric(self) -> str:
        return self.tuning.metric or leading_metric(self.evaluation.metrics)

    @property
    def grids(self) -> dict[str, Grid]:
        return {label: entry.grid for label, entry in self.models.items() if entry.grid}

    def only(self, labels: Collection[str]) -> "Config":
        """The other models leave with their published values."""
        gone = self.models.keys() - set(labels)
        return replace(
            self,
            models={label: entry for label, entry in self.models.items() if label not in gone},
            reference={label: row for label, row in self.reference.items() if label not in gone},
        )

    def resolved(self) -> dict[str, Any]:
        """A config with every default spelled out."""
        return {
            "name": self.name,
            "seed": self.seed,
            "dataset": self.dataset.resolved(),
            "split": self.split.resolved(),
            "evaluation": self.evaluation.resolved(),
            "models": {label: entry.resolved() for label, entry in self.models.items()},
            "tuning": self.tuning.resolved() | {"metric": self.tuning_metric},
            "reference": self.reference,
            "display": self.display,
        }
