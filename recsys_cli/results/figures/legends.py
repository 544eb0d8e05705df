"""Legends in as few rows as their width allows. Lengths are in inches."""

from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from recsys_cli.results.figures.text import SPACING, markup, tallest, widest

_SAMPLE = 0.28
"""The width of an entry's sample, with the space after it."""
_BETWEEN = 0.12


class Legend:
    """It is measured before it is placed. Without entries it takes no room."""

    def __init__(self, handles: dict[str, Artist], room: float) -> None:
        self._handles = list(handles.values())
        self._names = [markup(name, min(room - _SAMPLE, 2)) for name in handles]
        self._columns, self.width, self.height = 0, 0.0, 0.0
        sizes = np.array([(widest([n]) + _SAMPLE, tallest([n]) + 0.01) for n in self._names])
        for rows in range(1, len(sizes) + 1):
            self._columns = ceil(len(sizes) / rows)
            columns = np.array_split(sizes, self._columns)  # Matplotlib divides them so too.
            self.width = sum(column[:, 0].max() + _BETWEEN for column in columns) - _BETWEEN
            self.height = max(column[:, 1].sum() for column in columns) + 0.04
            if self.width <= room:
                break

    def place(self, figure: Figure, x: float, y: float) -> None:
        """`x` and `y` are the middle of its lower edge."""
        if not self._names:
            return
        # The names are set afterwards, since matplotlib hides one that starts with an underscore.
        made = figure.legend(
            self._handles,
            ["-"] * len(self._names),
            ncols=self._columns,
            loc="lower center",
            bbox_to_anchor=(x, y + 0.03),
            bbox_transform=figure.dpi_scale_trans,
        )
        for text, name in zip(made.get_texts(), self._names):
            text.set(text=name, linespacing=SPACING)
