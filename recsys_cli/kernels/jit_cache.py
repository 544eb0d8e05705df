"""Compiled kernels on disk: one file for each kernel and signature, checked on every read.

numba's own cache hands a damaged file to LLVM, which aborts the process. Its index files also go
wrong when two processes compile at once, and it prepares the whole compiler before it loads.
"""

import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, runtime, serialize
from platformdirs import user_cache_path

from recsys_cli.support.cache import write_whole
from recsys_cli.support.digest import digest

CHECKSUM_BYTES = len(digest())


@cache
def _folders() -> list[Path]:
    """Where kernels are looked for. They are saved in the first folder that can be written."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "recsys")]
    return [Path(__file__).parent / "__pycache__", user_cache_path("recsys") / "kernels"]


class KernelCache(caching.NullCache):
    def __init__(self, name: str) -> None:
        """The `name` must change whenever the kernel's code does."""
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context)
        for folder in _folders():
            with suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
                if checksum == digest(name, payload).encode():
                    if b"NRT_" in payload:  # It refers to numba's runtime, which is slow to start.
                        runtime.rtsys.initialize(context)
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        name = self._file_name(signature, result.target_context)
        payload = serialize.dumps(result._reduce())
        for folder in _folders():
            with suppress(OSError), write_whole(folder / name) as file:
                file.write(digest(name, payload).encode() + payload)
                return

    def _file_name(self, signature: Any, context: Any) -> str:
        platform = numba.__version__, sys.version_info[:2], context.codegen().magic_tuple()
        return f"{digest(self._name, signature, platform)}.kernel"
