"""A model's grid: the values that each parameter may take, and the points that they make."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Annotated, Any, get_args, get_origin

from recsys_cli.config.document import Document, KeyPath, from_mapping
from recsys_cli.config.mistakes import mistake, validated
from recsys_cli.config.ranges import MAX_POINTS, Range, tidy
from recsys_cli.models.base import Model
from recsys_cli.support.errors import InputError, suggest

Axis = list[Any] | Range
"""Listed values, or a continuous range."""


@dataclass(frozen=True)
class Point:
    model: Model
    values: dict[str, Any]
    """The swept parameters that have an effect here."""
    key: str
    """Equal for points that are the same model."""


def describe(values: dict[str, Any]) -> str:
    """Parameters as text, such as `k=20, mu=100`."""
    texts = {k: f"{v:.12g}" if isinstance(v, float) else str(v) for k, v in values.items()}
    return ", ".join(f"{key}={text}" for key, text in texts.items())


@dataclass(frozen=True)
class Grid:
    kind: type[Model]
    fixed: dict[str, Any]
    axes: dict[str, Axis]
    written: dict[str, Any]
    """As a config writes it, with `auto` spelled out."""
    document: Document
    path: KeyPath

    @property
    def continuous(self) -> bool:
        return any(isinstance(axis, Range) for axis in self.axes.values())

    @property
    def free(self) -> dict[str, list[Any]]:
        """The listed parameters whose values all come from one pass."""
        listed = {key: axis for key, axis in self.axes.items() if isinstance(axis, list)}
        return {key: axis for key, axis in listed.items() if key in self.kind.free_parameters}

    def size(self, leaving_out: Any = ()) -> float:
        axes = [axis for key, axis in self.axes.items() if key not in leaving_out]
        return math.prod(math.inf if isinstance(axis, Range) else len(axis) for axis in axes)

    @cached_property
    def points(self) -> list[Point]:
        """The distinct points of a grid that is not continuous, the last parameter fastest."""
        points = map(self.point, combinations(self.axes))
        return list({point.key: point for point in points}.values())

    def point(self, values: dict[str, Any]) -> Point:
        """A parameter is ignored where it has no effect."""
        settings = self.fixed | values
        model = validated(self.kind, settings, self.document, self.path, allow_unused=True)
        if idle := model.unused().keys() & settings.keys():
            settings = {key: value for key, value in settings.items() if key not in idle}
            model = validated(self.kind, settings, self.document, self.path)
        resolved = model.resolved()
        return Point(model, {k: resolved[k] for k in self.axes if k in resolved}, repr(resolved))

    def corners(self) -> list[Point]:
        """Points that show every value, and every mixture of the choices that are no numbers."""
        values = {key: _ends(axis) for key, axis in self.axes.items()}
        first = {key: axis[0] for key, axis in values.items()}
        choices = {key: axis for key, axis in values.items() if not is_numeric(axis)}
        changes = [{key: value} for key, axis in values.items() for value in axis]
        changes += islice(combinations(choices), MAX_POINTS)
        return [self.point(first | change) for change in changes]

    def edges(self, winner: Point) -> list[str]:
        """The parameters whose winning value is at an end of its axis that could be moved."""
        found = []
        for key, value in winner.values.items():
            axis = self.axes[key]
            if not is_numeric(_ends(axis)) or value == "all":
                continue
            numbers = sorted({math.inf if end == "all" else end for end in _ends(axis)})
            low, high = axis.inner() if isinstance(axis, Range) else (numbers[0], numbers[-1])
            at_low = value <= low and self._allows_beyond(winner, key, numbers[0], -1)
            at_high = value >= high and self._allows_beyond(winner, key, numbers[-1], 1)
            if len(numbers) > 1 and (at_low or at_high):
                found.append(key)
        return found

    def _allows_beyond(self, winner: Point, key: str, end: float, side: int) -> bool:
        whole = is_whole(self.kind, key)
        beyond = end + side if whole else math.nextafter(end, side * math.inf)
        try:
            self.point(winner.values | {key: beyond})
        except InputError:
            return False
        return True


def combinations(axes: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values)) for values in product(*axes.values()))


def _ends(axis: Axis) -> list[Any]:
    return [tidy(axis.start), tidy(axis.to)] if isinstance(axis, Range) else axis


def is_numeric(values: list[Any]) -> bool:
    return all(value == "all" or type(value) in (int, float) for value in values)


def is_whole(kind: type[Model], key: str) -> bool:
    """Whether the parameter takes whole numbers only."""

    def types(annotation: Any) -> set[Any]:
        parts = get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]
        return set().union(*map(types, parts)) if parts else {annotation}

    field = next(f for name, f in kind.model_fields.items() if key == (f.alias or name))
    return int in (found := types(field.annotation)) and float not in found


def read_grid(
    kind: type[Model],
    fixed: dict[str, Any],
    written: object,
    document: Document,
    path: KeyPath,
    sampled: bool,
) -> Grid | None:
    """The checked grid, or None if it sweeps nothing. `sampled` says that trials will search it."""
    if auto := written == "auto":
        if not kind.search_space:
            problem = f"cannot be `auto`: {kind.name} declares no `search_space`. List the values"
            raise mistake(document, path, problem)
        written = {k: v for k, v in from_mapping(kind.search_space).items() if k not in fixed}
    if not isinstance(written, dict):
        problem = "should be `auto`, or map parameters to values, as in `k: [10, 20]`"
        raise mistake(document, path, problem)
    axes = {}
    for key, given in written.items():
        if key not in (keys := kind.keys()):
            hint = suggest(key, keys) if keys else "It has none."
            raise mistake(document, (*path, key), f"is not a parameter of {kind.name}. {hint}")
        axes[key] = _axis(given, is_whole(kind, key), sampled or auto, document, (*path, key))
    corners = Grid(kind, fixed, axes, written, document, path).corners()
    for key in list(axes):
        if not any(key in point.values for point in corners):
            if not auto:
                cause = corners[0].model.unused()[key]
                raise mistake(document, (*path, key), f"has no effect with {cause}. Remove it")
            del axes[key], written[key]
    return Grid(kind, fixed, axes, written, document, path) if axes else None


def _axis(given: object, whole: bool, sampled: bool, document: Document, path: KeyPath) -> Axis:
    values: list[Any] = []
    for n, item in enumerate(given if isinstance(given, list) else [given]):
        where = (*path, n) if isinstance(given, list) else path
        if not isinstance(item, dict):
            values.append(item)
            continue
        span = validated(Range, item, document, where)
        alone = not isinstance(given, list) or len(given) == 1
        if span.continuous and whole and not span.log and not (sampled and alone):
            span = validated(Range, item | {"step": 1}, document, where)
        if span.continuous and alone:
            return span
        if span.continuous:
            problem = "has a continuous range among other values. Give it `step` or `points`"
            raise mistake(document, where, problem)
        values += span.values(whole)
        if len(values) > MAX_POINTS:
            raise mistake(document, path, f"passes the limit of {MAX_POINTS:,} points. Use fewer")
    if not values:
        raise mistake(document, path, "has no values. Give some, or remove it")
    return list({repr(value): value for value in values}.values())
