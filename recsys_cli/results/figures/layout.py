"""Arranging panels, titles, legends and the names of axes. Lengths are in inches.

A figure's height follows from what it holds, so its text has to be measured in any case. Placing
the panels from the same measures spares matplotlib's layout engine, which costs as much as drawing.
"""

from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from recsys_cli.results.figures.chart import Chart, Label
from recsys_cli.results.figures.legends import Legend
from recsys_cli.results.figures.panels import PanelDrawing
from recsys_cli.results.figures.text import LARGER, SPACING, markup, tallest, widest

_EDGE = 0.04
_RIGHT = 0.1
"""A last tick's label may reach beyond its axis."""
_GAP = 0.06


class _Cell(NamedTuple):
    drawing: PanelDrawing
    title: str
    legend: Legend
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


class _Row(NamedTuple):
    cells: list[_Cell]
    heading: str
    """The condition, if several panels fill the row and all show it."""
    above: float
    height: float
    below: float


def compose(chart: Chart, width: float, dpi: int) -> Figure:
    figure = Figure((width, 1), dpi)
    most = max(min(chart.columns, int(width / chart.narrowest)), 1)
    row_count = ceil(len(chart.panels) / most)
    columns = ceil(len(chart.panels) / row_count)
    drawings = [PanelDrawing(panel, width / columns, figure) for panel in chart.panels]
    # A name that all panels have for an axis stands once, beside them all.
    x_name = _common([drawing.x_name for drawing in drawings], width)
    y_name = _common([d.y_name for d in drawings], row_count * drawings[0].height + 0.4)
    _share_labels(drawings, columns, x_name)
    # A title or legend may reach over its panel's labels, but not into the next panel.
    labels = [max(d.left for d in drawings[column::columns]) for column in range(columns)]
    room = (width - _room(y_name) - sum(labels)) / columns + min(labels) - 0.12
    rows = [
        _row(chart, drawings[start : start + columns], room, x_name, y_name)
        for start in range(0, len(drawings), columns)
    ]
    legend = _shared_legend(chart, drawings, width - 2 * _EDGE)
    cells = [cell for row in rows for cell in row.cells]
    lefts = [max(cell.left for cell in cells[column::columns]) for column in range(columns)]
    start, bottom = _EDGE + _room(y_name), _EDGE + _room(x_name)
    axes_width = (width - start - sum(lefts)) / columns - _RIGHT
    top = bottom + sum(row.above + row.height + row.below + _GAP for row in rows) - _GAP
    figure.set_figheight(height := top + legend.height + _EDGE)

    legend.place(figure, width / 2, top)
    _write(figure, y_name, _EDGE, (top - rows[0].above + bottom + rows[-1].below) / 2, upright=True)
    for row in rows:
        x, y = start, top - row.above - row.height
        for cell, left in zip(row.cells, lefts):
            x += left
            box = x / width, y / height, axes_width / width, row.height / height
            cell.drawing.axes.set_position(box)
            _decorate(figure, cell, x, y, axes_width, row.height)
            x += axes_width + _RIGHT
        middle = (start + lefts[0] + x - _RIGHT) / 2
        _write(figure, row.heading, middle, top - _room(row.heading))
        top = y - row.below - _GAP
    _write(figure, x_name, middle, _EDGE)
    return figure


def _common(names: list[str], length: float) -> str:
    return markup(names[0], length) if len(set(names)) == 1 else ""


def _share_labels(drawings: list[PanelDrawing], columns: int, x_name: str) -> None:
    """Of neighbours with the same axis, only the left or the lower one labels its ticks."""
    for number, (left, right) in enumerate(pairwise(drawings), 1):
        if number % columns and left.y_axis is not None and left.y_axis == right.y_axis:
            right.hide_y_labels()
    for upper, lower in zip(drawings, drawings[columns:]):
        if x_name and upper.x_axis is not None and upper.x_axis == lower.x_axis:
            upper.hide_x_labels()


def _shared_legend(chart: Chart, drawings: list[PanelDrawing], room: float) -> Legend:
    """Baselines come last. A single series needs a legend only if it is a model's."""
    handles = {name: handle for drawing in drawings for name, handle in drawing.handles.items()}
    levels = [s.name for panel in chart.panels for s in panel.series if s.mark == "level"]
    needed = len(handles) > 1 or any(isinstance(name, Label) for name in handles)
    names = sorted(handles, key=levels.__contains__) if chart.legend == "shared" and needed else []
    return Legend({name: handles[name] for name in names}, room)


def _row(chart: Chart, drawings: list[PanelDrawing], room: float, x_name: str, y_name: str) -> _Row:
    """A panel does not repeat what the panel to its left, its row or the whole figure says."""
    cells, heading = [], ""
    if len(drawings) > 1:
        heading = _common([d.panel.condition for d in drawings], 0.7 * room * len(drawings))
    for left, drawing in zip([None, *drawings], drawings):
        panel, y_named = drawing.panel, y_name or (left and left.y_name == drawing.y_name)
        cell = _Cell(
            drawing,
            _title("" if heading else panel.condition, panel.title, panel.note, room),
            Legend(drawing.handles if chart.legend == "each" else {}, room),
            "" if x_name else markup(drawing.x_name, room - 0.15),
            "" if y_named else markup(drawing.y_name, drawing.height + 0.2),
        )
        cells.append(cell)
    above = max(cell.above for cell in cells) + _room(heading)
    height = max(drawing.height for drawing in drawings)
    return _Row(cells, heading, above, height, max(cell.below for cell in cells))


def _title(condition: str, title: str, note: str, room: float) -> str:
    parts = [markup(part, room / LARGER) for part in (condition, title) if part]
    heading = ": ".join(parts)
    if "\n" in heading or widest([heading]) * LARGER > room:
        heading = "\n".join(parts)
    return "\n".join(filter(None, [heading, markup(note, room)]))


def _decorate(figure: Figure, cell: _Cell, x: float, y: float, width: float, height: float) -> None:
    """Set a panel's texts around its axes, whose lower left corner is at `x` and `y`."""

    def centre(own_width: float) -> float:
        return x + min(width / 2, width + _RIGHT - _EDGE - own_width / 2)

    cell.legend.place(figure, centre(cell.legend.width), y + height + 0.02)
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
