"""Where values lie along an axis, and which of them get ticks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from recsys_cli.results.figures.chart import Panel
from recsys_cli.results.figures.text import markup

Place = Callable[[Any], NDArray[np.float64]]
_TICK_SPACE = 0.45
"""The inches that a tick and its label need."""


class Scale(NamedTuple):
    place: Place
    """From a series' values to their coordinates."""
    ticks: dict[float, str]
    limits: tuple[float, float]


def _looking_up(places: dict[Any, float]) -> Place:
    return lambda values: np.array([places[value] for value in values], float)


def named_scale(categories: list[str], labels: list[str]) -> Scale:
    place = _looking_up({name: number for number, name in enumerate(categories)})
    return Scale(place, dict(enumerate(labels)), (-0.5, len(labels) - 0.5))


def numeric_scale(panel: Panel, inches: float) -> Scale:
    """Words among the numbers, such as `all`, stand beyond the largest. On a logarithmic axis,
    0 stands before the smallest."""
    columns = [series.x for series in panel.series if series.mark != "level"]
    if all(isinstance(column, np.ndarray) for column in columns):
        every = np.concatenate(columns)
        known = every[~np.isnan(every)]
        low, high = _padded(known.min(), known.max()) if len(known) else (0, 1)
        return Scale(np.asarray, ticks_in(low, high, inches, every.dtype.kind == "i"), (low, high))
    values = dict.fromkeys(value for column in columns for value in column)
    numbers = [value for value in values if not isinstance(value, str)]
    places: dict[Any, float] = {number: number for number in numbers}
    if panel.log_x:
        places = {number: np.log10(number) for number in numbers if number > 0}
    low, high = min(places.values()), max(places.values())
    if panel.log_x:
        ticks = _logarithmic_ticks(low, high, inches)
    else:
        ticks = ticks_in(low, high, inches, all(isinstance(number, int) for number in numbers))
    gap = ((high - low) or 1) * np.clip(0.3 / inches, 0.1, 0.35)
    words = [value for value in values if isinstance(value, str)]
    apart: dict[Any, float] = {word: high + gap * n for n, word in enumerate(words, 1)}
    apart |= {0: low - gap} if len(places) < len(numbers) else {}
    ticks |= {place: markup(str(value)) for value, place in apart.items()}
    places |= apart
    return Scale(_looking_up(places), ticks, _padded(min(places.values()), max(places.values())))


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.05 * (high - low) or 0.5
    return low - margin, high + margin


def ticks_in(low: float, high: float, inches: float, whole: bool = False) -> dict[float, str]:
    """Round numbers in a range, with their labels."""
    count = int(np.clip(inches / _TICK_SPACE + 1, 3, 8))
    fewest = 1 if whole and high - low < 2 else 2
    locator = MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=fewest)
    slack = 1e-9 * (high - low)
    ticks = [tick for tick in locator.tick_values(low, high) if low - slack <= tick <= high + slack]
    step = ticks[1] - ticks[0] if len(ticks) > 1 else 1
    if 1e-5 <= step < 1:  # All labels get the same number of decimals.
        digits = int(np.ceil(-np.log10(step) - 1e-6))
        labels = [f"{tick:.{digits}f}".replace("-", "−") for tick in ticks]
    else:
        labels = [_short(tick) for tick in ticks]
    return {tick: label if abs(tick) > slack else "0" for tick, label in zip(ticks, labels)}


def _logarithmic_ticks(low: float, high: float, inches: float) -> dict[float, str]:
    """Powers of ten, and also their threefold where there is room."""
    room, powers = max(int(inches / _TICK_SPACE), 1) + 1, np.arange(np.floor(low), high + 1)
    places = np.sort([*powers, *(powers + np.log10(3))]) if 2 * (high - low) <= room else powers
    places = places[(low - 1e-9 <= places) & (places <= high + 1e-9)]
    return {place: _short(10**place) for place in places[:: -(-len(places) // (room + 1))]}


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= round(abs(value), 6) < 1000 * size:
            return f"{value / size:g}{suffix}".replace("-", "−")
    return f"{value:g}".replace("e-0", "e-").replace("-", "−")
