"""Files that accompany the ratings: lists of candidates, labels of groups, and propensities."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.files import open_table
from recsys_cli.data.read.ids import index_ids, parse_ids
from recsys_cli.data.read.source import Source
from recsys_cli.data.read.table import Batch, Table, first_true, to_arrow, while_reading
from recsys_cli.data.read.values import is_fraction, parse_numbers
from recsys_cli.data.settings import Dataset, Format
from recsys_cli.support import threads
from recsys_cli.support.errors import InputError


@contextmanager
def _opened(file: Path | Source, layout: Format = "table") -> Iterator[Table]:
    source = file if isinstance(file, Source) else Source((file,))
    with open_table(source, Dataset(format=layout)) as table, while_reading(table.description):
        yield table


def _batches(table: Table) -> Iterator[Batch]:
    positions, rows = list(range(table.width)), 0
    for batch in threads.imap(lambda piece: table.parse(piece, positions), table.pieces):
        if len(batch):
            rows += len(batch)
            yield batch
    if not rows:
        raise InputError(f"{table.name} lists nothing.")


def _ids(batches: Iterable[Batch], roles: list[str]) -> list[pa.Array]:
    """The first columns, spelled as the ids of the ratings are."""
    rows = [
        [parse_ids(batch.columns[p], batch.places, role, [""]) for p, role in enumerate(roles)]
        for batch in batches
    ]
    indexed = [index_ids(list(pieces)) for pieces in zip(*rows)]
    return [ids.take(to_arrow(indices)) for ids, indices in indexed]


def read_lists(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The user and the item of each pair.

    The file holds adjacency lists, NCF's lists of negatives, or a table headed user and item.
    """
    with _opened(file, "adjacency") as table:
        first = next(iter(table.pieces), None)
    is_table = first is not None and re.match(rb'(?i)"?user\w*"?\W+item\w*"?\s*\n', first.data)
    with _opened(file, "table" if is_table else "adjacency") as table:
        users, items = _ids(_batches(table), ["user", "item"])
    return users, items


def read_labels(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The distinct ids of a table of id and label, and the label of each."""
    with _opened(file) as table:
        if table.width != 2:
            raise InputError(f"{table.name} has {table.width} columns. Keep two: id and label.")
        labels: dict[str, str] = {}
        columns = _ids(_batches(table), ["id", "label"])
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
    for `format: matrix`. A matrix is wider than three columns, or begins with fractions.
    """
    with _opened(file) as table:
        fractions = any(map(is_fraction, table.sample[0]))
        if table.width <= 3 and not fractions:
            return _numbers(table)
    with _opened(file, "matrix") as table:
        return _numbers(table)


def _numbers(table: Table) -> pa.Table:
    batches, roles = list(_batches(table)), ["user", "item"][3 - table.width :]
    values = [
        parse_numbers(batch.columns[len(roles)], batch.places, "value", None, table.separator)
        for batch in batches
    ]
    for batch, numbers in zip(batches, values):
        if (row := first_true(numbers < 0)) is not None:
            raise InputError(f"{batch.places.of(row)}: the value is negative. Mend it.")
    ids = dict(zip(roles, _ids(batches, roles)))
    return pa.table(ids | {"value": to_arrow(np.concatenate(values))})
