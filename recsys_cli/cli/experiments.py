"""`run`, `grid-search` and `reproduce`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from recsys_cli.experiment.study import Study

MAX_POINTS_SHOWN = 200

plugin_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load models from this file."
)
_MACHINE = [
    click.option(
        "--threads", type=click.IntRange(1, 1024), metavar="N", help="Default: all cores."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--cache/--no-cache", default=True, help="Reuse and keep finished work."),
    click.option("--report/--no-report", default=True, help="Make the figures and report.html."),
    click.option("--quiet", is_flag=True, help="Show no progress or messages, only warnings."),
]
_EXPERIMENT = [
    click.argument("config", type=click.Path(path_type=Path)),
    click.option("--out", type=click.Path(), metavar="DIR", help="Default: results/NAME/COMMAND."),
    click.option(
        "--set", "overrides", multiple=True, metavar="KEY.PATH=VALUE", help="Change a setting."
    ),
    click.option(
        "--only", default="", metavar="LABEL,...", help="Run these; keep the others' results."
    ),
    click.option("--dry-run", is_flag=True, help="Show the points, passes and memory, and stop."),
    plugin_option,
    *_MACHINE,
]


def _with(options: list[Any]) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


@click.command()
@_with(_EXPERIMENT)
def run(**options: Any) -> None:
    """Evaluate each model at its stated parameters."""
    _execute("run", **options)


@click.command()
@_with(_EXPERIMENT)
def grid_search(**options: Any) -> None:
    """Sweep each model's grid, select, refit and test."""
    _execute("grid-search", **options)


def _execute(command: str, config: Path, dry_run: bool, only: str, **options: Any) -> None:
    from recsys_cli.experiment.session import Session
    from recsys_cli.results.tables import metrics_table, winners_table

    session = Session(command, config, only=only or (), **options)
    if dry_run:
        _show_plan(session.preview())
        return
    results = session.execute()
    if results.manifest.get("grids"):
        click.echo(winners_table(results).plain())
    click.echo(metrics_table(results).plain(), nl=False)


def _show_plan(study: "Study") -> None:
    from recsys_cli.config.grid import describe
    from recsys_cli.config.loader import settings_of
    from recsys_cli.results.layout import Cell, Table
    from recsys_cli.support import memory
    from recsys_cli.support.console import counted

    for label, entry in study.config.models.items():
        points = entry.points if study.command == "grid-search" else []
        what = counted(len(points), "point") if points else describe(settings_of(entry.model))
        click.echo(f"{label}: {what}")
        for point in points[:MAX_POINTS_SHOWN]:
            click.echo(f"  {describe(point.values)}")
        if len(points) > MAX_POINTS_SHOWN:
            click.echo(f"  and {len(points) - MAX_POINTS_SHOWN:,} more")
    plan = study.plan()
    rows = [
        [Cell(text) for text in (str(n), ", ".join(labels), f"{count:,}", memory.in_units(peak))]
        for n, (labels, count, peak) in enumerate(plan, 1)
    ]
    points_in_all, splits = len(study.settings()), counted(study.data.count, "split")
    most, installed = (
        memory.in_units(max(row[2] for row in plan)),
        memory.in_units(memory.installed()),
    )
    summary = (
        f"{counted(points_in_all, 'point')} on {splits}; shared passes: {len(plan)}. "
        f"Estimated peak memory: {most} of {installed}."
    )
    click.echo(
        "\n" + Table(["Pass", "Shared by", "Points", "Memory"], rows, [summary], 2).plain(),
        nl=False,
    )
    study.require_memory()


@click.command()
@click.argument("paper", type=click.Choice(["sigir2017", "ecir2015"]))
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Default: results/PAPER."
)
@_with(_MACHINE)
def reproduce(paper: str, out: Path | None, **options: Any) -> None:
    """Run a paper's experiments on the data sets at hand."""
    from recsys_cli.experiment import papers
    from recsys_cli.support.console import quietly

    with quietly(options["quiet"]):
        done, skipped = papers.reproduce(paper, out or Path("results", paper), **options)
    click.echo("\n".join(["", *skipped, ""]))
    click.echo(papers.published_table(done).plain(), nl=False)
