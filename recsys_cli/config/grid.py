"""Lists and ranges of parameter values, expanded into points."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Any, Self

from pydantic import Field, model_validator

from recsys_cli.config.document import Document, KeyPath
from recsys_cli.config.mistakes import mistake, validated
from recsys_cli.models.base import Model
from recsys_cli.support.errors import suggest
from recsys_cli.support.settings import Settings

MAX_POINTS = 10_000


class Range(Settings):
    """From one value to another, both included."""

    start: float = Field(alias="from")
    to: float
    step: float = Field(1, gt=0)

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.to < self.start:
            raise ValueError("has a range that ends before it starts. Swap `from` and `to`")
        if (self.to - self.start) / self.step >= MAX_POINTS:
            raise ValueError(f"has a range past the limit of {MAX_POINTS:,} points. Raise `step`")
        return self

    def values(self) -> list[int | float]:
        """In decimal arithmetic, so that three steps of 0.1 make 0.3."""
        start, stop, step = (Decimal(str(value)) for value in (self.start, self.to, self.step))
        values = (start + n * step for n in range(int((stop - start) / step) + 1))
        return [int(value) if value == int(value) else float(value) for value in values]


@dataclass(frozen=True)
class Point:
    model: Model
    values: dict[str, Any]
    """The swept parameters that have an effect here."""


def describe(values: dict[str, Any]) -> str:
    """`k=20, mu=100`"""
    texts = {k: f"{v:.12g}" if isinstance(v, float) else str(v) for k, v in values.items()}
    return ", ".join(f"{key}={text}" for key, text in texts.items())


def expand(
    kind: type[Model],
    fixed: dict[str, Any],
    grid: object,
    document: Document,
    path: KeyPath,
    room: int,
) -> list[Point]:
    """The distinct settings of a grid, the last parameter varying fastest."""
    if not isinstance(grid, dict):
        raise mistake(document, path, "should map parameters to values, as in `k: [10, 20]`")
    axes = {}
    for key, given in grid.items():
        if key not in (keys := kind.keys()):
            hint = suggest(key, keys) if keys else "It has none."
            raise mistake(document, (*path, key), f"is not a parameter of {kind.name}. {hint}")
        axes[key] = _axis(given, document, (*path, key))
    if (size := math.prod(map(len, axes.values()))) > room:
        message = f"has {size:,} points, which takes the config past the limit of {MAX_POINTS:,}"
        raise mistake(document, path, f"{message}. Use fewer values")
    points: dict[str, Point] = {}
    unused: dict[str, str] = {}
    for combination in product(*axes.values()):
        settings = fixed | dict(zip(axes, combination))
        model = validated(kind, settings, document, path, allow_unused=True)
        if idle := model.unused():
            unused |= idle
            model = validated(
                kind, {k: v for k, v in settings.items() if k not in idle}, document, path
            )
        values = {k: v for k, v in model.resolved().items() if k in axes and k not in idle}
        points.setdefault(
            repr(model.resolved()), Point(model, {k: values[k] for k in axes if k in values})
        )
    for key in axes:
        if not any(key in point.values for point in points.values()):
            raise mistake(document, (*path, key), f"has no effect with {unused[key]}. Remove it")
    return list(points.values()) if axes else []


def _axis(given: object, document: Document, path: KeyPath) -> list[Any]:
    values: list[Any] = []
    for n, item in enumerate(given if isinstance(given, list) else [given]):
        where = (*path, n) if isinstance(given, list) else path
        values += (
            validated(Range, item, document, where).values() if isinstance(item, dict) else [item]
        )
        if len(values) > MAX_POINTS:
            raise mistake(document, path, f"passes the limit of {MAX_POINTS:,} points. Use fewer")
    if not values:
        raise mistake(document, path, "has no values. Give some, or remove it")
    return values


def edges(winner: Point, points: list[Point]) -> list[str]:
    """The parameters whose winning value is the least or the greatest that was tried."""
    found = []
    for key, value in winner.values.items():
        given = [point.values[key] for point in points if key in point.values]
        tried = {
            math.inf if v == "all" else v for v in given if v == "all" or type(v) in (int, float)
        }
        if len(tried) > 1 and value in (min(tried), max(tried)):
            found.append(key)
    return found
