"""Drawing one panel, and saying how much room it needs. Lengths are in inches."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from recsys_cli.results.figures import marks
from recsys_cli.results.figures.chart import Panel
from recsys_cli.results.figures.scales import Place, Scale, named_scale, numeric_scale, ticks_in
from recsys_cli.results.figures.text import SIZE, SPACING, markup, tallest, widest

_AXIS_ROOM = 0.5
"""About how much of a panel's width its y axis takes."""
_TICK = 0.08
"""From an axis to its labels, and a little beyond them."""
_THINNEST_BAR = 0.07
_SLANT: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


class PanelDrawing:
    """A panel that has `width` to itself. Bars lie sideways if their names need the room.

    `height` is that of the axes, and `left` and `below` are the room that their labels take.
    """

    def __init__(self, panel: Panel, width: float, figure: Figure) -> None:
        self.panel, self.width, self.axes = panel, width, figure.add_axes((0, 0, 1, 1))
        self.marks = {series.mark for series in panel.series}
        bars = Counter(x for series in panel.series if series.mark == "bars" for x in series.x)
        self.bars_in_slot = max(bars.values(), default=0)
        rows = {
            place: "\n".join(markup(name, np.clip(0.3 * width, 1, 2)) for name in names)
            for place, names in panel.y_ticks.items()
        }
        length = width - _AXIS_ROOM - widest(rows.values())
        slot = length / max(len(panel.categories), 1)
        names = [markup(name, max(slot, 0.55)) for name in panel.categories]
        crowded = widest(names) > slot - 0.04
        self.sideways = bool(bars) and (crowded or self.bars_in_slot * _THINNEST_BAR > slot)
        self.height = min(0.4 + 0.3 * width, 1.9)
        if self.sideways:
            names = [markup(name, np.clip(0.38 * width, 1.2, 2)) for name in panel.categories]
            slot = max(tallest(names) + 0.03, (self.bars_in_slot + 1) * _THINNEST_BAR)
            self.height, length = max(slot * len(names), 0.6), length - widest(names) + 0.3
        elif crowded:
            names = [markup(name, 1.1) for name in panel.categories]
        if rows and panel.y_range:
            self.height = max((tallest(rows.values()) + 0.07) * max(panel.y_range), 1.1)
        self.x_name, self.y_name = (
            (panel.y_name, "") if self.sideways else (panel.x_name, panel.y_name)
        )
        scale = named_scale(panel.categories, names) if names else numeric_scale(panel, length)
        self.handles = self._series(scale.place)
        across, upward = self._set_axes(scale, rows, length, crowded and not self.sideways)
        self.x_axis = None if panel.categories else (scale.limits, across)
        """Equal for panels whose x axes are the same numbers."""
        self.y_axis = (panel.y_range, upward) if panel.y_range or self.sideways else None
        """Equal for panels whose y axes are the same."""
        self.left, self.below = widest(upward) + _TICK, tallest(across) + _TICK
        if crowded and not self.sideways:
            reach = [0.71 * (widest([name]) + tallest([name])) for name in across]
            self.below = max(reach) + _TICK
            self.left = max(self.left, *(r - (n + 0.5) * slot for n, r in enumerate(reach)))

    def hide_x_labels(self) -> None:
        self.axes.tick_params(labelbottom=False)
        self.below = _TICK / 2

    def hide_y_labels(self) -> None:
        self.axes.tick_params(labelleft=False)
        self.left = _TICK

    def _series(self, place: Place) -> dict[str, Artist]:
        axes, handles = self.axes, {}
        count = sum(series.mark != "level" for series in self.panel.series)
        for number, series in enumerate(self.panel.series):
            match series.mark:
                case "level":
                    handles[series.name] = marks.level(axes, series)
                case "cells":
                    size = min(SIZE, 22 * (self.width - 1) / len(self.panel.categories))
                    marks.cells(axes, series, place(series.x), number + 1, size)
                case "bars":
                    thickness = 0.8 / self.bars_in_slot
                    shift = (number + 0.5) * thickness - 0.4 if self.bars_in_slot > 1 else 0
                    x = place(series.x) + shift
                    handles[series.name] = marks.bars(axes, series, x, thickness, self.sideways)
                case "highlight":  # It stands beside a bar's interval, which stays in view.
                    x = place(series.x) + (0.24 if "bars" in self.marks else 0)
                    handles[series.name] = marks.highlight(axes, series, x, self.sideways)
                case "spread":
                    x = place(series.x) + 0.4 * ((number + 0.5) / count - 0.5)
                    handles[series.name] = marks.spread(axes, series, x)
                case "cloud":
                    handles[series.name] = marks.cloud(axes, series, place(series.x), self.width)
                case mark:
                    handles[series.name] = getattr(marks, mark)(axes, series, place(series.x))
        return handles

    def _set_axes(
        self, scale: Scale, rows: dict[float, str], length: float, slanted: bool
    ) -> tuple[list[str], list[str]]:
        """Set limits and ticks, and return the labels along the bottom and along the left."""
        axes = self.axes
        axes.autoscale_view()
        if self.bars_in_slot and not any(np.any(series.y < 0) for series in self.panel.series):
            (axes.set_xlim if self.sideways else axes.set_ylim)(0, None)
        if self.sideways:
            axes.set_ylim(scale.limits[::-1])
            across, upward = ticks_in(*axes.get_xlim(), length), scale.ticks
        else:
            axes.set(xlim=scale.limits, ylim=self.panel.y_range)
            counts = "cloud" in self.marks and not any(np.any(s.y % 1) for s in self.panel.series)
            room = self.height * (1.4 if counts else 2)  # Labels are wider than they are high.
            across, upward = scale.ticks, rows or ticks_in(*axes.get_ylim(), room, counts)
        axes.set_xticks(
            list(across), across.values(), linespacing=SPACING, **(_SLANT if slanted else {})
        )
        axes.set_yticks(list(upward), upward.values(), linespacing=SPACING)
        for axis in (axes.xaxis, axes.yaxis):  # Matplotlib would measure all ticks to place these.
            axis.set_label_coords(0, 0)
        if not self.marks & {"cloud", "cells"}:
            axes.grid(axis="x" if self.sideways else "y")
        return list(across.values()), list(upward.values())
