"""Setting a chart's panels and legend on a page, as PNG and PDF."""

import io
import warnings
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from recsys_cli.results.figures.chart import Chart, Panel, Picture
from recsys_cli.results.figures.panels import PanelDrawing
from recsys_cli.results.figures.text import LINE, SIZE, markup, tallest, widest

STYLE: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": SIZE + 1,
    "axes.titlesize": SIZE + 1,
    "axes.titley": 1,
    "axes.titlepad": 4,
    "xtick.labelsize": SIZE,
    "ytick.labelsize": SIZE,
    "legend.fontsize": SIZE,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.3,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}


def draw(chart: Chart, width: float, dpi: int) -> Picture:
    """The same chart and width in inches always give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout")
        figure = compose(chart, width, dpi)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
        figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return Picture(png.getvalue(), pdf.getvalue())


def compose(chart: Chart, width: float, dpi: int) -> Figure:
    count = len(chart.panels)
    columns = max(min(chart.columns, count, int(width / chart.narrowest)), 1)
    rows, panel_width = -(-count // columns), width / columns
    figure = Figure((width, 1), dpi)
    FigureCanvasAgg(figure)
    grid = figure.add_gridspec(rows, columns)
    handles: dict[str, Artist] = {}
    height = 0.0
    for number, panel in enumerate(chart.panels):
        axes, drawing = figure.add_subplot(grid[number]), PanelDrawing(panel, panel_width)
        own = drawing.draw(axes)
        handles = handles | own
        left = chart.panels[number - 1] if number % columns else None
        below = chart.panels[number + columns] if number + columns < count else None
        _name_axes(axes, drawing, left, below)
        title = _title(panel, panel_width - 0.3)
        above = tallest([title]) if title else 0
        if chart.legend == "each":
            place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "title": title or None}
            above += _legend(axes, own, panel_width - 0.6 - drawing.sideways * 0.5, **place)
        elif title:
            axes.set_title(title)
        height = max(height, drawing.height + above)
    height *= rows
    if chart.legend == "shared" and len(handles) > 1:
        height += _legend(figure, handles, width - 0.1, loc="outside upper center")
    figure.set_figheight(height)
    # As the figure's own engine, this would run again for each file, and draw it twice.
    ConstrainedLayoutEngine().execute(figure)
    return figure


def _title(panel: Panel, inches: float) -> str:
    parts = [markup(part, inches) for part in (panel.condition, panel.title) if part]
    heading = ": ".join(parts)
    if len(parts) > 1 and ("\n" in heading or widest([heading]) > 0.85 * inches):
        heading = "\n".join(parts)
    return "\n".join(filter(None, [heading, markup(panel.note, inches + 0.3)]))


def _name_axes(axes: Axes, drawing: PanelDrawing, left: Panel | None, below: Panel | None) -> None:
    """A panel does not repeat what the panel to its left, or below it, says."""
    panel = drawing.panel
    if drawing.sideways:
        axes.set_xlabel(markup(panel.y_name, drawing.width))
        return
    if not below or below.x_name != panel.x_name:
        axes.set_xlabel(markup(panel.x_name, drawing.width))
    if not left or left.y_name != panel.y_name:
        axes.set_ylabel(markup(panel.y_name, drawing.height - 0.2))
    if left and panel.y_range and (left.y_range, left.y_ticks) == (panel.y_range, panel.y_ticks):
        axes.tick_params(labelleft=False)


def _legend(owner: Figure | Axes, handles: dict[str, Artist], inches: float, **place: Any) -> float:
    """Draw a legend that is at most so wide, and return its height in inches."""
    names = [markup(name, min(inches - 0.35, 2)) for name in handles]
    most = max(int((inches + 0.13) / (widest(names) + 0.42)), 1)
    rows = -(-len(names) // most)
    # The names are set afterwards, since matplotlib hides one that starts with an underscore.
    made = owner.legend(handles.values(), ["-"] * len(names), ncols=-(-len(names) // rows), **place)
    for text, name in zip(made.get_texts(), names):
        text.set_text(name)
    return rows * tallest(names) + LINE / 2
