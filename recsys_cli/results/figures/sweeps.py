"""The tuning metric against each swept parameter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from recsys_cli.config.grid import describe
from recsys_cli.models.relevance.models import SMOOTHING_PARAMETER
from recsys_cli.results import observations
from recsys_cli.results.escape import file_name, file_names
from recsys_cli.results.figures.accuracy import BIN, by_profile_size
from recsys_cli.results.figures.style import Plot, legend, line, panels
from recsys_cli.results.folder import Results

MAX_LINES = 6
Curves = dict[str, dict[Any, float]]


def plots(results: Results) -> Iterator[Plot]:
    if results.grid is None:
        return
    metric, part = results.config["tuning"]["metric"], results.manifest["selected_on"]
    means = results.grid[results.grid.metric == metric].groupby(["model", "point"])["value"].mean()
    sweeps: dict[str, dict[str, Curves]] = {}
    smoothed: dict[str, str] = {}
    for label, grid in results.manifest["grids"].items():
        relevance = results.config["models"][label]["model"] in ("rm1", "rm2")
        for n, point in enumerate(grid["points"], 1):
            for key, value in point.items():
                name = "smoothing" if relevance and key in SMOOTHING_PARAMETER.values() else key
                smoothed |= {label: key} if name != key else {}
                curve = sweeps.setdefault(name, {}).setdefault(key, {}).setdefault(label, {})
                value = value if type(value) in (int, float) else str(value)
                curve[value] = max(curve.get(value, -np.inf), means[label, n])
    for name, by_key in sweeps.items():
        figure, axes = panels(len(by_key), sharey=True)
        handles: dict[str, Any] = {}
        for panel, (key, curves) in zip(axes, by_key.items()):
            handles |= _curves(panel, key, curves, list(results.manifest["grids"]))
        axes[0].set_ylabel(f"{metric} on {part} data")
        legend(figure, handles)
        caption = (
            f"{metric} on {part} data against {name}, at the best of any other swept parameters."
        )
        yield Plot(f"grid-{file_name(name)}", caption, figure)
    for label, name in file_names(list(smoothed)).items():
        yield _smoothing_by_profile(results, label, smoothed[label], name)


def _curves(axes: Axes, key: str, curves: Curves, labels: list[str]) -> dict[str, Any]:
    values = list(dict.fromkeys(value for curve in curves.values() for value in curve))
    numbers = sorted(value for value in values if not isinstance(value, str))
    places: dict[Any, float] = {value: n for n, value in enumerate(values)}
    numeric = bool(numbers) and set(values) - set(numbers) <= {"all"}
    if numeric:
        positive = [number for number in numbers if number > 0]
        wide = len(positive) > 1 and positive[-1] >= 30 * positive[0]
        if wide and numbers[0] > 0:
            axes.set_xscale("log")
        elif wide:
            axes.set_xscale("symlog", linthresh=positive[0], linscale=0.5)
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        beyond = (
            numbers[-1] * 2.5 if wide else numbers[-1] + max(numbers[-1] - numbers[0], 1) * 0.15
        )
        places = {"all": beyond} | {number: number for number in numbers}
    handles = {}
    for label, curve in curves.items():
        x, y = zip(*sorted((places[value], mean) for value, mean in curve.items()))
        (handles[label],) = axes.plot(x, y, **line(labels.index(label)))
    if not numeric:
        axes.set_xticks(range(len(values)), map(str, values))
    elif "all" in values:
        ticks = [tick for tick in axes.get_xticks() if numbers[0] <= tick <= numbers[-1]]
        axes.set_xticks([*ticks, places["all"]], [*(f"{tick:,g}" for tick in ticks), "all"])
    axes.set_xlabel(key)
    axes.grid()
    return handles


def _smoothing_by_profile(results: Results, label: str, key: str, name: str) -> Plot:
    """A few amounts of smoothing, with the other parameters as in the best point."""
    grid, metric = results.manifest["grids"][label], results.config["tuning"]["metric"]
    best, found = grid["points"][grid["best"] - 1], observations.of_grid(results, label)
    alike = [(n, p) for n, p in enumerate(grid["points"], 1) if p | {key: 0} == best | {key: 0}]
    shown = [alike[int(n)] for n in np.unique(np.linspace(0, len(alike) - 1, MAX_LINES).round())]
    figure, (axes,) = panels(height=2.6)
    rows = {describe(point): found.values[n] for n, point in shown}
    legend(figure, by_profile_size(axes, results, found, rows))
    axes.set(title=label, ylabel=f"{metric} on {results.manifest['selected_on']} data")
    caption = f"{label}: {metric} by profile size, in bins of {BIN}, as the smoothing varies."
    return Plot(f"profile-size-{name}", caption, figure)
