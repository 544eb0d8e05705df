"""`plot`."""

from pathlib import Path

import click

from recsys_cli.cli.results import _items


@click.command()
@click.argument(
    "folders", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RESULTS..."
)
@click.option(
    "--figure", "figures", multiple=True, metavar="NAME,...", help="A name, or its first words."
)
@click.option("--models", multiple=True, metavar="LABEL,...", help="These, in this order.")
@click.option("--width", type=click.Choice(["column", "page"]), default="page", show_default=True)
@click.option(
    "--out", type=click.Path(path_type=Path), default="plots", metavar="DIR", show_default=True
)
def plot(
    folders: tuple[Path, ...],
    figures: tuple[str, ...],
    models: tuple[str, ...],
    width: str,
    out: Path,
) -> None:
    """Draw figures and write their data, from one or more result folders."""
    from recsys_cli.results.figures.processes import drawing_processes

    with drawing_processes():
        from recsys_cli.results.figures import files
        from recsys_cli.results.loading import load_results
        from recsys_cli.results.overview import Overview
        from recsys_cli.results.printing import labels_of, sources_of
        from recsys_cli.support.console import log

        opened = [load_results(folder) for folder in folders]
        for note in (n for one in opened if isinstance(one, Overview) for n in one.failure_notes()):
            log.warning(note)
        labels = [label for text in models for label in _items(text, labels_of(opened))]
        names = [name for text in figures for name in _items(text, set())]
        charts = files.plot(sources_of(opened), out, names, labels, width)
    for chart in charts:
        click.echo(f"{out / chart.name}.pdf: {chart.caption}")
