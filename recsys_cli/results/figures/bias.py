"""Popularity in the data and in the lists. One point is one item of the first split."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from recsys_cli.evaluation.bias import correlation
from recsys_cli.evaluation.settings import name_and_cutoff
from recsys_cli.results.figures.style import COLORS, Plot, panels, wrapped
from recsys_cli.results.folder import Results
from recsys_cli.results.storage import first, pieces

MAX_PANELS = 24
_DOTS: dict[str, Any] = {
    "marker": "o",
    "linestyle": "none",
    "markersize": 2.2,
    "markeredgewidth": 0,
    "alpha": 0.6,
    "color": COLORS[0],
    "rasterized": True,
}
_AXES = {"popularity": "Popularity (sum of weights)", "mean_rating": "Mean rating"}


def plots(results: Results) -> Iterator[Plot]:
    items = results.items[results.items.split == 1]
    n = name_and_cutoff(results.audit.metric[0])[1]
    exposure = _exposure(results, pa.array(items.item, pa.string()), n)
    for column in _AXES:
        yield _recommended_against(items[column].to_numpy(), column, exposure, n)
    yield _distribution(items)
    figure, (axes,) = panels()
    _scatter(axes, items.mean_rating.to_numpy(), items.popularity.to_numpy())
    rho = correlation(items.mean_rating.to_numpy(), items.popularity.to_numpy())
    axes.set(xlabel=_AXES["mean_rating"], ylabel=_AXES["popularity"], title=_statistic("ρ", rho))
    yield Plot(
        "rating-vs-popularity", "Each item's mean rating and popularity in training.", figure
    )


def _exposure(results: Results, items: pa.Array, n: int) -> dict[str, np.ndarray]:
    counts = {label: np.zeros(len(items)) for label in results.labels[:MAX_PANELS]}

    def count(path: Path) -> None:
        for piece in pieces(path, ["model", "split", "rank", "item"]):
            if first(piece, "split") == 1 and (label := first(piece, "model")) in counts:
                listed = piece["item"].chunk(0)
                places = pc.index_in(listed.dictionary, items).to_numpy()
                top = listed.indices.to_numpy()[piece["rank"].to_numpy() <= n]
                counts[label] += np.bincount(places[top], minlength=len(items))

    results.read("recommendations.parquet", count)
    return counts


def _scatter(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Points that would fall on the same spot are drawn once."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    column, row = (np.rint(1000 * (v - v.min()) / (np.ptp(v) or 1)) for v in (x, y))
    _, distinct = np.unique(1001 * column + row, return_index=True)
    axes.plot(x[distinct], y[distinct], **_DOTS)


def _statistic(name: str, value: float) -> str:
    return f"{name} = " + (
        "n/a" if np.isnan(value) else f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
    )


def _recommended_against(
    x: np.ndarray, column: str, exposure: dict[str, np.ndarray], n: int
) -> Plot:
    figure, axes = panels(len(exposure), height=1.65 if len(exposure) > 2 else 2.8, sharex=True)
    known = ~np.isnan(x)
    for panel, (label, counts) in zip(axes, exposure.items()):
        mean = np.average(x[known], weights=counts[known]) if counts[known].any() else np.nan
        _scatter(panel, x, counts)
        statistics = f"{_statistic('μ', mean)}, {_statistic('ρ', correlation(x, counts))}"
        panel.set_title(f"{wrapped(label)}\n{statistics}", fontsize=8, y=1)
        panel.tick_params(labelsize=7)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(3, integer=True))
            axis.set_major_formatter(
                EngFormatter(sep="") if axis.get_data_interval()[1] > 99 else "{x:g}"
            )
    figure.supxlabel(_AXES[column], fontsize=9)
    figure.supylabel(f"Times in a top {n}", fontsize=9)
    caption = (
        f"Times recommended against {column.replace('_', ' ')}, for each item in the first split. "
        "μ is the mean over all recommendations; ρ is Pearson's correlation over items."
    )
    return Plot(f"recommended-vs-{column.replace('_', '-')}", caption, figure)


def _distribution(items: pd.DataFrame) -> Plot:
    figure, (axes,) = panels(height=2.6)
    for column, look in {
        "ratings": ("--", COLORS[0]),
        "positive_ratings": ("-", COLORS[1]),
    }.items():
        counts, label = np.sort(items[column])[::-1], column.replace("_", " ").capitalize()
        axes.plot(np.arange(1, len(counts) + 1), counts, look[0], color=look[1], label=label)
    axes.set(xlabel="Items, from most to least rated", ylabel="Training ratings", ylim=(0, None))
    axes.legend()
    axes.grid()
    return Plot("rating-distribution", "All ratings and relevant ratings of each item.", figure)
