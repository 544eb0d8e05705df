"""From recorded tables to a finished result folder."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from recsys_cli.results.comparability import difference
from recsys_cli.results.draft import MANIFEST, Draft, locked
from recsys_cli.results.folder import Results, open_results
from recsys_cli.results.manifest import Manifest, Values
from recsys_cli.results.recorder import Recorder
from recsys_cli.results.summary import Summary
from recsys_cli.results.tables.scores import groups_table, metrics_table
from recsys_cli.results.tables.tuning import tuning_table
from recsys_cli.support.errors import InputError

T = TypeVar("T")
USUAL_FILES = [
    *(f"{name}.csv" for name in ("metrics", "per_split", "significance", "audit")),
    *(f"{name}.parquet" for name in ("per_user", "recommendations", "users", "items")),
    *("metrics.md", "metrics.tex", MANIFEST),
]


class Publication:
    """A result folder in the making. Leaving the `with` block without `commit` changes nothing.

    `wanted` is None if the run replaces all of the folder. If it runs only some models, `wanted`
    has the settings of all the config's models, and the folder keeps its other rows.
    """

    def __init__(self, folder: Path, report: bool) -> None:
        self.folder, self._report = folder, report
        self._draft = Draft(folder)
        self.path = self._draft.path
        """Where further files go."""
        self.recorder = Recorder(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self.recorder.close()
        finally:
            self._draft.discard()

    def check(self, manifest: Manifest, wanted: dict[str, Values] | None = None) -> None:
        """Refuse, before any work, what `commit` would refuse."""
        names = USUAL_FILES.copy()
        if self._report:
            names.append("report.html")
        if manifest.command == "grid-search":
            names += ["grid.csv", "grid_per_user.parquet", "best.yaml", "tuning.tex"]
        if manifest.config.evaluation.get("groups"):
            names += ["groups.csv", "group_significance.csv", "groups.tex"]
        self._draft.refuse_to_overwrite(names)
        if wanted is not None:
            self._earlier(manifest, wanted)

    def commit(
        self,
        manifest: Manifest,
        wanted: dict[str, Values] | None,
        announce: Callable[[Results], None],
        extra_files: Callable[[Manifest], dict[str, str]],
    ) -> Results:
        """Write the tables, `announce` them, finish the report, and replace the folder.

        `extra_files` gives the texts of further files by name, from the manifest of all models.
        """
        manifest, start = manifest.model_copy(deep=True), time.perf_counter()
        manifest.splits = [
            split.model_copy(update=self.recorder.hashes[number])
            for number, split in enumerate(manifest.splits, 1)
        ]
        with ExitStack() as stack:
            if wanted is not None:
                # No other run may publish between reading the kept rows and replacing them.
                stack.enter_context(locked(self.folder))
                if earlier := self._earlier(manifest, wanted):
                    kept = _others(earlier.record, manifest)
                    self.recorder.carry_over(earlier, kept)
                    _merge(manifest, earlier.record, kept, list(wanted))
            self.recorder.finish(manifest.labels)
            summary, figures = Summary(manifest, self.recorder), None
            summary.write_values()
            if self._report:
                from recsys_cli.results import report

                figures = report.start_figures({"": [self._written(manifest)]})
            summary.write_tests()
            for name, text in extra_files(manifest).items():
                (self.path / name).write_text(text, encoding="utf-8")
            _write_tables(results := self._written(manifest))
            _add_time(manifest, "write", start)
            announce(results)
            start = time.perf_counter()
            if figures:
                report.write_report(results, figures())
            _add_time(manifest, "report", start)
            self._draft.commit(manifest)
        results.folder = self.folder
        return results

    def _written(self, manifest: Manifest) -> Results:
        manifest.files = self._draft.hashes()
        return Results(self.path, manifest)

    def _earlier(self, manifest: Manifest, wanted: dict[str, Values]) -> Results | None:
        """The folder's present results, if they hold other models, which must then be kept."""
        if not (self.folder / MANIFEST).exists():
            return None
        earlier = open_results(self.folder)
        if not (kept := _others(earlier.record, manifest)):
            return None
        if found := difference(manifest, earlier.record, same_folder=True):
            raise InputError(
                f"--only would discard the results of {', '.join(kept)} in {self.folder}, because "
                f"this run's {found}. Run all models, or choose another --out."
            )
        # Under `run`, a grid has no effect on a model's rows.
        ignored = {"grid": None} if manifest.command == "run" else {}
        before = earlier.record.config.models
        changed = [k for k in kept if k in wanted and wanted[k] | ignored != before[k] | ignored]
        if changed:
            raise InputError(
                f"The settings of {', '.join(changed)} have changed since {self.folder} was "
                "written, so --only cannot keep those results. Add them to --only, or leave it out."
            )
        return earlier


def _others(earlier: Manifest, manifest: Manifest) -> list[str]:
    return [label for label in earlier.labels if label not in manifest.config.models]


def _merge(manifest: Manifest, earlier: Manifest, kept: list[str], order: list[str]) -> None:
    def merged(ours: dict[str, T], theirs: dict[str, T]) -> dict[str, T]:
        both = {label: value for label, value in theirs.items() if label in kept} | ours
        return {label: both[label] for label in (*order, *both) if label in both}

    config = manifest.config
    config.models = merged(config.models, earlier.config.models)
    config.reference = merged(config.reference, earlier.config.reference)
    config.display = merged(config.display, earlier.config.display)
    manifest.models = merged(manifest.models, earlier.models)
    manifest.grids = merged(manifest.grids, earlier.grids)
    skipped = earlier.skipped | manifest.skipped
    manifest.skipped = {k: why for k, why in skipped.items() if k not in config.models}
    if manifest.baseline is None:
        manifest.baseline = earlier.baseline
    if manifest.selected_on != "test":
        manifest.selected_on = earlier.selected_on or manifest.selected_on


def _add_time(manifest: Manifest, stage: str, start: float) -> None:
    manifest.timings[stage] = manifest.timings.get(stage, 0) + time.perf_counter() - start
    manifest.timings = {name: round(seconds, 4) for name, seconds in manifest.timings.items()}


def _write_tables(results: Results) -> None:
    """Write a folder's Markdown and LaTeX files."""
    texts = {
        "metrics.md": metrics_table(results).markdown(),
        "metrics.tex": metrics_table(results, published=False).latex(),
    }
    if results.record.grids:
        texts["tuning.tex"] = tuning_table({"": [results]}).latex()
    if "groups.csv" in results.record.files:
        texts["groups.tex"] = groups_table({"": [results]}).latex()
    for name, text in texts.items():
        (results.folder / name).write_text(text, encoding="utf-8")
