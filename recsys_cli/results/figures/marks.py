"""Drawing one series. The looks survive print and colour blindness."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from numpy.typing import NDArray

from recsys_cli.results.figures.chart import Series

Floats = NDArray[np.float64]
# Okabe and Ito's palette, without its yellow. The lists' lengths have no common factor, so looks
# do not repeat.
_COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
_MARKERS = "os^vPX<>p"
_DASHES = ["-", "--", "-.", (0, (6, 1.2))]
_HATCHES = ["", "", "////", "", "\\\\\\\\"]
_MOST_MARKERS = 30
_MOST_VECTOR_DOTS = 5000
_SPOTS_PER_INCH = 60


def _color(series: Series) -> Any:
    if series.shade is None:
        return _COLORS[series.look % len(_COLORS)]
    return colormaps["viridis"](0.92 - 0.62 * series.shade)


def _line_look(series: Series, **changes: Any) -> dict[str, Any]:
    return {
        "color": _color(series),
        "marker": _MARKERS[series.look % len(_MARKERS)],
        "linestyle": _DASHES[series.look % len(_DASHES)],
        **changes,
    }


def _oriented(x: Floats, y: Floats, sideways: bool) -> tuple[Floats, Floats]:
    return (y, x) if sideways else (x, y)


def _whiskers(axes: Axes, series: Series, x: Floats, sideways: bool = False) -> None:
    if series.margin is not None:
        ends = series.y[:, None] + series.margin[:, None] * [-1, 1, np.nan]
        axes.plot(*_oriented(x.repeat(3), ends.ravel(), sideways), color="black", linewidth=0.8)


def bars(axes: Axes, series: Series, x: Floats, width: float, sideways: bool) -> Artist:
    """One collection holds all the bars, since an artist for each would take far longer to draw."""
    color = np.array(to_rgb(_color(series)))
    look: dict[str, Any] = {"facecolor": color, "edgecolor": "#333333", "linewidth": 0.5}
    if series.shade is None:
        hatch = _HATCHES[series.look % len(_HATCHES)]
        look |= {"hatch": hatch, "facecolor": 1 - (1 - color) * (0.45 if hatch else 0.75)}
    sides = x[:, None] + np.array([-0.5, -0.5, 0.5, 0.5]) * width
    heights = np.nan_to_num(series.y)[:, None] * [0, 1, 1, 0]
    shapes = PolyCollection(list(np.dstack(_oriented(sides, heights, sideways))), **look)
    (shapes.sticky_edges.x if sideways else shapes.sticky_edges.y).append(0)
    axes.add_collection(shapes)
    _whiskers(axes, series, x, sideways)
    return Patch(**look)


def highlight(axes: Axes, series: Series, x: Floats, sideways: bool = False) -> Artist:
    _whiskers(axes, series, x, sideways)
    look: dict[str, Any] = {"markerfacecolor": "#F0E442", "color": "black", "markeredgewidth": 0.6}
    return axes.plot(*_oriented(x, series.y, sideways), "D", zorder=3, markersize=4, **look)[0]


def line(axes: Axes, series: Series, x: Floats) -> Artist:
    if series.margin is not None:
        low, high = series.y - series.margin, series.y + series.margin
        axes.fill_between(x, low, high, color=_color(series), alpha=0.14, linewidth=0)
    look = _line_look(series)
    return axes.plot(x, series.y, markevery=1 + len(x) // _MOST_MARKERS, **look)[0]


def curve(axes: Axes, series: Series, x: Floats) -> Artist:
    """A line through too many points to mark."""
    return axes.plot(x, series.y, **_line_look(series, marker="none"))[0]


def steps(axes: Axes, series: Series, x: Floats) -> Artist:
    """A marker stands wherever the value changes."""
    changes = list(np.flatnonzero(np.diff(series.y, prepend=np.inf)))
    look = _line_look(series)
    return axes.plot(x, series.y, drawstyle="steps-post", markevery=changes, **look)[0]


def dots(axes: Axes, series: Series, x: Floats) -> Artist:
    look = _line_look(series, linestyle="none", markeredgewidth=0, markersize=4)
    return axes.plot(x, series.y, alpha=0.85, **look)[0]


def spread(axes: Axes, series: Series, x: Floats) -> Artist:
    """Dots with their intervals."""
    _whiskers(axes, series, x)
    return axes.plot(x, series.y, **_line_look(series, linestyle="none", markersize=4))[0]


def cloud(axes: Axes, series: Series, x: Floats, inches: float) -> Artist:
    """Very many dots. Those that would fall on the same spot are drawn once."""
    known = ~np.isnan(x + series.y)
    x, y = x[known], series.y[known]
    spots = int(_SPOTS_PER_INCH * inches)
    if not known.any():
        return axes.plot([], [])[0]
    column, row = (np.rint(spots * v / (np.ptp(v) or 1)) for v in (x, y))
    _, distinct = np.unique(column + 1j * row, return_index=True)
    look: dict[str, Any] = {"markersize": 2.2, "markeredgewidth": 0, "color": _color(series)}
    many = len(distinct) > _MOST_VECTOR_DOTS
    return axes.plot(x[distinct], y[distinct], "o", alpha=0.6, rasterized=many, **look)[0]


def level(axes: Axes, series: Series) -> Artist:
    """A dotted line across the panel."""
    return axes.axhline(series.y[0], color=_color(series), linestyle=(0, (0.8, 1.2)), zorder=1.9)


def cells(axes: Axes, series: Series, x: Floats, row: int, size: float) -> None:
    """One row of a matrix of values from -1 to 1, written at `size` points."""
    look: dict[str, Any] = {"cmap": "RdBu", "vmin": -1.8, "vmax": 1.8, "edgecolor": "white"}
    axes.pcolormesh([*(x - 0.5), x[-1] + 0.5], [row - 0.5, row + 0.5], [series.y], **look)
    for column, value, reversals in zip(x, series.y, series.details["reversed_pairs"]):
        text = "n/a" if np.isnan(value) else f"{value:.2f}".replace("-", "−")
        axes.text(
            column, row, text + "*" if reversals else text, ha="center", va="center", size=size
        )
