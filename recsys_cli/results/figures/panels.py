"""Drawing one panel: its series, scales and ticks."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullLocator

from recsys_cli.results.figures import marks
from recsys_cli.results.figures.chart import Panel
from recsys_cli.results.figures.text import LINE, markup, tallest, widest

_AXIS_ROOM = 0.5
"""The inches of a panel's width that its y axis takes."""
_THINNEST_BAR = 0.07


class PanelDrawing:
    """A panel that is `width` inches wide. Bars lie sideways if their names need the room."""

    def __init__(self, panel: Panel, width: float) -> None:
        self.panel, self.width = panel, width
        self.marks = {series.mark for series in panel.series}
        self.slot = (width - _AXIS_ROOM) / max(len(panel.categories), 1)
        bars = Counter(x for series in panel.series if series.mark == "bars" for x in series.x)
        self.bars_in_slot = max(bars.values(), default=0)
        self.names = [markup(name, max(self.slot, 0.8)) for name in panel.categories]
        self.crowded = widest(self.names) > self.slot - 0.04
        too_thin = self.bars_in_slot * _THINNEST_BAR > self.slot
        self.sideways = "bars" in self.marks and (self.crowded or too_thin)
        if self.sideways:
            self.names = [markup(name, 0.38 * width) for name in panel.categories]
        self.y_names = [
            ", ".join(markup(name, 0.3 * width) for name in names)
            for names in panel.y_ticks.values()
        ]

    @property
    def height(self) -> float:
        """In inches, with the axis below but without a title or legend."""
        if self.sideways:
            slot = max(tallest(self.names) + 0.03, (self.bars_in_slot + 1) * _THINNEST_BAR)
            return slot * len(self.names) + 0.5
        below = 0.75 * widest(self.names) if self.crowded else tallest(self.names)
        if self.y_names:
            return (tallest(self.y_names) + 0.07) * max(self.panel.y_range or [1]) + below + 0.5
        return min(0.75 + 0.33 * self.width, 2.3) + max(below - LINE, 0)

    def draw(self, axes: Axes) -> dict[str, Artist]:
        """Return what a legend shows for each series."""
        panel = self.panel
        along, across = (axes.yaxis, axes.xaxis) if self.sideways else (axes.xaxis, axes.yaxis)
        _number_axis(across, self.width * 0.6 if self.sideways else self.height * 1.3)
        place = self._named_axis(axes, along) if panel.categories else self._numeric_axis(axes)
        handles = self._series(axes, place)
        if panel.y_ticks:
            axes.set_yticks(list(panel.y_ticks), self.y_names)
        if panel.y_range:
            axes.set_ylim(panel.y_range)
        if not self.marks & {"cloud", "cells"}:
            across.grid(True)
        return handles

    def _series(self, axes: Axes, place: Callable[[Any], marks.Floats]) -> dict[str, Artist]:
        handles, count = {}, len(self.panel.series)
        for number, series in enumerate(self.panel.series):
            match series.mark:
                case "level":
                    marks.level(axes, series)
                case "cells":
                    marks.cells(axes, series, place(series.x), number + 1)
                case "bars":
                    width = 0.8 / self.bars_in_slot
                    shift = (number + 0.5) * width - 0.4 if self.bars_in_slot > 1 else 0
                    x = place(series.x) + shift
                    handles[series.name] = marks.bars(axes, series, x, width, self.sideways)
                case "highlight":  # It stands beside a bar's interval, which stays in view.
                    x = place(series.x) + (0.24 if "bars" in self.marks else 0)
                    handles[series.name] = marks.highlight(axes, series, x, self.sideways)
                case "spread":
                    x = place(series.x) + 0.4 * ((number + 0.5) / count - 0.5)
                    handles[series.name] = marks.spread(axes, series, x)
                case mark:
                    handles[series.name] = getattr(marks, mark)(axes, series, place(series.x))
        axes.autoscale_view()
        return handles

    def _named_axis(self, axes: Axes, axis: Axis) -> Callable[[Any], marks.Floats]:
        places = {name: number for number, name in enumerate(self.panel.categories)}
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        options: Any = slant if self.crowded and not self.sideways else {}
        axis.set_ticks(range(len(places)), self.names, **options)
        if self.sideways:
            axes.set_ylim(len(places) - 0.5, -0.5)
        else:
            axes.set_xlim(-0.5, len(places) - 0.5)
        return lambda names: np.array([places[name] for name in names], float)

    def _numeric_axis(self, axes: Axes) -> Callable[[Any], marks.Floats]:
        """Words among the numbers, such as `all`, stand beyond the largest, and on a logarithmic
        axis 0 stands before the smallest."""
        if not self.panel.log_x and all(isinstance(s.x, np.ndarray) for s in self.panel.series):
            whole = all(np.asarray(series.x).dtype.kind == "i" for series in self.panel.series)
            _number_axis(axes.xaxis, self.width - _AXIS_ROOM, whole)
            return lambda numbers: numbers.astype(float)
        values = dict.fromkeys(x for s in self.panel.series if s.mark != "level" for x in s.x)
        words = [value for value in values if isinstance(value, str)]
        numbers = [value for value in values if not isinstance(value, str)]
        count = _tick_count(self.width - _AXIS_ROOM)
        if self.panel.log_x:
            places = {number: np.log10(number) for number in numbers if number > 0}
            low, high = min(places.values()), max(places.values())
            powers = np.arange(np.ceil(low), np.floor(high) + 1)
            every = -(-len(powers) // (count + 1))
            ticks = {power: _short(10**power) for power in powers[::every]}
        else:
            places = {number: number for number in numbers}
            low, high = min(numbers), max(numbers)
            whole = all(isinstance(number, int) for number in numbers)
            found = _locator(count, whole).tick_values(low, high).round(12)
            ticks = {tick: _short(tick) for tick in found if low <= tick <= high}
        gap = ((high - low) or 1) * 0.3 / max(self.width - _AXIS_ROOM, 1)
        apart: dict[Any, float] = {word: high + gap * n for n, word in enumerate(words, 1)}
        apart |= {number: low - gap for number in numbers if number not in places}
        ticks |= {place: markup(str(value).removesuffix(".0")) for value, place in apart.items()}
        axes.set_xticks(list(ticks), list(ticks.values()))
        places |= apart
        return lambda values: np.array([places.get(value, np.nan) for value in values], float)


def _tick_count(inches: float) -> int:
    return int(np.clip(inches / 0.45, 2, 8))


def _locator(count: int, whole: bool) -> MaxNLocator:
    return MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole)


def _number_axis(axis: Axis, inches: float, whole: bool = False) -> None:
    axis.set_major_locator(_locator(_tick_count(inches), whole))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: _short(value))


def _short(value: float) -> str:
    value = round(value, 12) + 0.0
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return _short(value / size) + suffix
    return f"{value:g}".replace("e-0", "e-").replace("-", "−")
