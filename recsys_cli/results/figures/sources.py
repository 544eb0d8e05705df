"""The result folders that figures are made from, and which of their models are shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recsys_cli.results.figures.chart import Label, Mark, Series
from recsys_cli.results.folder import Results
from recsys_cli.results.manifest import Manifest, ModelRecord
from recsys_cli.results.storage import Row
from recsys_cli.results.tables.notes import Sources
from recsys_cli.support.errors import InputError, require_labels


@dataclass(frozen=True)
class Source:
    condition: str
    """Empty if there is only one."""
    results: Results
    labels: list[Label]
    quoted: list[Label]
    """The labels that have published values, but were not run."""
    looks: dict[str, int]
    """By label, the number of its colour and marker, which is the same in all sources."""

    @property
    def record(self) -> Manifest:
        return self.results.record

    @cached_property
    def grid(self) -> list[Row]:
        return self.results.rows("grid.csv")

    def values(self, metric: str) -> dict[Label, Row]:
        """By label, the row of metrics.csv."""
        rows = {r["model"]: r for r in self.results.rows("metrics.csv") if r["metric"] == metric}
        return {label: rows[label] for label in self.labels if label in rows}

    def model(self, label: str) -> ModelRecord:
        return self.record.models.get(label) or ModelRecord()

    def model_name(self, label: str) -> str:
        return self.record.config.models[label]["model"]


def choose_sources(runs: Sources, models: Sequence[str] = ()) -> list[Source]:
    """`models` chooses labels and their order. A run that has none of them is left out."""
    titled = [(title, results) for title in runs for results in runs[title]]
    configs = [results.record.config for _, results in titled]
    known = dict.fromkeys(label for c in configs for label in (*c.models, *c.reference))
    require_labels(models, known)
    names = [Label(label) for label in dict.fromkeys(models) or known]
    for label in names:
        label.display = next((c.display[label] for c in configs if label in c.display), None)
    looks: dict[str, int] = {label: number for number, label in enumerate(names)}
    sources = []
    for (title, results), config in zip(titled, configs):
        if run := [label for label in names if label in config.models]:
            quoted = [label for label in names if label in config.reference and label not in run]
            sources.append(Source(title, results, run, quoted, looks))
    if not sources:
        raise InputError("--models names only quoted rows. Add a model that was run.")
    return sources


def by_condition(sources: list[Source]) -> dict[str, list[Source]]:
    """Folders that did the same task are one condition."""
    conditions = dict.fromkeys(source.condition for source in sources)
    return {name: [s for s in sources if s.condition == name] for name in conditions}


def by_metric(sources: list[Source]) -> dict[str, list[Source]]:
    """Every metric, with the sources that measured it."""
    metrics = dict.fromkeys(metric for source in sources for metric in source.record.metrics)
    return {metric: [s for s in sources if metric in s.record.metrics] for metric in metrics}


def estimates(name: str, mark: Mark, x: Sequence[Any], rows: Sequence[Row], **look: Any) -> Series:
    """A series from rows that have a value, a 95% interval and a number of users."""
    y, high = (np.array([row[key] for row in rows], float) for key in ("value", "ci_high"))
    return Series(name, mark, x, y, high - y, details={"users": [r["users"] for r in rows]}, **look)
