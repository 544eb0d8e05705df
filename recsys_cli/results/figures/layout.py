"""Arranging panels, titles, legends and the names of axes. Lengths are in inches.

A figure's height follows from what it holds, so its text has to be measured in any case. Placing
the panels from the same measures spares matplotlib's layout engine, which costs as much as drawing.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from recsys_cli.results.figures.chart import Chart, Panel
from recsys_cli.results.figures.panels import PanelDrawing
from recsys_cli.results.figures.text import LARGER, SPACING, markup, tallest, widest

_EDGE = 0.04
_RIGHT = 0.1
"""A last tick's label may reach beyond its axis."""
_GAP = 0.06
_SAMPLE = 0.28
"""The width of a legend's sample, with the space after it."""


class _Legend(NamedTuple):
    handles: list[Artist]
    names: list[str]
    columns: int
    width: float
    height: float


_NO_LEGEND = _Legend([], [], 0, 0, 0)


class _Cell(NamedTuple):
    drawing: PanelDrawing
    title: str
    legend: _Legend
    x_name: str
    y_name: str

    @property
    def left(self) -> float:
        return self.drawing.left + _room(self.y_name)

    @property
    def above(self) -> float:
        return _room(self.title) + self.legend.height + _GAP

    @property
    def below(self) -> float:
        return self.drawing.below + _room(self.x_name)


def compose(chart: Chart, width: float, dpi: int) -> Figure:
    figure = Figure((width, 1), dpi)
    most = max(min(chart.columns, int(width / chart.narrowest)), 1)
    row_count = ceil(len(chart.panels) / most)
    columns = ceil(len(chart.panels) / row_count)
    drawings = [PanelDrawing(panel, width / columns, figure) for panel in chart.panels]
    # A name that all panels have for an axis stands once, beside them all.
    x_name = _common([drawing.x_name for drawing in drawings], width)
    y_name = _common([d.y_name for d in drawings], row_count * drawings[0].height + 0.4)
    cells = [_cell(chart, drawings, n, columns, x_name, y_name) for n in range(len(drawings))]
    rows = [cells[start : start + columns] for start in range(0, len(cells), columns)]
    handles = {name: handle for drawing in drawings for name, handle in drawing.handles.items()}
    legend = _NO_LEGEND
    if chart.legend == "shared" and (len(handles) > 1 or _is_label(*handles)):
        legend = _legend(handles, width - 2 * _EDGE)

    lefts = [max(cell.left for cell in cells[column::columns]) for column in range(columns)]
    start = _EDGE + _room(y_name)
    axes_width = (width - start - sum(lefts)) / columns - _RIGHT
    heights = [
        (max(c.above for c in row), max(c.drawing.height for c in row), max(c.below for c in row))
        for row in rows
    ]
    bottom = _EDGE + _room(x_name)
    top = bottom + sum(map(sum, heights)) + _GAP * (row_count - 1)
    figure.set_figheight(height := top + legend.height + _EDGE)
    _place_legend(figure, legend, width / 2, top)
    middle = (top - heights[0][0] + bottom + heights[-1][2]) / 2
    _write(figure, y_name, _EDGE, middle, upright=True)
    for row, (above, tall, below) in zip(rows, heights):
        top, x = top - above, start
        for cell, left in zip(row, lefts):
            x += left
            box = x / width, (top - tall) / height, axes_width / width, tall / height
            cell.drawing.axes.set_position(box)
            _decorate(figure, cell, x, top - tall, axes_width, tall)
            x += axes_width + _RIGHT
        top -= tall + below + _GAP
    _write(figure, x_name, (start + lefts[0] + x - _RIGHT) / 2, _EDGE)
    return figure


def _is_label(name: str = "") -> bool:
    """A model's curve needs a legend even if it is alone."""
    return hasattr(name, "display")


def _common(names: list[str], length: float) -> str:
    return markup(names[0], length) if len(set(names)) == 1 else ""


def _cell(
    chart: Chart, drawings: list[PanelDrawing], number: int, columns: int, x_name: str, y_name: str
) -> _Cell:
    """A panel does not repeat what the panel to its left, or the whole figure, says."""
    drawing = drawings[number]
    left = drawings[number - 1] if number % columns else None
    if left and left.y_axis is not None and left.y_axis == drawing.y_axis:
        drawing.hide_y_labels()
    y_named = y_name or (left and left.y_name == drawing.y_name)
    return _Cell(
        drawing,
        _title(drawing.panel, drawing.width - 0.15),
        _legend(drawing.handles, drawing.width - 0.15) if chart.legend == "each" else _NO_LEGEND,
        "" if x_name else markup(drawing.x_name, drawing.width - 0.3),
        "" if y_named else markup(drawing.y_name, drawing.height + 0.2),
    )


def _title(panel: Panel, inches: float) -> str:
    parts = [markup(part, inches / LARGER) for part in (panel.condition, panel.title) if part]
    heading = ": ".join(parts)
    if "\n" in heading or (len(parts) > 1 and widest([heading]) * LARGER > inches):
        heading = "\n".join(parts)
    return "\n".join(filter(None, [heading, markup(panel.note, inches)]))


def _decorate(figure: Figure, cell: _Cell, x: float, y: float, width: float, height: float) -> None:
    """Set a panel's texts around its axes, whose lower left corner is at `x` and `y`."""

    def centre(own_width: float) -> float:
        return x + min(width / 2, width + _RIGHT - _EDGE - own_width / 2)

    _place_legend(figure, cell.legend, centre(cell.legend.width), y + height + 0.02)
    title_width = widest([cell.title]) * LARGER
    _write(figure, cell.title, centre(title_width), y + height + cell.legend.height + 0.04)
    _write(figure, cell.x_name, x + width / 2, y - cell.below)
    _write(figure, cell.y_name, x - cell.left, y + height / 2, upright=True)


def _room(text: str) -> float:
    return tallest([text]) * LARGER + 0.02 if text else 0


def _write(figure: Figure, text: str, x: float, y: float, upright: bool = False) -> None:
    """`x` and `y` are the middle of the text's lower edge, or of its left edge if it is upright."""
    if text:
        place: dict[str, Any] = {"ha": "center", "va": "bottom", "linespacing": SPACING}
        if upright:
            place |= {"va": "top", "rotation": 90, "rotation_mode": "anchor"}
        figure.text(x, y, text, transform=figure.dpi_scale_trans, **place)


def _legend(handles: dict[str, Artist], inches: float) -> _Legend:
    if not handles:
        return _NO_LEGEND
    names = [markup(name, min(inches - _SAMPLE, 2)) for name in handles]
    sizes = np.array([(widest([name]) + _SAMPLE, tallest([name]) + 0.01) for name in names])
    for rows in range(1, len(names) + 1):  # The fewest rows that fit.
        # Matplotlib divides the entries among columns in the same way.
        columns = np.array_split(sizes, ceil(len(names) / rows))
        if (width := sum(column[:, 0].max() + 0.12 for column in columns) - 0.12) <= inches:
            break
    height = max(column[:, 1].sum() for column in columns)
    return _Legend(list(handles.values()), names, len(columns), width, height + 0.04)


def _place_legend(figure: Figure, legend: _Legend, x: float, y: float) -> None:
    if legend.names:
        place = {"bbox_to_anchor": (x, y + 0.03), "bbox_transform": figure.dpi_scale_trans}
        # The names are set afterwards, since matplotlib hides one that starts with an underscore.
        blanks = ["-"] * len(legend.names)
        made = figure.legend(
            legend.handles, blanks, loc="lower center", ncols=legend.columns, **place
        )
        for text, name in zip(made.get_texts(), legend.names):
            text.set(text=name, linespacing=SPACING)
