"""The manifest of a format 1 folder, in today's terms. The folder itself is never changed."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from recsys_cli.evaluation.settings import direction
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.results.manifest import GridRecord, Manifest, ModelRecord
from recsys_cli.results.storage import Row, first
from recsys_cli.support.console import counted


def from_format_1(record: Manifest, users: Iterable[pa.Table], grid: list[Row]) -> None:
    """Fill in what format 1 left unsaid, from the pieces of users.parquet and from grid.csv."""
    config, data = record.config, record.data
    config.evaluation |= {"cold_users": "include", "fill": "none"}
    for piece in users:
        cold = np.count_nonzero(piece["ratings"].to_numpy() == 0)
        record.splits[first(piece, "split") - 1].cold_users += int(cold)
    counts = [int(count.replace(",", "")) for count in re.findall(r"\d[\d,]*", data.size)]
    data.ratings, data.users, data.items = counts
    record.directions = {metric: direction(metric) for metric in record.metrics}
    record.models = {label: _model(record, label) for label in config.models}
    for label, search in record.grids.items():
        search.space = config.models[label]["grid"]
        metric = config.tuning["metric"]
        _complete(search, [row for row in grid if (row["model"], row["metric"]) == (label, metric)])
    if faults := list(_faults(record)):
        record.outdated = (
            f"An earlier release made these values. It {'; it '.join(faults)}. Run it again."
        )


def _complete(search: GridRecord, rows: list[Row]) -> None:
    values: dict[int, set[float]] = {}
    for row in rows:
        values.setdefault(row["split"], set()).add(round(row["value"], 12))
    search.flat = len(search.points) > 1 and any(len(seen) == 1 for seen in values.values())
    # Format 1 named the best point on average, which perhaps no split had tested.
    search.best = max(search.winners, key=search.winners.count)
    search.settings |= search.points[search.best - 1]
    won = [row["value"] for row in rows if row["point"] == search.winners[row["split"] - 1]]
    search.value = float(np.mean(won))


def _faults(record: Manifest) -> Iterator[str]:
    config, rows = record.config, record.data.rows
    if cold := sum(split.cold_users for split in record.splits):
        yield f"evaluated {counted(cold, 'cold user')}, to whom only some models gave lists"
    by_time = config.split["method"] in ("temporal", "leave-last-out")
    if by_time and rows.get("after_duplicates") != rows.get("read"):
        yield "merged repeated rows before the cut in time, which leaks the future"
    if config.evaluation["candidates"] == "test-ratings":
        yield "left short lists unfilled"
    if any(settings.get("neighborhood") == "ppc" for settings in config.models.values()):
        yield "clustered users by a PPC that diverged"


def _model(record: Manifest, label: str) -> ModelRecord:
    settings = dict(record.config.models[label])
    name, grid = settings.pop("model"), settings.pop("grid", None)
    model = ModelRecord(kind=name, untuned=bool(grid) and record.command == "run")
    for kind in BUILT_IN:
        if kind.name == name:
            model.kind = kind.model_construct(**settings).family_name or name
            model.symbols, model.smoothing = dict(kind.symbols), list(kind.smoothing_parameters)
    return model
