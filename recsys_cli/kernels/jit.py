"""The one way that code here is compiled.

Kernels are serial, release the GIL and cannot allocate: callers pass in scratch arrays, which
spares the hot loops all reference counting. Subscripts are unsigned wherever a loop is hot,
because numba checks each signed one for wrap-around. A counter that is passed on starts as
`signed(0)`, because a literal 0 would compile the callee a second time.
"""

import gc
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import codegen, compiler, event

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


class _KernelLibrary(codegen.JITCodeLibrary):
    """A kernel's LLVM code, optimised once, with its callees. numba would do it three times."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):  # It only unpacks Python's arguments.
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _InnerLibrary(_KernelLibrary):
    """Code that is optimised and turned into machine code only as a part of its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # This keeps the copy that callers get.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _Compiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        kind = _InnerLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and few of them die early.
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    names = [getattr(value, "__qualname__", value) for value in captured]
    function.__qualname__ += f"_{digest(_version(function.__module__), *names)[:12]}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(function, pipeline_class=_Compiler, **options)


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
