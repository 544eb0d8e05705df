"""The values, intervals and tests that follow from what was recorded."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from statistics import fmean
from typing import Any

from recsys_cli.results import significance
from recsys_cli.results.manifest import Manifest
from recsys_cli.results.observations import SplitValues, collect, estimate, keyed_by, paired
from recsys_cli.results.recorder import Recorder
from recsys_cli.results.significance import paired_tests
from recsys_cli.results.storage import Row, pieces, write_rows

GROUP_COLUMNS = ("model", "metric", "side", "group", "value", "ci_low", "ci_high", "users")


class Summary:
    """Writes the small tables that follow from each user's values."""

    def __init__(self, record: Manifest, recorder: Recorder) -> None:
        self._record, self._recorder = record, recorder
        self._values = self._logged("per_user.parquet", "metric", "model")
        self._by_group = self._logged("group_per_user.parquet", "metric", "side", "group", "model")
        self._groups = list(dict.fromkeys(key[:3] for key in self._by_group))

    def _logged(self, name: str, *keys: str) -> dict[Any, list[SplitValues]]:
        path = self._recorder.folder / name
        return collect(keyed_by(pieces(path), *keys)).splits if path.exists() else {}

    def _write(self, name: str, rows: Iterable[Row], columns: tuple[str, ...] = ()) -> None:
        mark = {"selected_on": "test"} if self._record.selected_on == "test" else {}
        write_rows(self._recorder.folder / name, [row | mark for row in rows], columns)

    def write_values(self) -> None:
        """Write metrics.csv and groups.csv."""
        record, values = self._record, self._by_group
        self._write("metrics.csv", _metrics(record, self._recorder.rows["per_split"], self._values))
        if self._groups:
            rows = [
                dict(zip(GROUP_COLUMNS, (label, *group, *estimate(values[*group, label]))))
                for label in record.labels
                for group in self._groups
                if (*group, label) in values
            ]
            self._write("groups.csv", rows, GROUP_COLUMNS)

    def write_tests(self) -> None:
        """Write significance.csv and group_significance.csv."""
        record = self._record
        tests = [row for metric in record.metrics for row in _tests(record, self._values, metric)]
        self._write("significance.csv", tests, significance.COLUMNS)
        if self._groups:
            tests = [
                {"side": side, "group": group} | row
                for metric, side, group in self._groups
                for row in _tests(record, self._by_group, metric, side, group)
            ]
            self._write("group_significance.csv", tests, ("side", "group", *significance.COLUMNS))


def by_split(per_split: list[Row]) -> dict[tuple[str, str], list[float]]:
    """By metric and label, the values of the splits that have one."""
    values = defaultdict(list)
    for row in per_split:
        if not math.isnan(row["value"]):
            values[row["metric"], row["model"]].append(row["value"])
    return values


def _metrics(
    record: Manifest, per_split: list[Row], values: dict[Hashable, list[SplitValues]]
) -> Iterator[Row]:
    splits = by_split(per_split)
    for label in record.labels:
        for metric in record.metrics:
            value, half, users = fmean(splits[metric, label] or [math.nan]), math.nan, record.users
            if (metric, label) in values:
                found = estimate(values[metric, label])
                half, users = found.ci_high - found.value, found.users
            interval = {"ci_low": value - half, "ci_high": value + half}
            yield {"model": label, "metric": metric, "value": value, **interval, "users": users}


def _tests(
    record: Manifest, values: dict[Hashable, list[SplitValues]], metric: str, *group: str
) -> list[Row]:
    """All pairs of models. Groups can be many, so they get the t-test alone."""
    keys = {label: (metric, *group, label) for label in record.labels}
    observations = paired({label: values[key] for label, key in keys.items() if key in values})
    return paired_tests(metric, observations, tests=["t"] if group else significance.DEFAULT_TESTS)
