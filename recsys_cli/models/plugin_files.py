"""Loading a user's Python file, so that each one imports the modules that lie beside it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError, failure_in

PLUGIN_PREFIX = "recsys_plugin_"


@dataclass
class _Folder:
    preloaded: set[str]
    """Modules that the caller had imported from here. They are never loaded again."""
    modules: dict[str, ModuleType] = field(default_factory=dict)
    """Its modules, kept while those of another folder take their names."""


_folders: dict[Path, _Folder] = {}
_switching = threading.Lock()


def load_file(path: Path) -> ModuleType:
    """Run the file, and the modules beside it that it imports, from their present source."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"The plugin {path} cannot be read ({error.strerror}).") from None
    path = path.resolve()
    imported = _imported_from(path.parent)
    folder = _folders.setdefault(path.parent, _Folder(set(imported)))
    for name in imported.keys() - folder.preloaded:
        del sys.modules[name]
    folder.modules = {k: v for k, v in folder.modules.items() if k in folder.preloaded}
    module = ModuleType(PLUGIN_PREFIX + digest(source, str(path)))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        with modules_beside(module.__file__):
            exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:
        raise InputError(failure_in(module.__file__, error)) from error
    return module


@contextmanager
def modules_beside(file: str) -> Iterator[None]:
    """Make `import util` mean this plugin's util.py, whichever other plugin has one too."""
    _switch_to(Path(file).parent)
    # Python's bytecode cache can miss a quick edit.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def _switch_to(here: Path) -> None:
    if here not in _folders:
        return
    with _switching:
        others = [path for path in _folders if path != here]
        for other in others:
            _folders[other].modules |= (imported := _imported_from(other))
            for name in imported:
                top = name.partition(".")[0]
                if (here / f"{top}.py").is_file() or (here / top).is_dir():
                    del sys.modules[name]
        sys.modules.update(_folders[here].modules)
        # The folder comes after the installed packages, but before those of other plugins.
        paths = [Path(entry).resolve() for entry in sys.path]
        first = next((n for n, path in enumerate(paths) if path in _folders), len(paths))
        if paths[first : first + 1] != [here]:
            later = [entry for entry in sys.path[first:] if entry != str(here)]
            sys.path[first:] = [str(here), *later]


def plugin_modules() -> list[ModuleType]:
    """The plugins and the modules beside them, which a Dask worker need not have."""
    modules = [
        module for name, module in list(sys.modules.items()) if name.startswith(PLUGIN_PREFIX)
    ]
    return modules + [module for path in _folders for module in _imported_from(path).values()]


def _imported_from(folder: Path) -> dict[str, ModuleType]:
    def lies_here(name: str) -> bool:
        spec = getattr(sys.modules.get(name), "__spec__", None)
        places = spec and (spec.submodule_search_locations or [spec.origin])
        return any(
            place in (str(folder / name), str(folder / f"{name}.py")) for place in places or []
        )

    modules = dict(sys.modules)
    tops = {
        name for name in modules if "." not in name and name != "recsys_cli" and lies_here(name)
    }
    return {name: module for name, module in modules.items() if name.partition(".")[0] in tops}
