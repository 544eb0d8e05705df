"""What a figure shows, as plain data. It can be drawn in another process, or written as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Mark = Literal[
    "bars", "line", "curve", "steps", "dots", "spread", "cloud", "level", "highlight", "cells"
]
"""Each is drawn by the function of that name in `marks`."""
WIDTHS = {"column": 3.33, "page": 7.0}
"""In inches: one column of ACM's two-column page, and both."""


class Label(str):
    """A model's label. Only its display name may hold maths; all other text is set as it is."""

    display: str | None = None


@dataclass
class Series:
    """One entry of a legend. `x` holds numbers or names, and the arrays have its length."""

    name: str
    mark: Mark
    x: Sequence[Any] | NDArray[Any]
    y: NDArray[np.float64]
    margin: NDArray[np.float64] | None = None
    """Half the width of the 95% interval around `y`."""
    look: int = 0
    """Series with the same number have the same colour, marker and dashes."""
    shade: float | None = None
    """For series that have an order, the place in it from 0 to 1. It decides the colour."""
    details: dict[str, Any] = field(default_factory=dict)
    """Further columns for the CSV file."""


@dataclass
class Panel:
    series: list[Series]
    x_name: str
    y_name: str
    condition: str = ""
    title: str = ""
    note: str = ""
    """A line below the title."""
    categories: list[str] = field(default_factory=list)
    """The names along the x axis, in order. If there are none, the axis is numeric."""
    log_x: bool = False
    y_range: tuple[float, float] | None = None
    y_ticks: dict[float, list[str]] = field(default_factory=dict)
    """Names that stand in for the numbers on the y axis."""


@dataclass
class Chart:
    name: str
    caption: str
    panels: list[Panel]
    columns: int = 2
    """The most panels in a row."""
    narrowest: float = 1.6
    """A row holds fewer panels if they would have less than this many inches each."""
    legend: Literal["shared", "each", "none"] = "shared"


class Picture(NamedTuple):
    png: bytes
    pdf: bytes
