"""The one path that `run` and `grid-search` both take, under one condition or several."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_cli.config.experiment import Config
from recsys_cli.config.loader import ConfigSource, load_conditions
from recsys_cli.data.read.frames import frame_to_table
from recsys_cli.engine.blocks import Executor
from recsys_cli.engine.executor import executing
from recsys_cli.engine.rehearsal import rehearsing
from recsys_cli.engine.runner import Runner
from recsys_cli.experiment.records import extra_files, manifest_for
from recsys_cli.experiment.study import Study
from recsys_cli.experiment.testing import evaluate_models
from recsys_cli.experiment.tuning import tune
from recsys_cli.models.registry import Plugin, registry
from recsys_cli.results.escape import folder_name, folder_names
from recsys_cli.results.figures.processes import drawing_processes
from recsys_cli.results.folder import FRAME_FILE, Results
from recsys_cli.results.overview import Overview, check_overview, write_overview
from recsys_cli.results.publication import Publication
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log, quietly
from recsys_cli.support.errors import InputError, RecsysError, require_labels


def listed(values: Any) -> list[Any]:
    """An option that takes several values also takes one."""
    return [values] if isinstance(values, str | PathLike | type) else list(values)


@dataclass(frozen=True)
class Session:
    """A command with its options. `recsys_cli.run` documents them."""

    command: Literal["run", "grid-search"]
    source: ConfigSource
    data: Any = None
    out: str | PathLike[str] | None = None
    overrides: Iterable[str] = ()
    only: Iterable[str] | str = ()
    plugins: Iterable[Plugin] = ()
    threads: int | None = None
    scheduler: Any = None
    cache: bool = True
    report: bool = True
    quiet: bool = False
    skip_too_large: bool = False
    announce: Callable[[Results | Overview], None] = lambda results: None
    """Called as soon as the tables stand."""

    @cached_property
    def configs(self) -> dict[str, Config]:
        """By condition, with all models."""
        models, has_frame = registry(listed(self.plugins)), self.data is not None
        configs = load_conditions(self.source, models, listed(self.overrides), has_frame)
        if self.command == "grid-search" and not any(config.grids for config in configs.values()):
            raise InputError(
                "No model has a `grid`. Add one, like `grid: auto` or `grid: {k: [10, 50]}`, "
                "or use `recsys run`."
            )
        return configs

    @cached_property
    def _labels(self) -> list[str]:
        """The models to run, if they are only some."""
        known = list({label: 1 for config in self.configs.values() for label in config.models})
        labels = self.only
        if isinstance(labels, str):
            labels = [labels] if labels in known else [s.strip() for s in labels.split(",") if s]
        require_labels(labels := list(labels), known)
        for name, config in self.configs.items():
            if labels and config.models.keys().isdisjoint(labels):
                raise InputError(f"--only names no model of the condition `{name}`. Add one.")
        return labels

    @cached_property
    def _frame(self) -> pa.Table | None:
        return None if self.data is None else frame_to_table(self.data)

    def _chosen(self, config: Config) -> Config:
        return config.only(self._labels) if self._labels else config

    def _study(self, config: Config) -> Study:
        return Study(self._chosen(config), self.command, Cache(self.cache), self._frame)

    def preview(self) -> Iterator[tuple[str, Study]]:
        """Load each condition's data, but run and write nothing."""
        for label, config in self.configs.items():
            with quietly(self.quiet), threads.using(self.threads):
                study = self._study(config)
            yield label, study

    def execute(self) -> Results | Overview:
        """Where a condition fails, the others' results are written before the error is raised."""
        with quietly(self.quiet):
            name, _ = next(iter(self.configs.values())).name, self._labels
            folder = Path(self.out or Path("results", folder_name(name), self.command))
            drawing = drawing_processes(self.threads) if self.report else nullcontext()
            with drawing, executing(self.threads, self.scheduler) as executor:
                run = self._run if "" in self.configs else self._run_conditions
                results = run(folder, executor)
            log.info(f"Results are in {folder}")
            return results

    def _run_conditions(self, folder: Path, executor: Executor) -> Overview:
        check_overview(folder, self.report)
        names, done, errors = folder_names(list(self.configs)), {}, {}
        uses = Counter(map(_training_of, self.configs.values()))
        memos: dict[str, Any] = {training: {} for training, count in uses.items() if count > 1}
        for number, (label, config) in enumerate(self.configs.items(), 1):
            log.info(f"Condition {number} of {len(names)}: {label}")
            uses[training := _training_of(config)] -= 1
            memo = memos[training] if uses[training] else memos.pop(training, None)
            try:
                done[label] = self._run(folder / names[label], executor, label, memo)
            except (RecsysError, OSError, MemoryError) as error:
                errors[label] = error
                log.warning(f"The condition `{label}` failed: {error}")
        failures = {label: str(error) or "Out of memory." for label, error in errors.items()}
        if done:
            overview = write_overview(folder, done, failures, self.report, self.announce)
        if errors:
            bad_input = all(isinstance(error, InputError) for error in errors.values())
            lines = [f"The condition `{label}` failed: {text}" for label, text in failures.items()]
            kept = [f"The results of the others are in {folder}."] if done else []
            raise (InputError if bad_input else RecsysError)("\n".join(lines + kept))
        return overview

    def _run(self, folder: Path, executor: Executor, label: str = "", memo: Any = None) -> Results:
        """One condition. Its tables are announced only if it is the whole run."""
        config = self.configs[label]
        wanted = config.resolved()["models"] if self._labels else None
        with rehearsing(entry.model for entry in self._chosen(config).models.values()):
            study = self._study(config)
            study.require_memory(self.skip_too_large)
            runner = Runner(executor, Cache(self.cache), config.seed, memo)
            manifest = manifest_for(study)
            with Publication(folder, self.report) as publication:
                publication.check(manifest, wanted)
                with study.timed("models"):
                    winners = {}
                    if self.command == "grid-search" and study.config.grids:
                        winners = tune(study, runner, publication.recorder, manifest)
                    evaluate_models(study, winners, runner, publication.recorder, manifest)
                if stored := study.data.as_read:
                    pq.write_table(stored.table, publication.path / FRAME_FILE)
                manifest.timings = study.timings
                announce = (lambda _: None) if label else self.announce
                return publication.commit(manifest, wanted, announce, extra_files)


def _training_of(config: Config) -> str:
    """Equal for conditions that fit on the same data."""
    return repr((config.dataset.resolved(), config.split.resolved(), config.seed))
