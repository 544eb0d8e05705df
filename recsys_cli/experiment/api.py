"""The functions that `recsys_cli` exports."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pandas as pd
from threadpoolctl import threadpool_limits

from recsys_cli.config.loader import ConfigSource
from recsys_cli.experiment.session import Session, listed
from recsys_cli.models.registry import Plugin
from recsys_cli.results.comparison import compare_results
from recsys_cli.results.folder import Results, load_results
from recsys_cli.results.significance import DEFAULT_TESTS
from recsys_cli.support import threads
from recsys_cli.support.errors import InputError


class Options(TypedDict, total=False):
    out: str | PathLike[str] | None
    overrides: Iterable[str]
    only: Iterable[str] | str
    plugins: Iterable[Plugin]
    threads: int | None
    scheduler: str | None
    cache: bool
    report: bool
    quiet: bool


def run(
    config: ConfigSource, data: pd.DataFrame | None = None, **options: Unpack[Options]
) -> pd.DataFrame:
    """Evaluate each model at its stated parameters, write a result folder, and return its metrics.

    `config` is a YAML file's path or a dict. `data` replaces the data set that it names. The
    returned table's `attrs["folder"]` is the folder, for `load_results`. Options:

    out: the result folder (default results/<name>/run)
    overrides: texts such as "models.HUB.k=20"
    only: the labels to run; the folder keeps its other models
    plugins: Python files or Model classes
    threads, scheduler: where the work runs (default: all cores of this machine)
    cache, report, quiet: switches, by default True, True and False
    """
    return _metrics(Session("run", config, data, **options).execute())


def grid_search(
    config: ConfigSource, data: pd.DataFrame | None = None, **options: Unpack[Options]
) -> pd.DataFrame:
    """Sweep each model's grid, select, refit and test. Otherwise like `run`."""
    return _metrics(Session("grid-search", config, data, **options).execute())


def _metrics(results: Results) -> pd.DataFrame:
    results.metrics.attrs["folder"] = str(results.folder.resolve())
    return results.metrics


def compare(
    *sources: Any,
    data: pd.DataFrame | None = None,
    metric: str | Sequence[str] = (),
    baseline: str | None = None,
    test: str | Sequence[str] = DEFAULT_TESTS,
    correction: str = "holm",
    alpha: float = 0.05,
    within: str | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Paired significance tests, with the columns of significance.csv.

    A source is a result folder, its `Results`, the table that `run` returned, or a config, which
    is run first with `data` and `options`.
    """

    def opened(source: Any) -> Results:
        if isinstance(source, Results):
            return source
        if isinstance(source, pd.DataFrame):
            if "folder" not in source.attrs:
                raise InputError(
                    "Only a table that `run` or `grid_search` returned can be compared."
                )
            return load_results(source.attrs["folder"])
        if isinstance(source, Mapping) or Path(source).suffix in (".yaml", ".yml"):
            return Session("grid-search" if within else "run", source, data, **options).execute()
        return load_results(source)

    flat = [one for s in sources for one in (s if isinstance(s, list | tuple) else [s])]
    if not flat:
        raise InputError("`compare` needs a result folder or a config.")
    metrics, tests = listed(metric), listed(test)
    folders = [opened(source) for source in flat]
    with threads.using(options.get("threads")), threadpool_limits(1):
        return compare_results(
            folders, metrics, baseline, tests or DEFAULT_TESTS, correction, alpha, within
        )
