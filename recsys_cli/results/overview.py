"""The files that stand above the result folders of several conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from recsys_cli.results import agreement
from recsys_cli.results.draft import MANIFEST, Draft
from recsys_cli.results.folder import Results, open_results, traced
from recsys_cli.results.layout import Table
from recsys_cli.results.manifest import ConditionRecord, OverviewManifest
from recsys_cli.results.storage import Row, read_csv, rows_to_csv
from recsys_cli.results.tables.notes import Sources
from recsys_cli.results.tables.scores import Choices, scores_table
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FILES = ["metrics.csv", "metrics.md", "metrics.tex", "agreement.csv", MANIFEST]


@dataclass
class Overview:
    """The results of several conditions."""

    folder: Path
    name: str
    conditions: dict[str, Results]
    failures: dict[str, str]
    """By label, why a condition has no results."""

    @property
    def run_id(self) -> str:
        return digest({label: results.run_id for label, results in self.conditions.items()})

    @property
    def sources(self) -> Sources:
        return {label: [results] for label, results in self.conditions.items()}

    @cached_property
    def agreement_rows(self) -> list[Row]:
        return agreement.agreement(self.sources)

    def metrics_csv(self) -> str:
        rows = [
            {"condition": label} | row
            for label, results in self.conditions.items()
            for row in results.rows("metrics.csv")
        ]
        return rows_to_csv(rows)

    def agreement_csv(self) -> str:
        return rows_to_csv(self.agreement_rows, agreement.COLUMNS)

    @cached_property
    def metrics(self) -> "pd.DataFrame":
        return _frame(self.metrics_csv())

    @cached_property
    def agreement(self) -> "pd.DataFrame":
        return _frame(self.agreement_csv())

    def as_table(self) -> "pd.DataFrame":
        """The metrics, in a table that `results_of` can trace back to these runs."""
        return traced(self.metrics.copy(), self)

    def failure_notes(self) -> list[str]:
        return [f"[{label}] No results: {why}" for label, why in self.failures.items()]

    def metrics_table(self, published: bool = True) -> Table:
        table = scores_table(self.sources, Choices(published=published))
        table.notes += self.failure_notes()
        return table

    def agreement_table(self) -> Table:
        return agreement.agreement_table(self.agreement_rows)


def _frame(csv: str) -> "pd.DataFrame":
    return read_csv(pa.BufferReader(csv.encode()))


def check_overview(folder: Path, report: bool) -> None:
    """Refuse, before any work, what `write_overview` would refuse."""
    with Draft(folder) as draft:
        draft.refuse_to_overwrite([*FILES, "report.html"] if report else FILES)


def write_overview(
    folder: Path,
    conditions: dict[str, Results],
    failures: dict[str, str],
    report: bool,
    announce: Callable[[Overview], None] = lambda overview: None,
) -> Overview:
    """`conditions` has at least one entry, and their folders lie directly inside `folder`."""
    name = next(iter(conditions.values())).record.config.name
    with Draft(folder) as draft:
        overview = Overview(draft.path, name, conditions, failures)
        texts = {
            "metrics.csv": overview.metrics_csv(),
            "agreement.csv": overview.agreement_csv(),
            "metrics.md": overview.metrics_table().markdown(),
            "metrics.tex": overview.metrics_table(published=False).latex(),
        }
        for file, text in texts.items():
            (draft.path / file).write_text(text, encoding="utf-8", newline="")
        announce(overview)
        if report:
            from recsys_cli.results.report import write_overview_report

            write_overview_report(overview)
        records = {
            label: ConditionRecord(folder=results.folder.name, run=results.run_id)
            for label, results in conditions.items()
        }
        draft.commit(OverviewManifest(name=name, conditions=records, failures=failures))
    overview.folder = folder
    return overview


def open_overview(folder: Path, record: OverviewManifest) -> Overview:
    """A condition whose folder has changed since, as after a kill, is listed as a failure."""
    overview = Overview(folder, record.name, {}, dict(record.failures))
    for label, condition in record.conditions.items():
        try:
            results = open_results(folder / Path(condition.folder).name)
        except InputError as error:
            overview.failures[label] = str(error)
            continue
        if results.run_id == condition.run:
            overview.conditions[label] = results
        else:
            overview.failures[label] = f"a later run replaced {results.folder}. Finish that run."
    if not overview.conditions:
        raise InputError("\n".join([f"{folder} is out of date.", *overview.failure_notes()]))
    return overview
