"""`run`, `grid-search` and `reproduce`."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recsys_cli.config.library import PAPERS

if TYPE_CHECKING:
    from recsys_cli.experiment.study import Study

MAX_POINTS_SHOWN = 200


def _together(*options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE.py",
    help="Load models and metrics from this file.",
)
_local_options = _together(
    click.option(
        "--threads", type=click.IntRange(1, 1024), metavar="N", help="Default: all cores."
    ),
    click.option("--cache/--no-cache", default=True, help="Reuse and keep finished work."),
    click.option("--quiet", is_flag=True, help="Show no progress or messages, only warnings."),
)
config_options = _together(
    click.argument("config", type=click.Path(path_type=Path)),
    click.option(
        "--set", "overrides", multiple=True, metavar="KEY.PATH=VALUE", help="Change a setting."
    ),
    plugin_option,
    _local_options,
)
_result_options = _together(
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--report/--no-report", default=True, help="Make the figures and report.html."),
)
_experiment_options = _together(
    click.option("--out", type=click.Path(), metavar="DIR", help="Default: results/NAME/COMMAND."),
    click.option(
        "--only", multiple=True, metavar="LABEL,...", help="Run these; keep the others' results."
    ),
    click.option("--dry-run", is_flag=True, help="Show the points, passes and memory, and stop."),
    click.option("--skip-too-large", is_flag=True, help="Skip models that cannot fit in memory."),
    config_options,
    _result_options,
)


@click.command()
@_experiment_options
def run(**options: Any) -> None:
    """Evaluate each model at its stated parameters."""
    _execute("run", **options)


@click.command()
@_experiment_options
def grid_search(**options: Any) -> None:
    """Search each model's grid, select, refit and test."""
    _execute("grid-search", **options)


def _execute(
    command: Any, config: Path, dry_run: bool, only: tuple[str, ...], **options: Any
) -> None:
    from recsys_cli.results.figures.processes import drawing_processes

    # They start first, so that they import matplotlib while this process imports the rest.
    drawing = options["report"] and not dry_run
    with drawing_processes(options["threads"]) if drawing else nullcontext():
        from recsys_cli.experiment.session import Session

        session = Session(command, config, only=",".join(only), announce=_show_results, **options)
        if not dry_run:
            session.execute()
            return
    for label, study in session.preview():
        if label:
            click.echo(f"\nCondition {label}: {study.data.describe()}")
        _show_plan(study)
        study.require_memory(session.skip_too_large)


def _show_results(results: Any) -> None:
    from recsys_cli.results.printing import printed

    click.echo(printed(results), nl=False)


def _show_plan(study: "Study") -> None:
    from recsys_cli.config.experiment import settings_of
    from recsys_cli.config.grid import describe
    from recsys_cli.results.layout import Cell, Table
    from recsys_cli.support import memory
    from recsys_cli.support.console import counted

    trials, sampled = study.config.tuning.trials, False
    for label, entry in study.config.models.items():
        if not entry.grid or not study.searches(entry):
            click.echo(f"{label}: {describe(settings_of(entry.model))}")
            continue
        if entry.method == "grid":
            what, points = counted(len(entry.grid.points), "point"), entry.grid.points
            lines = [describe(point.values) for point in points[:MAX_POINTS_SHOWN]]
            if len(points) > MAX_POINTS_SHOWN:
                lines.append(f"and {len(points) - MAX_POINTS_SHOWN:,} more")
        else:
            most, sampled = counted(entry.most_points(trials), "point"), True
            what = f"{counted(trials, 'trial')} by {entry.method}, up to {most}"
            lines = [f"{key}: {axis}" for key, axis in entry.grid.axes.items()]
        click.echo("\n  ".join([f"{label}: {what}", *lines]))
    plan = study.plan()
    rows = [
        [Cell(text) for text in (str(n), ", ".join(labels), f"{count:,}", memory.in_units(peak))]
        for n, (labels, count, peak) in enumerate(plan, 1)
    ]
    peak, installed = map(memory.in_units, (max(one.memory for one in plan), memory.installed()))
    notes = [
        f"{counted(len(study.settings()), 'point')} on {counted(study.data.count, 'split')}; "
        f"shared passes: {len(plan)}. Estimated peak memory: {peak} of {installed}."
    ]
    if sampled:
        notes.append(
            "A search by trials stands here as one point, at its stated parameters. It passes "
            "over any trial that would not fit in memory."
        )
    table = Table(["Pass", "Shared by", "Points", "Memory"], rows, notes, 2)
    click.echo("\n" + table.plain(), nl=False)


@click.command()
@click.argument("paper", type=click.Choice(list(PAPERS)))
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Default: results/PAPER."
)
@_local_options
@_result_options
def reproduce(paper: str, out: Path | None, **options: Any) -> None:
    """Run a paper's experiments on the data sets at hand."""
    from recsys_cli.experiment import papers
    from recsys_cli.support.console import quietly

    with quietly(options["quiet"]):
        done = papers.reproduce(paper, out or Path("results", paper), **options)
    click.echo("\n".join(["", *done.skipped, ""]))
    click.echo(papers.published_table(done).plain(), nl=False)
    for overview in done.overviews:
        click.echo("\n" + overview.agreement_table().plain(), nl=False)
