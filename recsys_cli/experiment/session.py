"""The one path that `run` and `grid-search` both take."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from recsys_cli.config.loader import Config, ConfigSource, load_config
from recsys_cli.data.read.table import frame_to_table
from recsys_cli.engine.executor import executing
from recsys_cli.engine.runner import Runner
from recsys_cli.experiment.publishing import USUAL_FILES, earlier_models, publish
from recsys_cli.experiment.study import Study
from recsys_cli.experiment.testing import evaluate_models
from recsys_cli.experiment.tuning import tune
from recsys_cli.models.base import Model
from recsys_cli.models.registry import Plugin, registry
from recsys_cli.results.draft import Draft
from recsys_cli.results.escape import folder_name
from recsys_cli.results.folder import Results
from recsys_cli.results.recorder import Recorder
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log, quietly
from recsys_cli.support.errors import InputError


def listed(values: Any) -> list[Any]:
    """An option that takes several values also takes one."""
    return [values] if isinstance(values, str | PathLike | type) else list(values)


@dataclass(frozen=True)
class Session:
    """A command with its options. `recsys_cli.run` documents them."""

    command: str
    source: ConfigSource
    data: Any = None
    out: str | PathLike[str] | None = None
    overrides: Iterable[str] = ()
    only: Iterable[str] | str = ()
    plugins: Iterable[Plugin] = ()
    threads: int | None = None
    scheduler: str | None = None
    cache: bool = True
    report: bool = True
    quiet: bool = False

    def _config(self) -> tuple[Config, list[str] | None]:
        """The models to run, and all labels if they are only some."""
        models = registry(listed(self.plugins))
        config = load_config(self.source, models, listed(self.overrides), self.data is not None)
        if self.command == "grid-search" and not config.has_grids:
            raise InputError(
                "No model has a `grid`. Add one, like `grid: {k: [10, 50]}`, or use `recsys run`."
            )
        labels = self.only
        if isinstance(labels, str):
            labels = [labels] if labels in config.models else [s.strip() for s in labels.split(",")]
        return (config.only(labels), list(config.models)) if labels else (config, None)

    def _study(self, config: Config, cache: Cache) -> Study:
        frame = None if self.data is None else frame_to_table(self.data)
        return Study(config, self.command, cache, frame)

    def preview(self) -> Study:
        """Load the data, but run and write nothing."""
        with quietly(self.quiet), threads.using(self.threads):
            return self._study(self._config()[0], Cache(self.cache))

    def execute(self) -> Results:
        with ExitStack() as stack:
            stack.enter_context(quietly(self.quiet))
            (config, all_labels), cache = self._config(), Cache(self.cache)
            folder = Path(self.out or Path("results", folder_name(config.name), self.command))
            executor = stack.enter_context(executing(self.threads, self.scheduler))
            runner, study = Runner(executor, cache, config.seed), self._study(config, cache)
            study.require_memory()
            stack.callback((draft := Draft(folder)).discard)
            draft.refuse_to_overwrite(USUAL_FILES + ["report.html"] * self.report)
            manifest = study.manifest()
            if all_labels:
                earlier_models(folder, manifest)
            stack.callback((recorder := Recorder(draft.path)).close)
            grids: dict[str, Any] = {}

            def models_for(split: int) -> dict[str, Model]:
                winners = {
                    label: config.models[label].points[grid["winners"][split - 1] - 1].model
                    for label, grid in grids.items()
                }
                return {label: entry.model for label, entry in config.models.items()} | winners

            with study.timed("models"):
                if self.command == "grid-search" and config.has_grids:
                    grids = tune(study, runner, recorder)
                    manifest |= {"selected_on": config.tuning.select_on, "grids": grids}
                manifest |= evaluate_models(study, models_for, runner, recorder)
            results = publish(study, manifest, draft, recorder, all_labels, self.report)
            log.info(f"Results are in {folder}")
            return results
