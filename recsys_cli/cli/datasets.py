"""`datasets list`, `fetch` and `describe`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.support.errors import InputError, suggest

if TYPE_CHECKING:
    from recsys_cli.data.settings import Dataset


@click.group()
def datasets() -> None:
    """List, download and describe data sets."""


@datasets.command("list")
def list_() -> None:
    """Show the catalogue, and what is on this machine."""
    from recsys_cli.data import store
    from recsys_cli.results.layout import Cell, Table

    rows = []
    citations: dict[str, list[str]] = {}
    for name, entry in CATALOGUE.items():
        state = "ready" if store.is_at_hand(name) else "can be fetched" if entry.url else "by hand"
        ratings = f"{entry.counts[0]:,}" if entry.counts[0] else ""
        rows.append([Cell(text) for text in (name, entry.title, state, entry.licence, ratings)])
        citations.setdefault(entry.citation, []).append(name)
    notes = [f"Citation for {', '.join(names)}: {text}." for text, names in citations.items()]
    click.echo(
        Table(["Name", "Title", "State", "Licence", "Ratings"], rows, notes, 4).plain(), nl=False
    )


@datasets.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def fetch(names: tuple[str, ...]) -> None:
    """Download data sets, and verify their checksums."""
    from recsys_cli.data import store

    for name in names:
        if name not in CATALOGUE:
            raise InputError(f"`{name}` is not in the catalogue. {suggest(name, CATALOGUE)}")
    for name in names:
        place = "on this machine already" if store.is_at_hand(name) else f"in {store.fetch(name)}"
        click.echo(f"{name} is {place}. Cite: {CATALOGUE[name].citation}.")


dataset_options = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="A key of `dataset`: missing=skip, or 'columns={user: 1, item: 5, rating: null}'.",
)


@contextmanager
def dataset_with(key: str, source: str, overrides: tuple[str, ...]) -> Iterator["Dataset"]:
    """A `dataset` section under --set. An error that advises a key then says how to give it."""
    from recsys_cli.config.document import Document
    from recsys_cli.config.mistakes import validated
    from recsys_cli.data.settings import Dataset
    from recsys_cli.support import threads

    document = Document({key: source}, source)
    for assignment in overrides:
        # A line of a config can be pasted as it is.
        assignment = re.sub(r"^([\w.]+): ", r"\1=", assignment.strip())
        document.assign(*document.assignment(assignment.removeprefix("dataset.")))
    dataset = validated(Dataset, document.values, document)
    try:
        with threads.using(None):
            yield dataset
    except InputError as error:
        if "`dataset" not in str(error):
            raise
        line = re.search(r"(?m)^  (columns: .*)|`dataset\.([\w.]+: [^`]+)`", str(error))
        example = shlex.quote(line[1] or line[2]) if line else "KEY=VALUE"
        raise InputError(f"{error}\nOn this command, set a key with: --set {example}") from None


@datasets.command()
@click.argument("source", metavar="NAME|FILE")
@dataset_options
def describe(source: str, overrides: tuple[str, ...]) -> None:
    """Print the statistics of a data set (of its first split) or of any ratings file."""
    from recsys_cli.data import statistics
    from recsys_cli.data.loading import load
    from recsys_cli.data.prepared import everything
    from recsys_cli.data.split_settings import Splitting
    from recsys_cli.support.cache import Cache

    entry = None if Path(source).is_file() else CATALOGUE.get(source)
    if not entry and not Path(source).exists():
        raise InputError(
            f"`{source}` is neither a file nor a data set. {suggest(source, CATALOGUE)}"
        )
    with dataset_with("name" if entry else "path", source, overrides) as dataset:
        given = entry and entry.own_split and not entry.file
        loaded = load(dataset, Splitting(method="given" if given else "holdout"), Cache())
        parts = list(loaded.given[0].values()) if given else [everything(loaded, dataset, 0)]
    about = {key: getattr(entry, key.lower()) for key in ("Title", "Licence", "Citation") if entry}
    for name, text in (about | statistics.summary(parts)).items():
        click.echo(f"{name + ':':<20}{text}")
    counts = statistics.histogram(parts)
    click.echo("Rating histogram:")
    for rating, count in counts.items():
        bar = "#" * round(40 * count / max(counts.values()))
        click.echo(f"  {rating:>{max(map(len, counts))}}  {count:>11,}  {bar}".rstrip())
