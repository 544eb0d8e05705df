"""The files behind a path: plain, compressed, or inside folders and archives.

Members are read straight from their archive. Nothing is ever unpacked to disk.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from recsys_cli.support.errors import InputError

_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TAR = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)
MAX_NESTING = 2
MAX_EXPANSION = 500
"""How many times its size on disk a file may unpack to, beyond `FREE_BYTES`."""
FREE_BYTES = 100_000_000


class Stream(NamedTuple):
    name: str
    file: "io.BufferedReader[Any]"
    on_disk: bool = False
    """Whether `name` is the path of these very bytes."""


def check_unpacked(name: str, size: int, packed_size: int) -> None:
    if size > FREE_BYTES + MAX_EXPANSION * packed_size:
        raise InputError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If it is a real ratings file, unpack it first."
        )


class _Unpacking(io.RawIOBase):
    """Unpacked bytes, up to the limit for the file on disk that they come from."""

    def __init__(self, name: str, file: IO[bytes], packed_size: int) -> None:
        self._name, self._file, self._packed_size, self._size = name, file, packed_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._size += len(data)
        check_unpacked(self._name, self._size, self._packed_size)
        return len(data)


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_TAR))


@dataclass(frozen=True)
class Source:
    paths: tuple[Path, ...]
    pattern: str = ""
    """Which members of an archive to read. Default: its only one."""

    def __str__(self) -> str:
        return str(self.paths[0] if len(self.paths) == 1 else self.paths[0].parent)

    def stamp(self) -> list[object]:
        """What changes whenever a file does, even if its modification time is put back."""
        stats = [(path, path.stat()) for path in self.paths]
        return [(str(path), s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for path, s in stats]

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.paths)

    def streams(self) -> Iterator[Stream]:
        """Each stream must be read before the next is asked for."""
        names = []
        for path in self.paths:
            with path.open("rb") as file:
                for name, content in self._open(str(path), file, depth=0):
                    names.append(name)
                    if len(names) > 1 and not self.pattern:
                        raise InputError(
                            f"{path} holds several files ({', '.join(names)}). Unpack it, and set "
                            "`dataset.path` to the one with the ratings."
                        )
                    if content is file:
                        yield Stream(name, file, on_disk=True)
                    else:
                        unpacking = _Unpacking(name, content, path.stat().st_size)
                        yield Stream(name, io.BufferedReader(unpacking))
        if not names:
            raise InputError(
                f"{self} holds no ratings file within {MAX_NESTING} levels of archives. "
                "Unpack it and check its contents."
            )

    @contextmanager
    def only_stream(self) -> Iterator[Stream]:
        streams = self.streams()
        yield next(streams)
        if next(streams, None):
            raise InputError(f"{self} holds more than one ratings file. Keep one.")

    def _open(self, name: str, file: IO[bytes], depth: int) -> Iterator[tuple[str, IO[bytes]]]:
        if not is_archive(name):
            opener = _COMPRESSED.get(PurePosixPath(name.lower()).suffix)
            yield name, opener(file) if opener else file
            return
        for member, content in _members(name, file):
            nested = is_archive(member) and depth + 1 < MAX_NESTING
            wanted = not is_archive(member) and (not self.pattern or matches(self.pattern, member))
            if (nested or wanted) and not _NOT_DATA.search(member):
                yield from self._open(f"{name}/{member}", content, depth + 1)


def matches(pattern: str, path: str) -> bool:
    """Whether a path ends in a file of this pattern, compressed or not."""
    return bool(re.search(rf"(^|/)({pattern})(\.gz|\.bz2|\.xz)?$", path))


def _members(name: str, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(file) as archive:
            for info in archive.infolist():
                if info.flag_bits & 1:
                    raise InputError(f"{name} has a password. Unpack it first.")
                check_unpacked(name, info.file_size, info.compress_size)
                if not info.is_dir():
                    with archive.open(info) as content:
                        yield info.filename, content
        return
    # gzip's own reader checks the checksum at the end, which tarfile's does not.
    unzipped: Any = gzip.open(file) if name.lower().endswith("gz") else file  # noqa: SIM115
    with tarfile.open(fileobj=unzipped, mode="r|*", bufsize=1 << 16) as tar:
        for member in tar:
            if member.isfile() and (extracted := tar.extractfile(member)):
                yield member.name, extracted
    while unzipped.read(1 << 20):
        pass


@contextmanager
def reporting_damage(source: object) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename} does not exist. Paths in a config are relative to the config."
        ) from None
    except (*_DAMAGE, NotImplementedError) as error:
        raise InputError(
            f"{source} cannot be read ({error}). If it is damaged, save or download it again."
        ) from None
