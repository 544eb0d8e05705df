"""Files that accompany the ratings: lists of candidates, labels of groups, and propensities."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.files import open_table
from recsys_cli.data.read.ids import composed, parse_ids
from recsys_cli.data.read.source import Source
from recsys_cli.data.read.table import Batch, Table, first_true, to_arrow, while_reading
from recsys_cli.data.read.values import is_fraction, parse_numbers
from recsys_cli.data.settings import Dataset, Format
from recsys_cli.support.errors import InputError


@contextmanager
def _opened(file: Path | Source, layout: Format = "table") -> Iterator[Table]:
    source = file if isinstance(file, Source) else Source((file,))
    with open_table(source, Dataset(format=layout)) as table, while_reading(table.description):
        yield table


def _batches(table: Table) -> list[Batch]:
    batches = [table.parse(piece, list(range(table.width))) for piece in table.pieces]
    if not any(batches):
        raise InputError(f"{table.name} lists nothing.")
    return batches


def _text(batches: list[Batch], position: int, role: str) -> pa.Array:
    """A column spelled as the ids of the ratings are."""
    pieces = [parse_ids(batch.columns[position], batch.places, role, [""]) for batch in batches]
    arrays = [to_arrow(piece) if isinstance(piece, np.ndarray) else piece for piece in pieces]
    return composed(pa.concat_arrays([array.cast(pa.string()) for array in arrays]))


def read_lists(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The user and the item of each pair in adjacency lists, or in NCF's lists of negatives."""
    with _opened(file, "adjacency") as table:
        batches = _batches(table)
        return _text(batches, 0, "user"), _text(batches, 1, "item")


def read_labels(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The distinct ids of a table of id and label, and the label of each."""
    with _opened(file) as table:
        if table.width != 2:
            raise InputError(f"{table.name} has {table.width} columns. Keep two: id and label.")
        batches, labels = _batches(table), {}
        columns = _text(batches, 0, "id").to_pylist(), _text(batches, 1, "label").to_pylist()
        for name, label in zip(*columns):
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
    batches, roles = _batches(table), ["user", "item"][3 - table.width :]
    values = [
        parse_numbers(batch.columns[len(roles)], batch.places, "value", None, table.separator)
        for batch in batches
    ]
    for batch, numbers in zip(batches, values):
        if (row := first_true(numbers < 0)) is not None:
            raise InputError(f"{batch.places.of(row)}: the value is negative. Mend it.")
    ids = {role: _text(batches, position, role) for position, role in enumerate(roles)}
    return pa.table(ids | {"value": to_arrow(np.concatenate(values))})
