"""Popularity in the data and in the lists. One point is one item of the first split."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.evaluation.bias import correlation
from recsys_cli.evaluation.settings import name_and_cutoff
from recsys_cli.results.figures.chart import Chart, Panel, Series
from recsys_cli.results.figures.sources import Source, by_condition
from recsys_cli.results.storage import first

_AXES = {"popularity": "Popularity (sum of weights)", "mean_rating": "Mean rating"}
_Items = dict[str, NDArray[Any]]
_CURVES = {"ratings": "All ratings", "positive_ratings": "Relevant ratings"}


def _items(source: Source) -> _Items:
    """The columns of items.parquet in the first split, with the ids as text."""
    piece = next(source.results.pieces("items.parquet"))
    numbers = {name: piece[name].to_numpy().astype(float) for name in (*_AXES, *_CURVES)}
    return numbers | {
        "item": np.array(piece["item"].chunk(0).dictionary_decode().to_pylist(), object)
    }


def _has_ratings(items: _Items) -> bool:
    """In a log of clicks, every item has the same mean."""
    return bool(np.nanmax(items["mean_rating"]) > np.nanmin(items["mean_rating"]))


def exposure_charts(sources: list[Source]) -> Iterator[Chart]:
    """Figures 3, 4 and 8 of Cañamares and Castells (2017). They have a panel for each model."""
    if len(by_condition(sources)) > 1:
        return
    items = _items(sources[0])
    n = name_and_cutoff(sources[0].results.rows("audit.csv")[0]["metric"])[1]
    exposure: dict[str, NDArray[np.float64]] = {}
    for source in sources:
        exposure |= _exposure(source, pa.array(items["item"], pa.string()), n)
    for column, x_name in _AXES.items():
        if column == "mean_rating" and not _has_ratings(items):
            continue
        x, panels = items[column], []
        known = ~np.isnan(x)
        for label, counts in exposure.items():
            mean = np.average(x[known], weights=counts[known]) if counts[known].any() else np.nan
            note = f"{_statistic('μ', mean)}, {_statistic('ρ', correlation(x, counts))}"
            cloud = Series(label, "cloud", x, counts, details={"item": items["item"]})
            panels.append(Panel([cloud], x_name, f"Times in a top {n}", title=label, note=note))
        caption = (
            f"Times recommended against {column.replace('_', ' ')}, for each item in the first "
            "split. μ is the mean over all recommendations; ρ is Pearson's correlation over items."
        )
        yield Chart(f"recommended-vs-{column.replace('_', '-')}", caption, panels, 4, legend="none")


def _exposure(source: Source, items: pa.Array, n: int) -> dict[str, NDArray[np.float64]]:
    """By label, how often each item is in the first n places of a list."""
    counts: dict[str, NDArray[np.float64]] = {
        label: np.zeros(len(items)) for label in source.labels
    }
    for piece in source.results.pieces(
        "recommendations.parquet", ["model", "split", "rank", "item"]
    ):
        if first(piece, "split") == 1 and (label := first(piece, "model")) in counts:
            listed = piece["item"].chunk(0)
            places = pc.index_in(listed.dictionary, items).to_numpy()
            top = listed.indices.to_numpy()[piece["rank"].to_numpy() <= n]
            counts[label] += np.bincount(places[top], minlength=len(items))
    return counts


def _statistic(name: str, value: float) -> str:
    if np.isnan(value):
        return f"{name} = n/a"
    return f"{name} = {value:{',.0f' if value >= 100 else '.2f'}}".replace("-", "−")


def data_charts(sources: list[Source]) -> Iterator[Chart]:
    """Figures 5 and 7 of the same paper. Conditions with the same data share a panel."""
    distinct: dict[tuple[str, float], Source] = {}
    for source in sources:
        data = source.record.data.hash, source.record.config.dataset["threshold"]
        distinct.setdefault(data, source)
    items = {s.condition if len(distinct) > 1 else "": _items(s) for s in distinct.values()}
    caption = "Ratings of each item in the first training part. Each curve is sorted on its own."
    yield Chart("rating-distribution", caption, [_distribution(*one) for one in items.items()], 3)
    if panels := [
        _scatter(name, columns) for name, columns in items.items() if _has_ratings(columns)
    ]:
        caption = "Each item's mean rating and popularity in the first training part."
        yield Chart("rating-vs-popularity", caption, panels, 3, legend="none")


def _distribution(condition: str, items: _Items) -> Panel:
    places = np.arange(1, len(items["item"]) + 1)
    curves = [
        Series(name, "curve", places, np.sort(items[column])[::-1], look=look)
        for look, (column, name) in enumerate(_CURVES.items())
    ]
    names = "Items, from most to least rated", "Training ratings"
    return Panel(curves, *names, condition, y_range=(0, 1.03 * items["ratings"].max()))


def _scatter(condition: str, items: _Items) -> Panel:
    x, y = items["mean_rating"], items["popularity"]
    cloud = Series("Items", "cloud", x, y, details={"item": items["item"]})
    note = _statistic("ρ", correlation(x, y))
    return Panel([cloud], _AXES["mean_rating"], _AXES["popularity"], condition, note=note)
