"""The numbers of a table of scores: a column for each title and metric, or for each group."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import stdev

from recsys_cli.results.comparison import values_of_models
from recsys_cli.results.folder import Results
from recsys_cli.results.observations import paired
from recsys_cli.results.significance import ALPHA, paired_tests
from recsys_cli.results.storage import Row
from recsys_cli.results.summary import by_split


@dataclass
class Column:
    span: str
    name: str
    direction: int
    values: dict[str, float]
    """By label. Quoted values are not among them."""
    p_values: dict[frozenset[str], float]
    """By pair of labels: the paired t-test, with Holm's correction over all pairs."""
    keys: Row
    """What says which column this is, in a CSV file."""
    spreads: dict[str, float] = field(default_factory=dict)
    published: dict[str, float] = field(default_factory=dict)
    users: int = 0

    def ranked(self, labels: Iterable[str]) -> list[str]:
        """Those of `labels` that have a value, best first. Empty if no value is better."""
        known = [
            k for k in labels if self.direction and not math.isnan(self.values.get(k, math.nan))
        ]
        return sorted(known, key=lambda label: -self.direction * self.values[label])

    def differ(self, a: str, b: str) -> bool:
        return self.p_values.get(frozenset((a, b)), 1) < ALPHA


def _p_values(
    tests: Iterable[Row], *keys: str
) -> dict[tuple[str, ...], dict[frozenset[str], float]]:
    found: dict[tuple[str, ...], dict[frozenset[str], float]] = {}
    for row in tests:
        if row["test"] == "t":
            pairs = found.setdefault(tuple(row[key] for key in keys), {})
            pairs[frozenset((row["model_a"], row["model_b"]))] = row["p_adjusted"]
    return found


def _tests(runs: Sequence[Results]) -> list[Row]:
    """A folder's own tests, unless there are several or they follow an earlier rule."""
    if len(runs) == 1 and runs[0].record.format_version > 1:
        return runs[0].rows("significance.csv")
    owners = {label: results for results in runs for label in results.labels}
    names = [{k: k for k, owner in owners.items() if owner is results} for results in runs]
    return [
        row
        for metric, values in values_of_models(runs, names).items()
        for row in paired_tests(metric, paired(values), tests=["t"])
    ]


def metric_columns(title: str, runs: Sequence[Results]) -> list[Column]:
    p_values, columns = _p_values(_tests(runs), "metric"), {}
    for results in runs:
        record, splits = results.record, by_split(results.rows("per_split.csv"))
        for row in results.rows("metrics.csv"):
            label, metric = row["model"], row["metric"]
            if metric not in columns:
                direction, tests = record.directions.get(metric, 0), p_values.get((metric,), {})
                keys = {"condition": title, "metric": metric}
                columns[metric] = Column(title, metric, direction, {}, tests, keys)
            columns[metric].values[label] = row["value"]
            if len(splits[metric, label]) > 1:
                columns[metric].spreads[label] = stdev(splits[metric, label])
        for label, by_metric in record.config.reference.items():
            for metric in by_metric.keys() & columns.keys():
                columns[metric].published[label] = by_metric[metric]
    return list(columns.values())


def group_columns(title: str, results: Results) -> list[Column]:
    names = "metric", "side", "group"
    p_values = _p_values(results.rows("group_significance.csv"), *names)
    columns: dict[tuple[str, ...], Column] = {}
    for row in results.rows("groups.csv"):
        metric, side, group = key = tuple(row[name] for name in names)
        if key not in columns:
            span = f"{title}: {metric} by {side}" if title else f"{metric} by {side}"
            keys = {"condition": title} | dict(zip(names, key))
            direction = results.record.directions.get(metric, 0)
            columns[key] = Column(span, group, direction, {}, p_values.get(key, {}), keys)
        columns[key].values[row["model"]] = row["value"]
        columns[key].users = max(columns[key].users, row["users"])
    spans = list(dict.fromkeys(column.span for column in columns.values()))
    return sorted(columns.values(), key=lambda column: spans.index(column.span))
