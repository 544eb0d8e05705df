"""Models by name: built in, from plugin files, and from installed packages."""

import inspect
import sys
import traceback
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from recsys_cli.models import linear, neighbors, relevance
from recsys_cli.models.base import Model
from recsys_cli.models.baselines import Average, Popularity, Random
from recsys_cli.models.external import File
from recsys_cli.models.ials import Ials
from recsys_cli.support.console import log
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError

ENTRY_POINTS = "recsys.models"
PLUGIN_PREFIX = "recsys_plugin_"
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

Plugin = str | Path | type[Model]
Registry = dict[str, type[Model]]


def registry(plugins: Iterable[Plugin] = ()) -> Registry:
    models: Registry = {model.name: model for model in BUILT_IN}
    for point in entry_points(group=ENTRY_POINTS):
        try:
            _add(models, point.load(), point.value)
        except Exception as error:
            log.warning(f"The installed model {point.value} cannot be used: {error}")
    for plugin in plugins:
        for model in [plugin] if isinstance(plugin, type) else _load_file(Path(plugin)):
            _add(models, model, plugin)
    return models


def _add(models: Registry, model: type[Model], origin: object) -> None:
    if not issubclass(model, Model) or not isinstance(getattr(model, "name", None), str):
        raise InputError(f'{origin} must subclass `recsys_cli.Model` and set `name = "..."`.')
    if reserved := {"model", "grid"} & set(model.keys()):
        raise InputError(f"{origin}: `{reserved.pop()}` is a key of configs. Rename the parameter.")
    if models.setdefault(model.name, model) is not model:
        raise InputError(f"{origin}: there is a model `{model.name}` already. Rename yours.")


def _load_file(path: Path) -> list[type[Model]]:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"The plugin {path} cannot be read ({error.strerror}).") from None
    # Compiled from its source, because Python's bytecode cache can miss a quick edit.
    module = ModuleType(PLUGIN_PREFIX + digest(source))
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    if (folder := str(path.resolve().parent)) not in sys.path:  # For the modules beside it.
        sys.path.append(folder)
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:
        raise InputError(failure_in(module.__file__, error)) from error
    models = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Model) and hasattr(value, "name")
        if value.__module__ == module.__name__
    ]
    if not models:
        raise InputError(f'{path} has no subclass of `recsys_cli.Model` with a `name = "..."`.')
    return models


def failure_in(file: str, error: Exception) -> str:
    """A user's exception, placed at its last line in their file."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    return f"{file}{f', line {line}' if line else ''}: {type(error).__name__}: {error}"


def source_file(model: type[Model]) -> str | None:
    """The file of a model that is not built in, if it has one."""
    return None if model in BUILT_IN else getattr(inspect.getmodule(model), "__file__", None)


def is_cached(model: Model) -> bool:
    """What a user's model depends on cannot be known, so its class must vouch for it."""
    return type(model) in BUILT_IN or vars(type(model)).get("cache_version") is not None


def version_of(model: Model) -> object:
    """A plugin's module is named after its source, so an edit counts as a new version too."""
    return type(model).__module__, model.cache_version
