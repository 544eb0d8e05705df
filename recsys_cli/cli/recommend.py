"""`recommend`."""

import csv
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import click

from recsys_cli.cli.experiments import config_options
from recsys_cli.support.errors import InputError

HEADER = b"user,rank,item,score"


@click.command()
@click.option("--model", metavar="LABEL", help="Needed unless the config has one model.")
@click.option("--user", "users", multiple=True, metavar="ID", help="Default: all users.")
@click.option("--history", metavar="ITEM,ITEM", help="Someone new, who liked these items.")
@click.option("-n", type=click.IntRange(1), default=10, show_default=True, help="Items in a list.")
@click.option("--explain", is_flag=True, help="Add what contributes most to each score.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Default: print.")
@click.option("--condition", metavar="LABEL", help="Needed if the config has conditions.")
@config_options
def recommend(
    users: tuple[str, ...],
    history: str | None,
    n: int,
    explain: bool,
    out: Path | None,
    **more: Any,
) -> None:
    """Fit one model on all the data, and print its lists as CSV."""
    import recsys_cli
    from recsys_cli.support.cache import write_whole

    if users and history is not None:
        raise InputError("Give either --user or --history, not both.")
    if out:
        _check_target(out)
    items = None if history is None else [*filter(str.strip, next(csv.reader([history])))]
    table = recsys_cli.fit(**more).table(users or None, items, n, explain)
    with write_whole(out) if out else nullcontext(sys.stdout.buffer) as file:
        _write_csv(table, file)


def _check_target(out: Path) -> None:
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"Cannot write to {out}. Name a file in a folder that exists.")
    if out.exists():
        with out.open("rb") as file:
            if file.read(len(HEADER)) not in (HEADER, b""):
                raise InputError(f"{out} exists, and is not a file of lists. Change --out.")


def _write_csv(table: Any, file: IO[bytes]) -> None:
    """Arrow quotes all text or none, so text is quoted only if some of it needs that."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    from recsys_cli.results.escape import spreadsheet

    columns, quoted = {}, False
    for name in table.column_names:
        column = table[name].combine_chunks()
        texts = column
        if pa.types.is_dictionary(column.type):
            texts = pa.array(map(spreadsheet, column.dictionary.to_pylist()), pa.string())
            column = texts.take(column.indices)
        if pa.types.is_string(column.type):
            quoted = quoted or bool(pc.any(pc.match_substring_regex(texts, '[",\r\n]')).as_py())
        columns[name] = column
    file.write(",".join(columns).encode() + b"\n")
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns), file, options)
