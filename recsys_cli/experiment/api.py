"""The functions that `recsys_cli` exports."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from recsys_cli.config.loader import ConfigSource, load_config
from recsys_cli.data.read.frames import frame_to_table
from recsys_cli.experiment.recommending import Recommender
from recsys_cli.experiment.session import Session, listed
from recsys_cli.models.registry import Plugin, registry
from recsys_cli.results.comparison import compare_results
from recsys_cli.results.folder import Results
from recsys_cli.results.loading import load_results
from recsys_cli.results.overview import Overview
from recsys_cli.results.significance import DEFAULT_TESTS
from recsys_cli.support import threads
from recsys_cli.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class FitOptions(TypedDict, total=False):
    overrides: Iterable[str]
    plugins: Iterable[Plugin]
    threads: int | None
    cache: bool
    quiet: bool


class Options(FitOptions, total=False):
    out: str | PathLike[str] | None
    only: Iterable[str] | str
    scheduler: Any
    report: bool
    skip_too_large: bool


def run(config: ConfigSource, data: Any = None, **options: Unpack[Options]) -> "pd.DataFrame":
    """Evaluate each model at its stated parameters, write a result folder, and return its metrics.

    `config` is a YAML file's path or a dict. `data`, any frame that Arrow can take, replaces the
    data set that it names. The returned table's `attrs["folder"]` is the folder. Options:

    out: the result folder (default results/<name>/run)
    overrides: texts such as "models.HUB.k=20"
    only: the labels to run; the folder keeps its other models
    plugins: Python files, or Model and Metric classes
    threads: how many to use (default: all cores)
    scheduler: a Dask scheduler's address, a `Client` or a cluster
    cache, report, quiet, skip_too_large: switches, by default True, True, False and False
    """
    return Session("run", config, data, **options).execute().as_table()


def grid_search(
    config: ConfigSource, data: Any = None, **options: Unpack[Options]
) -> "pd.DataFrame":
    """Search each model's grid, select, refit and test. Otherwise like `run`."""
    return Session("grid-search", config, data, **options).execute().as_table()


def fit(
    config: ConfigSource,
    model: str | None = None,
    data: Any = None,
    condition: str | None = None,
    **options: Unpack[FitOptions],
) -> Recommender:
    """Fit the model with this label on all the data. Ask the result to `recommend`."""
    models = registry(listed(options.pop("plugins", ())))
    overrides = listed(options.pop("overrides", ()))
    checked = load_config(config, models, overrides, data is not None, condition)
    frame = None if data is None else frame_to_table(data)
    return Recommender(checked, model, frame, **options)  # type: ignore[misc]


def compare(
    *sources: Any,
    data: Any = None,
    metric: str | Sequence[str] = (),
    baseline: str | None = None,
    test: str | Sequence[str] = DEFAULT_TESTS,
    correction: str = "holm",
    alpha: float = 0.05,
    within: str | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """Paired significance tests, with the columns of significance.csv.

    A source is a result folder, its `Results`, the table that `run` returned, or a config, which
    is run first with `data` and `options`.
    """

    def opened(source: Any) -> Results | Overview:
        if isinstance(source, Results | Overview):
            return source
        is_file = isinstance(source, str | PathLike) and Path(source).suffix in (".yaml", ".yml")
        if is_file or isinstance(source, Mapping):
            return Session("grid-search" if within else "run", source, data, **options).execute()
        return load_results(source)

    flat = [one for s in sources for one in (s if isinstance(s, list | tuple) else [s])]
    if not flat:
        raise InputError("`compare` needs a result folder or a config.")
    metrics, tests = listed(metric), listed(test)
    folders: Any = [opened(source) for source in flat]
    with threads.using(options.get("threads")), threads.serial_blas():
        return compare_results(
            folders, metrics, baseline, tests or DEFAULT_TESTS, correction, alpha, within
        )
