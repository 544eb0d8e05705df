"""The one way that code here is compiled.

Kernels are serial, release the GIL and cannot allocate: callers pass in scratch arrays, which
spares the hot loops all reference counting. Subscripts are unsigned wherever a loop is hot,
because numba checks each signed one for wrap-around. A counter that is passed on starts as
`signed(0)`, because a literal 0 would compile the callee a second time.
"""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from recsys_cli.support.console import log
from recsys_cli.support.digest import digest

signed: Any = numba.int64
unsigned: Any = numba.uint64


@cache
def _version(module: str) -> str:
    """A hash of a module of kernels, and of those that it imports.

    numba's cache misses edits to a callee in another file, so every kernel's name carries this.
    """
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = re.findall(rf"^from ({__package__}[\w.]*) import", source, re.MULTILINE)
    return digest(source, *map(_version, imported), numba.config.BOUNDSCHECK)[:8]


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    function.__qualname__ += f"_{_version(function.__module__)}"
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options
    )
    with suppress(RuntimeError):  # No folder is writable: compile on every start.
        compiled.enable_caching()
    return compiled


kernel = partial(_compile)
"""For functions that Python calls."""

inner = partial(_compile, no_cpython_wrapper=True)
"""For functions that only other kernels call."""


class _Announcer(event.Listener):
    announced = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith(__package__)
        if ours and not self.announced:
            self.announced = True
            log.info("Compiling kernels on their first use. Later runs reuse them.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
