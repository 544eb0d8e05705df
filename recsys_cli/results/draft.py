"""Replacing a result folder all at once, without touching files that recsys did not write.

New files are made in a hidden draft inside the folder. Renaming the draft to READY commits it;
its files then move into place, the manifest last. If that is cut short, the next reader or writer
finishes it.
"""

import errno
import json
import os
import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from filelock import FileLock, Timeout

from recsys_cli.results.interrupts import CLEANUPS
from recsys_cli.results.manifest import Manifest, OverviewManifest
from recsys_cli.support.console import log
from recsys_cli.support.digest import file_digest
from recsys_cli.support.errors import InputError, RecsysError

MANIFEST = "manifest.json"
READY = ".recsys-ready"
LOCK = ".recsys-lock"
IN_USE = ".recsys-in-use"
DRAFT = ".recsys-draft-"
LOCK_SECONDS = 120


def _acquire(lock: FileLock, folder: Path) -> None:
    try:
        lock.acquire(LOCK_SECONDS)
    except Timeout:
        raise RecsysError(
            f"{folder} was still locked after {LOCK_SECONDS} seconds. Another recsys is writing "
            "there or was killed while it did, or the file system has no locks. If none is "
            f"running, delete {folder / LOCK}, or use a folder on a local disk."
        ) from None
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        raise RecsysError(
            f"{folder} is on a file system without locks ({error.strerror}), so runs could "
            "overwrite each other. Use a folder on a local disk."
        ) from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from changing the folder, and finish any commit that was cut short."""
    if not os.access(folder, os.W_OK):
        yield
        return
    lock = FileLock(folder.resolve() / LOCK, is_singleton=True)
    _acquire(lock, folder)
    try:
        if (folder / READY).is_dir():
            _move_into_place(folder)
        yield
    finally:
        lock.release()


def _owned(folder: Path) -> dict[str, str]:
    """The files that the folder's manifest vouches for, with their hashes."""
    try:
        files = dict(json.loads((folder / MANIFEST).read_bytes())["files"]) | {MANIFEST: ""}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    inside = folder.resolve()
    return {n: h for n, h in files.items() if (folder / n).parent.resolve().is_relative_to(inside)}


def _move_into_place(folder: Path) -> None:
    ready, old = folder / READY, _owned(folder)
    if new := _owned(ready):
        for name in sorted(old | new, key=lambda name: name == MANIFEST):
            target, waiting = folder / name, (ready / name).exists()
            if target.is_file() and (waiting or name not in new) and name != MANIFEST:
                _retire(target, old.get(name))
            if waiting:
                target.parent.mkdir(exist_ok=True)
                (ready / name).replace(target)
            elif target.parent != folder:
                with suppress(OSError):
                    target.parent.rmdir()
    shutil.rmtree(ready)


def _retire(path: Path, expected: str | None) -> None:
    """Delete an old result file, unless someone has changed it."""
    if (actual := file_digest(path)) == expected:
        path.unlink()
        return
    kept = path.replace(path.with_stem(f"{path.stem}.edited-{actual[:8]}"))
    log.warning(f"{path} had been edited. Your version is now {kept.name}.")


class Draft:
    """The next content of `folder`. Write files into `path`, and `commit` within `with`."""

    _open: ClassVar[set["Draft"]] = set()
    _committing: ClassVar[Any] = threading.RLock()

    def __init__(self, folder: Path) -> None:
        self.folder, self._made = folder, [p for p in (folder, *folder.parents) if not p.exists()]
        self.path = folder / f"{DRAFT}{uuid.uuid4().hex[:12]}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with locked(folder):
                self._remove_abandoned()
                self.path.mkdir()
                self._in_use = FileLock(self.path / IN_USE, thread_local=False)
                _acquire(self._in_use, folder)
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise InputError(
                f"Cannot write to {folder} ({error.strerror}). Change --out."
            ) from None
        self._open.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.discard()

    def _remove_abandoned(self) -> None:
        for draft in self.folder.glob(f"{DRAFT}*"):
            with suppress(Timeout):
                with FileLock(draft / IN_USE, timeout=0):
                    pass
                shutil.rmtree(draft, ignore_errors=True)

    def refuse_to_overwrite(self, names: list[str]) -> None:
        with locked(self.folder):
            ours = _owned(self.folder)
            for name in names:
                if os.path.lexists(self.folder / name) and name not in ours:
                    raise InputError(
                        f"{self.folder / name} was not written by recsys, and the results would "
                        "replace it. Move it, or choose another folder with --out."
                    )

    def hashes(self) -> dict[str, str]:
        """The hash of each file written so far."""
        paths = sorted(path for path in self.path.rglob("*") if path.is_file())
        return {
            path.relative_to(self.path).as_posix(): file_digest(path)
            for path in paths
            if path.name != IN_USE
        }

    def commit(self, manifest: Manifest | OverviewManifest) -> None:
        """List the draft's files in `manifest`, and let them replace the folder's."""
        manifest.files = self.hashes()
        text = manifest.model_dump_json(indent=2)
        (self.path / MANIFEST).write_text(text + "\n", encoding="utf-8")
        names = [*manifest.files, MANIFEST]
        for name in names:
            with (self.path / name).open("r+b") as file:
                os.fsync(file.fileno())
        with self._committing, locked(self.folder):
            self.refuse_to_overwrite(names)
            self._in_use.release()
            self.path.rename(self.folder / READY)
            _move_into_place(self.folder)

    def discard(self) -> None:
        """Remove the draft, and the folder too if it was made for nothing."""
        with self._committing:
            self._open.discard(self)
            self._in_use.release()
            shutil.rmtree(self.path, ignore_errors=True)
            with suppress(OSError):
                if self._made and {path.name for path in self.folder.iterdir()} <= {LOCK}:
                    (self.folder / LOCK).unlink(missing_ok=True)
                    for path in self._made:
                        path.rmdir()

    @classmethod
    def discard_all(cls) -> None:
        """For a process that is about to exit: it waits for a commit, and lets no other begin."""
        cls._committing.acquire()
        for draft in list(cls._open):
            draft.discard()


CLEANUPS.append(Draft.discard_all)
