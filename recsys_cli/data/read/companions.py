"""Files that accompany the ratings: lists of candidates, labels of groups, and propensities."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_cli.data.read.chunks import chunks_of
from recsys_cli.data.read.source import Source


def _rows(file: Path | Source) -> list[list[str]]:
    source = file if isinstance(file, Source) else Source((file,))
    lines = (line for chunk in chunks_of(source, None) for line in chunk.text().splitlines())
    return [line.replace(",", " ").split() for line in lines if line.strip()]


def read_lists(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """The user and the item of each listed pair."""
    rows = [[r[0][1:], *r[2:]] if r[0][0] == "(" else r for r in _rows(file)]
    users = pa.array([row[0] for row in rows for _ in row[1:]])
    return users, pa.array([item for row in rows for item in row[1:]])


def read_labels(file: Path | Source) -> tuple[pa.Array, pa.Array]:
    """Distinct ids, and the label of each."""
    labels = {row[0]: " ".join(row[1:]) for row in _rows(file)}
    return pa.array(list(labels)), pa.array(list(labels.values()))


def read_numbers(file: Path | Source) -> pa.Table:
    """Columns item, value and perhaps user."""
    rows = _rows(file)
    if len(rows[0]) <= 3:
        *ids, values = zip(*rows)
        names = ["user", "item"][-len(ids) :]
        return pa.table(dict(zip(names, ids)) | {"value": np.array(values, float)})
    values = np.array(rows, float)
    users, items = (pa.array(a.ravel()).cast(pa.string()) for a in np.indices(values.shape))
    return pa.table({"user": users, "item": items, "value": values.ravel()})
