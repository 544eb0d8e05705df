"""Files that accompany the ratings: lists of candidates, labels of groups, and propensities."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.column import Column
from recsys_cli.data.read.files import open_table
from recsys_cli.data.read.ids import index_ids, parse_ids
from recsys_cli.data.read.names import plain, usual_roles
from recsys_cli.data.read.source import Source
from recsys_cli.data.read.table import (
    Batch,
    Table,
    first_true,
    outside_dataset,
    while_reading,
)
from recsys_cli.data.read.values import is_fraction, parse_numbers
from recsys_cli.data.settings import Dataset, Format
from recsys_cli.support import threads
from recsys_cli.support.arrow import to_arrow
from recsys_cli.support.console import counted
from recsys_cli.support.errors import InputError

_LISTS = "Each line must be a user and their items, unless the header is user,item."
_LABELS = "The file must have the columns id and label, such as user,group."
_NUMBERS = "The file must be a matrix, or have the columns item,value or user,item,value."
_VALUE_NAMES = ("group", "label", "propensity", "value")


@contextmanager
def _opened(file: Path | Source, remedy: str, layout: Format = "table") -> Iterator[Table]:
    source = file if isinstance(file, Source) else Source((file,))
    with (
        outside_dataset(remedy),
        open_table(source, Dataset(format=layout)) as table,
        while_reading(table.description),
    ):
        yield table


def _positions(table: Table) -> list[int]:
    """The columns of the ids and then that of the value: by name, or else as they stand."""
    filled = [p for p in range(table.width) if not table.sample or any(table.sample[p])]
    named = usual_roles(table.header or [])
    ids = [named[role][0] for role in ("user", "item") if role in named]
    others = [p for p in filled if p not in ids]
    values = [p for p in others if plain(table.label(p)) in _VALUE_NAMES] or others
    return [*ids, *values] if ids and len(values) == 1 else filled


def _batches(table: Table, positions: list[int]) -> Iterator[Batch]:
    """Their columns are numbered from 0, in the order of `positions`."""
    rows = 0
    for batch in threads.imap(lambda piece: table.parse(piece, positions), table.pieces):
        if len(batch):
            rows += len(batch)
            yield Batch({n: batch.columns[p] for n, p in enumerate(positions)}, batch.places)
    if not rows:
        raise InputError(f"{table.name} lists nothing.")


def _ids(batches: Iterable[Batch], roles: list[str]) -> list[pa.Array]:
    """The first columns, spelled as the ids of the ratings are."""
    columns = [Column() for _ in roles]
    for batch in batches:
        for p, role in enumerate(roles):
            columns[p].append(parse_ids(batch.columns[p], batch.places, role, [""]))
    return [index_ids([column]).take(to_arrow(column.values)) for column in columns]


def read_lists(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The user and the item of each pair.

    The file holds adjacency lists, NCF's lists of negatives, or a table headed user and item.
    """
    with _opened(file, _LISTS, "adjacency") as table:
        first = next(iter(table.pieces), None)
    is_table = first is not None and re.match(rb'(?i)"?user\w*"?\W+item\w*"?\s*\n', first.data)
    with _opened(file, _LISTS, "table" if is_table else "adjacency") as table:
        users, items = _ids(_batches(table, [0, 1]), ["user", "item"])
    return users, items


def read_labels(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The distinct ids of a table of id and label, and the label of each."""
    with _opened(file, _LABELS) as table:
        if len(positions := _positions(table)) != 2:
            raise InputError(f"{table.name} has {counted(len(positions), 'column')}.")
        labels: dict[str, str] = {}
        columns = _ids(_batches(table, positions), ["id", "label"])
        for name, label in zip(*(column.to_pylist() for column in columns)):
            if labels.setdefault(name, label) != label:
                raise InputError(
                    f"{table.name} gives `{name}` the labels `{labels[name]}` and `{label}`. "
                    "Keep one."
                )
    return pa.array(list(labels), pa.string()), pa.array(list(labels.values()), pa.string())


def read_numbers(file: Path | Source) -> pa.Table:
    """Columns item, value and perhaps user.

    The file is a table of item and value or of user, item and value, or else a dense matrix as
    for `format: matrix`. A matrix has no header, and is wider or begins with a fraction.
    """
    with _opened(file, _NUMBERS) as table:
        positions = _positions(table)
        if table.header and len(positions) not in (2, 3):
            raise InputError(f"{table.name} has {counted(len(positions), 'column')}.")
        fractions = any(map(is_fraction, table.sample[0]))
        if table.header or (len(positions) in (2, 3) and not fractions):
            return _numbers(table, positions)
    with _opened(file, _NUMBERS, "matrix") as table:
        return _numbers(table, [0, 1, 2])


def _numbers(table: Table, positions: list[int]) -> pa.Table:
    batches, roles = list(_batches(table, positions)), ["user", "item"][3 - len(positions) :]
    values = [
        parse_numbers(batch.columns[len(roles)], batch.places, "value", None, table.separator)
        for batch in batches
    ]
    for batch, numbers in zip(batches, values):
        if (row := first_true(numbers < 0)) is not None:
            raise InputError(f"{batch.places.of(row)}: the value is negative. Mend it.")
    ids = dict(zip(roles, _ids(batches, roles)))
    return pa.table(ids | {"value": to_arrow(np.concatenate(values))})
