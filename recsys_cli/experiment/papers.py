"""Each paper's experiments, on whichever data sets are at hand."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from recsys_cli.config.document import read_document
from recsys_cli.config.grid import describe
from recsys_cli.config.library import shipped_configs
from recsys_cli.data import store
from recsys_cli.experiment.session import Session
from recsys_cli.results.folder import Results
from recsys_cli.results.layout import Cell, Table
from recsys_cli.results.tables import number
from recsys_cli.support.console import log
from recsys_cli.support.errors import InputError

_BOTH = ("run", "grid-search")
PAPERS: dict[str, dict[str, tuple[str, ...]]] = {
    "sigir2017": {
        "ml1m": _BOTH,
        "ml1m-bias": ("run",),
        "cm100k": _BOTH,
        "netflix": _BOTH,
        "lastfm": _BOTH,
        "lastfm-2k": _BOTH,
    },
    "ecir2015": dict.fromkeys(
        ("ml100k-smoothing", "ml1m-smoothing", "yahoo-r3-smoothing", "coat"), ("grid-search",)
    ),
}


class Reproduction(NamedTuple):
    results: list[Results]
    skipped: list[str]


def reproduce(paper: str, out: Path, **options: Any) -> Reproduction:
    """Grids select on test data, as the papers did. Nothing is downloaded."""
    done, skipped = [], []
    for name, commands in PAPERS[paper].items():
        config = shipped_configs()[name]
        dataset = read_document(config).values["dataset"]["name"]
        if not store.is_at_hand(dataset):
            skipped.append(f"Skipped {name}: {dataset} is not here. {store.how_to_get(dataset)}")
            continue
        for command in commands:
            log.info(f"\n{name}: {command}")
            overrides = ["tuning.select_on=test"]
            session = Session(
                command, config, out=out / name / command, overrides=overrides, **options
            )
            done.append(session.execute())
    if not done:
        raise InputError("\n".join(["None of the paper's data sets is on this machine.", *skipped]))
    return Reproduction(done, skipped)


def published_table(done: list[Results]) -> Table:
    """A grid search that follows a plain run of the same config reports only its choice of k."""
    rows, seen = [], set()
    for results in done:
        name = results.config["name"]
        found = _chosen_k(results) if name in seen else _values(results)
        rows += [[Cell(text) for text in (name, *row)] for row in found]
        seen.add(name)
    header = ["Experiment", "Model", "Quantity", "Published", "Measured", "Difference"]
    return Table(
        header,
        rows,
        ["Grid searches selected on the test data, as the papers did."],
        text_columns=3,
    )


def _values(results: Results) -> Iterator[tuple[str, ...]]:
    """Where a config has published values, those; else every model's leading metric."""
    reference, grids = results.config["reference"], results.manifest.get("grids", {})
    leading = results.config["tuning"]["metric"]
    for row in results.metrics.itertuples():
        published, quantity = reference.get(row.model, {}).get(row.metric), row.metric
        if grid := grids.get(row.model):
            quantity += f" at {describe(grid['points'][grid['best'] - 1])}"
        if published is not None:
            gap = row.value - published
            difference = f"{gap:+.4f}" if published < 1 else f"{gap / published:+.0%}"
            yield row.model, quantity, number(published), number(row.value), difference
        elif row.metric == leading and (grid or not reference):
            yield row.model, quantity, "-", number(row.value), ""


def _chosen_k(results: Results) -> Iterator[tuple[str, ...]]:
    """The configs' own k are the paper's, wherever they have published values."""
    for label, grid in results.manifest["grids"].items():
        published = results.config["models"][label]["k"] if results.config["reference"] else "-"
        yield label, "best k", str(published), str(grid["settings"]["k"]), ""
