"""A look that survives print and colour blindness: colour never carries meaning alone."""

import textwrap
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, without its yellow.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "os^Dv<>Ph*"
DASHES = ["-", "--", "-.", ":"]
WIDTH = 7.0
STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "hatch.linewidth": 0.6,
    "pdf.fonttype": 42,
}


class Plot(NamedTuple):
    name: str
    caption: str
    figure: Figure


def panels(
    count: int = 1, height: float = 3.2, columns: int = 4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows, each row `height` inches high."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((WIDTH, height * rows + 0.3), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    for above in axes[max(count - columns, 0) : count]:
        above.xaxis.set_tick_params(labelbottom=True)
    return figure, axes[:count]


def line(n: int) -> dict[str, Any]:
    return {
        "color": COLORS[n % len(COLORS)],
        "marker": MARKERS[n % len(MARKERS)],
        "linestyle": DASHES[n % len(DASHES)],
        "markersize": 3.5,
        "linewidth": 1.2,
    }


def wrapped(label: str, width: int = 24) -> str:
    return textwrap.fill(label, width)


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    """Given outright, since matplotlib would hide a label that starts with an underscore."""
    made = figure.legend(
        handles.values(),
        ["x"] * len(handles),
        loc="outside right upper",
        ncols=1 + len(handles) // 20,
        handlelength=2.8,
    )
    for text, label in zip(made.get_texts(), handles):
        text.set_text(wrapped(label))
