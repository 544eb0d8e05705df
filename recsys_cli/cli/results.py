"""`compare`, `table`, `plot`, `export` and `cache`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from recsys_cli.results.layout import Table

_FOLDER = click.Path(path_type=Path)
_folders_argument = click.argument(
    "folders", nargs=-1, required=True, type=_FOLDER, metavar="RESULTS..."
)
_format_option = click.option(
    "--format", "layout", type=click.Choice(["table", "csv", "markdown", "latex"]), default="table"
)


def _show(table: "Table", rows: list[dict[str, Any]], layout: str) -> None:
    from recsys_cli.results.storage import rows_to_csv

    writers = {"table": table.plain, "markdown": table.markdown, "latex": table.latex}
    click.echo(rows_to_csv(rows) if layout == "csv" else writers[layout](), nl=False)


@click.command()
@_folders_argument
@click.option("--metric", multiple=True, help="Default: every metric with per-user values.")
@click.option("--baseline", metavar="LABEL", help="Test the others against this, not all pairs.")
@click.option(
    "--test",
    multiple=True,
    type=click.Choice(["t", "wilcoxon", "randomization"]),
    help="Default: t and wilcoxon.",
)
@click.option(
    "--correction",
    type=click.Choice(["holm", "bonferroni", "fdr", "none"]),
    default="holm",
    show_default=True,
)
@click.option("--alpha", default=0.05, show_default=True, help="For the marks and the intervals.")
@click.option("--within", metavar="LABEL", help="Compare the points of this model's grid.")
@_format_option
def compare(folders: tuple[Path, ...], layout: str, **options: Any) -> None:
    """Test whether models differ, within or across result folders."""
    import recsys_cli
    from recsys_cli.results.tables.others import significance_table

    tests = recsys_cli.compare(*map(recsys_cli.load_results, folders), **options).to_dict("records")
    _show(significance_table(tests, options["correction"], options["alpha"]), tests, layout)


@click.command()
@_folders_argument
@click.option(
    "--kind",
    type=click.Choice(["metrics", "groups", "tuning", "agreement", "datasets"]),
    default="metrics",
    show_default=True,
)
@click.option("--models", multiple=True, metavar="LABEL,...", help="These rows, in this order.")
@click.option("--metrics", multiple=True, metavar="METRIC,...", help="These, in this order.")
@click.option("--ours", multiple=True, metavar="LABEL", help="Show its gain over the best other.")
@click.option("--spread", is_flag=True, help="Show the standard deviation over splits.")
@click.option("--published", is_flag=True, help="Show the config's `reference` values too.")
@click.option("--brief", is_flag=True, help="Leave the data and protocol out of the notes.")
@click.option("--caption", metavar="TEXT", help="LaTeX's caption.")
@click.option("--label", metavar="KEY", help="LaTeX's label.")
@_format_option
def table(folders: tuple[Path, ...], kind: str, layout: str, **options: Any) -> None:
    """Print one table for a paper, from one or more result folders."""
    from recsys_cli.results.loading import load_results
    from recsys_cli.results.printing import labels_of, table_of
    from recsys_cli.results.tables.scores import Choices

    opened = [load_results(folder) for folder in folders]
    caption, label, known = options.pop("caption"), options.pop("label"), labels_of(opened)
    for name in ("models", "metrics", "ours"):
        options[name] = [item for text in options[name] for item in _items(text, known)]
    made, rows = table_of(opened, kind, Choices(**options))
    made.caption, made.label = caption or made.caption, label or made.label
    _show(made, rows, layout)


@click.command()
@_folders_argument
@click.option(
    "--figure", "figures", multiple=True, metavar="NAME,...", help="A name, or its first words."
)
@click.option("--models", multiple=True, metavar="LABEL,...", help="These, in this order.")
@click.option("--width", type=click.Choice(["column", "page"]), default="page", show_default=True)
@click.option("--out", type=_FOLDER, default="plots", metavar="DIR", show_default=True)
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


def _items(text: str, labels: set[str]) -> list[str]:
    """Commas divide a list, unless the whole text is a label."""
    return [text] if text in labels else [item.strip() for item in text.split(",") if item.strip()]


@click.command()
@click.argument("folder", type=_FOLDER, metavar="RESULTS")
@click.option(
    "--format", "layout", type=click.Choice(["trec", "tsv"]), default="trec", show_default=True
)
@click.option("--out", type=_FOLDER, required=True, metavar="DIR")
def export(folder: Path, layout: str, out: Path) -> None:
    """Write splits, judgements and lists for other tools."""
    from recsys_cli.experiment import export
    from recsys_cli.results.folder import open_results

    export.export(open_results(folder), layout, out)
    click.echo(f"Exported to {out}", err=True)


@click.command()
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
def cache(action: str) -> None:
    """Show or clear the cache of data and finished work."""
    from recsys_cli.support.cache import Cache
    from recsys_cli.support.memory import in_units

    store = Cache()
    if action == "clear":
        store.trim(0)
    sizes = [status.st_size for status in store.entries().values()]
    click.echo(f"Folder:  {store.folder}\nEntries: {len(sizes):,}")
    click.echo(
        f"Size:    {in_units(sum(sizes))}, capped at {in_units(store.cap)} (RECSYS_CACHE_GB)"
    )
