"""A size-capped store of array lists. Entries are written whole and checked on every read."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from recsys_cli.support.console import log
from recsys_cli.support.digest import code_version, digest
from recsys_cli.support.errors import InputError

Arrays = Sequence[NDArray[Any]]

DEFAULT_CAP_GB = 10
ABANDONED_SECONDS = 3600


@contextmanager
def write_whole(path: Path) -> Iterator[BinaryIO]:
    """A file that appears at `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{os.urandom(16).hex()}.recsys-partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Cache:
    def __init__(self, enabled: bool = True) -> None:
        root = os.environ.get("RECSYS_CACHE_DIR") or user_cache_path("recsys")
        self.folder = Path(root) / "entries"
        self.enabled = enabled
        self.cap = _cap()
        self._writable = enabled
        self._size: int | None = None

    def get(self, key: str) -> list[NDArray[Any]] | None:
        """The arrays stored under `key`, or None if they are missing or damaged."""
        if not self.enabled:
            return None
        path = self._path(key)
        try:
            with path.open("rb") as file:
                count, checksum = file.readline(100).decode().split()
                arrays = [np.lib.format.read_array(file) for _ in range(int(count))]
        except (OSError, ValueError, TypeError, SyntaxError, TokenError, MemoryError):
            return None
        if checksum != digest(key, *arrays):
            return None
        with suppress(OSError):
            path.touch()  # The least recently used entries go first.
        return arrays

    def put(self, key: str, arrays: Arrays) -> None:
        size = sum(array.nbytes + 128 for array in arrays) + 64
        if not self._writable or size > self.cap:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._make_room(size)
            with write_whole(self._path(key)) as file:
                file.write(f"{len(arrays)} {digest(key, *arrays)}\n".encode())
                for array in arrays:
                    np.lib.format.write_array(file, array, allow_pickle=False)
        except OSError as error:
            self._writable = False
            log.warning(f"Cannot write to the cache in {self.folder} ({error}); going on without.")

    def discard(self, key: str) -> None:
        with suppress(OSError):
            self._path(key).unlink()

    def entries(self) -> dict[Path, os.stat_result]:
        """The cache's own files, least recently used first."""
        found = {}
        for path in self.folder.glob("*.recsys-*"):
            with suppress(FileNotFoundError):  # Another run may be trimming too.
                found[path] = path.stat()
        return dict(sorted(found.items(), key=lambda entry: entry[1].st_mtime))

    def trim(self, limit: float) -> int:
        """Delete entries until `limit` bytes remain, and return how many do."""
        entries = self.entries()
        size = sum(status.st_size for status in entries.values())
        for path, status in entries.items():
            partial = path.suffix == ".recsys-partial"
            abandoned = time.time() - status.st_mtime > ABANDONED_SECONDS
            if (abandoned or limit == 0) if partial else size > limit:
                path.unlink(missing_ok=True)
                size -= status.st_size
        return size

    def _make_room(self, size: int) -> None:
        if self._size is None:
            self._size = self.trim(self.cap)
        if self._size + size > self.cap:
            self._size = self.trim(max(0.9 * self.cap - size, 1))
        self._size += size

    def _path(self, key: str) -> Path:
        return self.folder / f"{digest(key, code_version(), np.__version__)}.recsys-entry"


def _cap() -> float:
    text = os.environ.get("RECSYS_CACHE_GB") or DEFAULT_CAP_GB
    try:
        return float(text) * 1e9
    except ValueError:
        raise InputError(f"RECSYS_CACHE_GB is `{text}`. Set it to a number of gigabytes.") from None
