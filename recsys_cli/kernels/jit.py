"""The one way that code here is compiled.

Kernels are serial, release the GIL and cannot allocate: callers pass in scratch arrays, which
spares the hot loops all reference counting. Subscripts are unsigned wherever a loop is hot,
because numba checks each signed one for wrap-around. A counter that is passed on starts as
`signed(0)`, because a literal 0 would compile the callee a second time.
"""

import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from recsys_cli.kernels.jit_cache import KernelCache
from recsys_cli.support.console import log
from recsys_cli.support.digest import digest

signed: Any = numba.int64
unsigned: Any = numba.uint64


@cache
def _version(module: str) -> str:
    """A hash of a module of kernels, and of those that it imports.

    Every kernel's name carries it, so that an edit to a callee retires the cached caller.
    """
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = re.findall(rf"^from ({__package__}[\w.]*) import", source, re.MULTILINE)
    return digest(source, *map(_version, imported), numba.config.BOUNDSCHECK)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    names = [getattr(value, "__qualname__", value) for value in captured]
    function.__qualname__ += f"_{digest(_version(function.__module__), *names)[:12]}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(function, **options)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    compiled = _compile(function, **options)
    compiled._cache = KernelCache(function.__qualname__)
    return compiled


def inner(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile a function that only other kernels call."""
    return _compile(function, no_cpython_wrapper=True, **options)


class _Once(event.Listener):
    """Calls `action` when the first of our kernels starts to compile."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._actions = [action]

    def on_start(self, compiling: event.Event) -> None:
        module = compiling.data["dispatcher"].py_func.__module__
        if self._actions and module.startswith(__package__):
            self._actions.pop()()

    def on_end(self, compiling: event.Event) -> None:
        pass


def before_compiling(action: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within this context, call `action` as soon as a kernel is missing from the cache."""
    return event.install_listener("numba:compile", _Once(action))


_NOTICE = "Compiling kernels on their first use. Later runs reuse them."
event.register("numba:compile", _Once(lambda: log.info(_NOTICE)))
