"""Ranges of parameter values."""

import math
from decimal import Decimal
from typing import Self

from pydantic import Field, model_validator

from recsys_cli.support.settings import Settings

MAX_POINTS = 10_000
EDGE_SHARE = 0.02
"""A value this near to an end of a continuous range lies on its edge."""


class Range(Settings):
    """From one value to another, both included. Without `step` or `points` it is continuous."""

    start: float = Field(alias="from")
    to: float
    step: float | None = Field(None, gt=0)
    points: int | None = Field(None, ge=2, le=MAX_POINTS)
    """This many values, evenly spaced."""
    log: bool = False
    """Space the values evenly in their logarithm."""

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.to < self.start:
            raise ValueError("has a range that ends before it starts. Swap `from` and `to`")
        if self.step and (self.points or self.log):
            raise ValueError("has `step` beside `points` or `log`. Remove `step`")
        if self.log and self.start <= 0:
            raise ValueError("has a `log` range that starts at 0 or below. Raise `from`")
        if self.step and (self.to - self.start) / self.step >= MAX_POINTS:
            raise ValueError(f"has a range past the limit of {MAX_POINTS:,} points. Raise `step`")
        return self

    def __str__(self) -> str:
        return f"{self.start:g} to {self.to:g}{', on a log scale' if self.log else ''}"

    @property
    def continuous(self) -> bool:
        return not (self.step or self.points)

    def values(self, whole: bool) -> list[int | float]:
        """The listed values. `whole` rounds those that `points` spaces out."""
        if self.points:
            values = [self._at(n / (self.points - 1)) for n in range(self.points)]
            values = [round(value) for value in values] if whole else values
        else:  # In decimal arithmetic, three steps of 0.1 make 0.3.
            start, stop, step = (Decimal(str(v)) for v in (self.start, self.to, self.step))
            values = [float(start + n * step) for n in range(int((stop - start) / step) + 1)]
        return [tidy(value) for value in values]

    def _at(self, share: float) -> float:
        if self.log:
            return float(f"{self.start * (self.to / self.start) ** share:.10g}")
        return float(f"{self.start + share * (self.to - self.start):.10g}")

    def inner(self) -> tuple[float, float]:
        """The values between which a winner is not on the edge."""
        return self._at(EDGE_SHARE), self._at(1 - EDGE_SHARE)


def tidy(value: float) -> int | float:
    return int(value) if value == math.floor(value) else value
