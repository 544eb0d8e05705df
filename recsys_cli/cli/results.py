"""`compare`, `export` and `cache`."""

from pathlib import Path
from typing import Any

import click

_FOLDER = click.Path(path_type=Path)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=_FOLDER, metavar="RESULTS...")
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
@click.option(
    "--format", "layout", type=click.Choice(["table", "csv", "markdown", "latex"]), default="table"
)
def compare(folders: tuple[Path, ...], layout: str, **options: Any) -> None:
    """Test whether models differ, within or across result folders."""
    import recsys_cli
    from recsys_cli.results.storage import to_csv
    from recsys_cli.results.tables import significance_table

    tests = recsys_cli.compare(*map(recsys_cli.load_results, folders), **options)
    table = significance_table(tests, options["correction"], options["alpha"])
    writers = {"table": table.plain, "markdown": table.markdown, "latex": table.latex}
    click.echo(to_csv(tests) if layout == "csv" else writers[layout](), nl=False)


@click.command()
@click.argument("folder", type=_FOLDER, metavar="RESULTS")
@click.option(
    "--format", "layout", type=click.Choice(["trec", "tsv"]), default="trec", show_default=True
)
@click.option("--out", type=_FOLDER, required=True, metavar="DIR")
def export(folder: Path, layout: str, out: Path) -> None:
    """Write splits, judgements and lists for other tools."""
    from recsys_cli import load_results
    from recsys_cli.experiment import export

    export.export(load_results(folder), layout, out)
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
