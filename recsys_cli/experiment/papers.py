"""Each paper's experiments, on whichever data sets are at hand."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from recsys_cli.config.document import read_document
from recsys_cli.config.grid import describe
from recsys_cli.config.library import PAPERS, shipped_configs
from recsys_cli.data import store
from recsys_cli.experiment.session import Session
from recsys_cli.results.figures.files import plot
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell, Table, number
from recsys_cli.results.overview import Overview
from recsys_cli.support.console import log
from recsys_cli.support.errors import InputError

FIGURES: dict[str, dict[str, tuple[str, ...]]] = {
    "sigir2017": {"metric": (), "rating": ()},
    "ecir2015": {"grid-smoothing": (), "profile-size-smoothing": ("RM2-AD", "RM2-JM", "RM2-DP")},
}
"""For each paper, the figures across its data sets, and the models in them if not all."""


class Reproduction(NamedTuple):
    results: list[tuple[str, Results]]
    """Each with the name of its experiment."""
    overviews: list[Overview]
    skipped: list[str]


def reproduce(paper: str, out: Path, **options: Any) -> Reproduction:
    """Grids select on test data, as the papers did. Nothing is downloaded."""
    done = Reproduction([], [], [])
    for name, commands in PAPERS[paper].items():
        config = shipped_configs()[name]
        dataset = read_document(config).values["dataset"]["name"]
        if not store.is_at_hand(dataset):
            done.skipped.append(
                f"Skipped {name}: {dataset} is not here. {store.how_to_get(dataset)}"
            )
            continue
        for command in commands:
            log.info(f"\n{name}: {command}")
            overrides = ["tuning.select_on=test"] if command == "grid-search" else []
            settings = {"out": out / name / command, "overrides": overrides, "skip_too_large": True}
            results = Session(command, config, **settings, **options).execute()  # type: ignore[arg-type]
            if isinstance(results, Overview):
                done.overviews.append(results)
                done.results.extend(results.conditions.items())
            else:
                done.results.append((name, results))
    if not done.results:
        lines = ["None of the paper's data sets is on this machine.", *done.skipped]
        raise InputError("\n".join(lines))
    if options["report"]:
        _draw_together(paper, done, out / "figures")
    for name, results in done.results:
        done.skipped.extend(
            f"Skipped {k} on {name}: {v}." for k, v in results.record.skipped.items()
        )
    return done


def _draw_together(paper: str, done: Reproduction, out: Path) -> None:
    """The paper's figures that set its data sets side by side."""
    runs: dict[str, list[Results]] = {}
    for _, results in done.results:
        runs.setdefault(results.record.data.title, [results])
    for figure, models in FIGURES.get(paper, {}).items():
        try:
            plot(runs, out, [figure], models)
        except InputError as error:
            log.warning(f"Left out the figure `{figure}`: {error}")


def published_table(done: Reproduction) -> Table:
    """A grid search that follows a plain run of the same config reports only its choice of k."""
    rows, seen = [], set()
    for name, results in done.results:
        found = _chosen_k(results) if name in seen else _values(results)
        rows += [[Cell(text) for text in (name, *row)] for row in found]
        seen.add(name)
    header = ["Experiment", "Model", "Quantity", "Published", "Measured", "Difference", "Seconds"]
    notes = ["Seconds are those of fitting and ranking over all splits, when they were computed."]
    if any(results.record.grids for _, results in done.results):
        notes.append("Grid searches selected on the test data, as the papers did.")
    return Table(header, rows, notes, text_columns=3)


def _values(results: Results) -> Iterator[tuple[str, ...]]:
    """Where a config has published values, those; else every model's leading metric."""
    record = results.record
    reference, leading = record.config.reference, record.config.tuning["metric"]
    for row in results.metrics.itertuples():
        published, quantity = reference.get(row.model, {}).get(row.metric), row.metric
        seconds = f"{record.models[row.model].seconds:.1f}" if row.metric == leading else ""
        if grid := record.grids.get(row.model):
            quantity += f" at {describe(grid.points[grid.best - 1])}"
        if published is not None:
            gap = row.value - published
            difference = f"{gap:+.4f}" if published < 1 else f"{gap / published:+.0%}"
            yield row.model, quantity, number(published), number(row.value), difference, seconds
        elif row.metric == leading:
            yield row.model, quantity, "-", number(row.value), "", seconds


def _chosen_k(results: Results) -> Iterator[tuple[str, ...]]:
    """The configs' own k are the paper's, wherever they have published values."""
    config = results.record.config
    for label, grid in results.record.grids.items():
        published = config.models[label]["k"] if config.reference else "-"
        yield label, "best k", str(published), str(grid.settings["k"]), "", ""
