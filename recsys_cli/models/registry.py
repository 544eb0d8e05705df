"""Models and metrics by name: built in, from plugin files, and from installed packages."""

import inspect
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from recsys_cli.evaluation.metric import Metric
from recsys_cli.evaluation.settings import check_plugin
from recsys_cli.models import linear, neighbors, relevance
from recsys_cli.models.base import Model
from recsys_cli.models.baselines import Average, Popularity, Random
from recsys_cli.models.external import File
from recsys_cli.models.ials import Ials
from recsys_cli.models.plugin_files import load_file
from recsys_cli.support.console import log
from recsys_cli.support.errors import InputError

ENTRY_POINTS = ("recsys.models", "recsys.metrics")
BUILT_IN: tuple[type[Model], ...] = (
    *neighbors.MODELS,
    *relevance.MODELS,
    Ials,
    *linear.MODELS,
    Popularity,
    Average,
    Random,
    File,
)

Plugin = str | Path | type[Model] | type[Metric]


class Registry(dict[str, type[Model]]):
    """The models by name, and in `metrics` those metrics that are not built in."""

    def __init__(self) -> None:
        super().__init__({model.name: model for model in BUILT_IN})
        self.metrics: dict[str, type[Metric]] = {}

    def add(self, kind: Any, origin: object) -> None:
        if not _is_named(kind):
            raise InputError(
                f'{origin} must subclass `recsys_cli.Model` or `Metric`, and set `name = "..."`.'
            )
        known: dict[str, Any] = self.metrics
        if issubclass(kind, Model):
            known = self
            if reserved := {"model", "grid"} & set(kind.keys()):
                raise InputError(
                    f"{origin}: `{reserved.pop()}` is a key of configs. Rename the parameter."
                )
        else:
            check_plugin(kind, origin)
        if known.setdefault(kind.name, kind) is not kind:
            raise InputError(f"{origin}: the name `{kind.name}` is taken already. Rename yours.")


def _is_named(kind: Any) -> bool:
    subclass = isinstance(kind, type) and issubclass(kind, Model | Metric)
    return subclass and isinstance(getattr(kind, "name", None), str)


def registry(plugins: Iterable[Plugin] = ()) -> Registry:
    found, installed = Registry(), entry_points()
    for point in (point for group in ENTRY_POINTS for point in installed.select(group=group)):
        try:
            found.add(point.load(), point.value)
        except Exception as error:
            log.warning(f"The installed plugin {point.value} cannot be used: {error}")
    for plugin in plugins:
        for kind in [plugin] if isinstance(plugin, type) else _defined_in(Path(plugin)):
            found.add(kind, plugin)
    return found


def _defined_in(path: Path) -> list[type]:
    module = load_file(path)
    kinds = [k for k in vars(module).values() if _is_named(k) and k.__module__ == module.__name__]
    if not kinds:
        raise InputError(
            f'{path} has no subclass of `recsys_cli.Model` or `Metric` with a `name = "..."`.'
        )
    return kinds


def source_file(model: Model) -> str | None:
    """The file of a model that is not built in, if it has one."""
    kind = type(model)
    return None if kind in BUILT_IN else getattr(inspect.getmodule(kind), "__file__", None)


def is_cached(model: Model) -> bool:
    """What a user's model depends on cannot be known, so its own class must vouch for it."""
    return type(model) in BUILT_IN or vars(type(model)).get("cache_version") is not None


def version_of(model: Model) -> object:
    """A plugin file's module is named after its source, so an edit is a new version too."""
    return type(model).__module__, type(model).__qualname__, model.cache_version
