"""Sensitivity: the tuning metric against each swept parameter."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from recsys_cli.results import observations
from recsys_cli.results.escape import file_names
from recsys_cli.results.figures.chart import Chart, Panel, Series
from recsys_cli.results.figures.searches import Search, axis_name, per_user, searches_of
from recsys_cli.results.figures.sources import Source, estimates

_LOG_FROM = 30
"""An axis is logarithmic if its values span this factor, and most lie in its lower part."""


class _Sweep(NamedTuple):
    search: Search
    parameter: str
    points: dict[Any, int]
    """For each value of the parameter, in order, the best point that has it."""


def sweep_charts(sources: list[Source]) -> Iterator[Chart]:
    """A figure for each parameter's name, and one for all amounts of smoothing, as in Figure 1 of
    Valcarce, Parapar and Barreiro (2015)."""
    figures: dict[str, list[list[Panel]]] = defaultdict(list)
    for source in sources:
        sweeps = [sweep for search in searches_of(source) for sweep in _sweeps(search)]
        if not sweeps:
            continue
        shown = {(s.search.label, point) for s in sweeps for point in s.points.values()}
        found = per_user(source, shown)
        # Parameters of different models share an axis only if they are amounts of smoothing.
        layout: dict[str, dict[str, list[_Sweep]]] = defaultdict(lambda: defaultdict(list))
        for sweep in sweeps:
            if sweep.parameter in source.model(sweep.search.label).smoothing:
                layout["smoothing"][sweep.parameter].append(sweep)
            else:
                layout[sweep.parameter][source.model_name(sweep.search.label)].append(sweep)
        for name, groups in layout.items():
            figures[name].append(_panels(source, groups, found, titled=name != "smoothing"))
    for (name, rows), safe in zip(figures.items(), file_names(list(figures)).values()):
        panels, widest = [panel for row in rows for panel in row], max(map(len, rows))
        columns = widest if 1 < widest <= 4 else 3
        narrowest = 1.1 if 1 < widest <= 3 else 1.6
        yield Chart(f"grid-{safe}", _caption(name, panels), panels, columns, narrowest)


def _sweeps(search: Search) -> Iterator[_Sweep]:
    points = search.record.points
    for parameter in dict.fromkeys(key for point in points for key in point):
        best: dict[Any, int] = {}
        for number in sorted(search.values):
            if parameter in (point := points[number - 1]):
                value = _place(point[parameter])
                best[value] = max(best.get(value, number), number, key=search.merit)
        if len(best) > 1:
            order = sorted(best, key=lambda value: np.inf if isinstance(value, str) else value)
            yield _Sweep(search, parameter, {value: best[value] for value in order})


def _place(value: object) -> float | str:
    """A finite number stays one. Any other value becomes a word, as a config spells it."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return value if isinstance(value, int | float) and math.isfinite(value) else str(value)


def _panels(
    source: Source, groups: dict[str, list[_Sweep]], found: observations.PerUser, titled: bool
) -> list[Panel]:
    """One condition's panels, which share their y axis and their baseline."""
    sweeps = [sweep for group in groups.values() for sweep in group]
    baseline = _baseline(source, [sweep.search for sweep in sweeps])
    panels = []
    for title, group in groups.items():
        values = list(dict.fromkeys(value for sweep in group for value in sweep.points))
        numbers = [value for value in values if not isinstance(value, str)]
        series = [one for sweep in group for one in _series(source, sweep, found, bool(numbers))]
        search, parameter, _ = group[0]
        x_name = axis_name(source, search.label, parameter)
        panel = Panel(series + baseline, x_name, search.y_name, source.condition)
        if titled and len(groups) > 1:
            panel.title = title if len(group) > 1 else search.label
        panel.categories, panel.log_x = (
            ([], _is_logarithmic(numbers)) if numbers else (values, False)
        )
        panels.append(panel)
    _share_range(panels)
    return panels


def _series(
    source: Source, sweep: _Sweep, found: observations.PerUser, numeric: bool
) -> Iterator[Series]:
    """A grid gives a line. Sampled points differ in all their parameters, so none joins them."""
    search, parameter, points = sweep

    def row(point: int) -> dict[str, Any]:
        if splits := found.splits.get((search.label, point)):
            return observations.estimate(splits)._asdict()
        return {"value": fmean(search.values[point].values()), "ci_high": np.nan, "users": None}

    sampled, look = search.record.method != "grid", source.looks[search.label]
    rows = [row(point) for point in points.values()]
    if not sampled:
        yield estimates(
            search.label, "line" if numeric else "spread", list(points), rows, look=look
        )
        return
    yield estimates(search.label, "dots", list(points), rows, look=look)
    best = search.record.best
    if best in search.values and parameter in (point := search.record.points[best - 1]):
        yield estimates("Selected", "highlight", [_place(point[parameter])], [row(best)])


def _is_logarithmic(numbers: list[float]) -> bool:
    positive = [number for number in numbers if number > 0]
    if len(positive) < 3 or min(numbers) < 0 or max(positive) < _LOG_FROM * min(positive):
        return False
    return bool(np.median(positive) < 0.25 * max(positive))


def _baseline(source: Source, shown: list[Search]) -> list[Series]:
    """The best other model that has a value on the part that selected, or else popularity."""
    record, sign = source.record, shown[0].sign
    values = {label: grid.value for label, grid in record.grids.items()}
    if record.selected_on == "test":
        rows = source.values(record.config.tuning["metric"])
        values = {label: row["value"] for label, row in rows.items()}
    labels = [search.label for search in shown]
    others: dict[str, float] = {
        k: values[k]
        for k in source.labels
        if k not in labels and np.isfinite(values.get(k, np.nan))
    }
    if not others and record.baseline is not None:
        others = {"Popularity": record.baseline}
    if not others:
        return []
    name = max(others, key=lambda label: sign * others[label])
    return [
        Series(name, "level", [None], np.array([others[name]]), look=source.looks.get(name, -1))
    ]


def _share_range(panels: list[Panel]) -> None:
    """Fit the y axis to all intervals but those at 0 that lie far below the rest, as without
    smoothing. A note gives those values instead."""
    every = [series for panel in panels for series in panel.series]
    y = np.concatenate([series.y for series in every])
    margins = [np.zeros(len(s.y)) if s.margin is None else s.margin for s in every]
    margin = np.nan_to_num(np.concatenate(margins))
    usual = np.array([x != 0 or len(series.x) < 3 for series in every for x in series.x])
    low, high = (y - margin)[usual].min(), (y + margin)[usual].max()
    inside = y >= low - (high - low) / 2
    low, high = (y - margin)[inside].min(), (y + margin)[inside].max()
    room = 0.05 * ((high - low) or abs(high) or 1)
    for panel in panels:
        panel.y_range = low - room, high + room
        if outside := sorted({f"{y:.3f}" for s in panel.series for y in s.y[s.y < low]}, key=float):
            panel.note = f"At 0: {' to '.join(dict.fromkeys([outside[0], outside[-1]]))}"


def _caption(name: str, panels: list[Panel]) -> str:
    marks = {series.mark for panel in panels for series in panel.series}
    y_names = " and ".join(dict.fromkeys(f"{panel.y_name} data" for panel in panels))
    text = f"{y_names} against {name}, at the best of any other swept parameters"
    if "dots" in marks:
        text += ". A dot is the best sampled point with that value"
    text += ". Bands and whiskers are 95% intervals over users."
    if "level" in marks:
        text += " The dotted line is a baseline on the same data."
    if any(panel.note for panel in panels):
        text += " Values at 0 that lie far below the rest are given above their panel."
    return text
