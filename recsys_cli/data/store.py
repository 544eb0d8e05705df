"""Finding catalogued data on this machine, and downloading it."""

import os
import re
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.read.source import Source, is_archive, matches
from recsys_cli.support.cache import write_whole
from recsys_cli.support.console import log, shows_progress
from recsys_cli.support.errors import InputError

RETRIES = 2
TIMEOUT_SECONDS = 30


def _roots() -> list[Path]:
    shared = os.environ.get("RECSYS_DATA_DIR")
    return [Path(shared), Path("datasets")] if shared else [Path("datasets")]


def home(name: str) -> Path:
    """Where a new copy of the set belongs: the first data folder that is not read-only."""
    for root in _roots():
        if not root.exists() or (os.access(root, os.W_OK) and root.stat().st_mode & 0o222):
            break
    return root / name


def find(name: str, pattern: str) -> Source | None:
    """The set's unpacked files that match `pattern`, or else its archive."""
    entry = CATALOGUE[name]
    for root in _roots():
        files = sorted(path for path in (root / name).rglob("*") if "__MACOSX" not in path.parts)
        if unpacked := [path for path in files if matches(pattern, path.as_posix())]:
            if entry.format != "netflix":
                return Source((unpacked[0],), pattern)
            return Source(tuple(p for p in unpacked if p.parent == unpacked[0].parent), pattern)
        files += [root / entry.archive] if (root / entry.archive).is_file() else []
        if archives := [path for path in files if is_archive(path.name)]:
            official = [path for path in archives if path.name == entry.archive]
            return Source(tuple(official[:1] or archives), pattern)
    return None


def is_at_hand(name: str) -> bool:
    return all(find(name, pattern) for pattern in CATALOGUE[name].required())


def how_to_get(name: str) -> str:
    entry, folder = CATALOGUE[name], home(name).resolve()
    if entry.files:
        return f"Download {', '.join(entry.files)} from {entry.url} and put them in {folder}."
    if entry.url:
        return f"Download {entry.url} and put it in {folder}, unpacked or not."
    files = entry.archive or " and ".join(entry.own_split[0])
    return f"Put {files} in {folder} ({entry.by_hand})."


def obtain(name: str, pattern: str) -> Source:
    """Like `find`, but downloads what is missing."""
    if not find(name, pattern):
        fetch(name)
    source = find(name, pattern)
    if source is None:
        wanted = pattern.replace("\\", "")
        raise InputError(f"{home(name)} lacks {wanted}. {how_to_get(name)}")
    return source


def companion(name: str, kind: Literal["candidates", "propensities"]) -> Source:
    """The file of this kind that was published with a set."""
    file = getattr(CATALOGUE[name], kind)
    if not file:
        having = ", ".join(key for key, entry in CATALOGUE.items() if getattr(entry, kind))
        raise InputError(f"`{name}` comes with no file of {kind}; {having} does. Give a path.")
    return obtain(name, re.escape(file))


def fetch(name: str) -> Path:
    """Download a set's archive, or those of its files that are missing. Returns the folder."""
    entry = CATALOGUE[name]
    if not entry.url:
        raise InputError(f"{entry.title} is not on this machine. {how_to_get(name)}")
    mirror = os.environ.get("RECSYS_MIRROR", "").rstrip("/")
    log.info(f"Downloading {entry.title} from {mirror or entry.url} (licence: {entry.licence})")
    if entry.archive:
        url = f"{mirror}/{entry.archive}" if mirror else entry.url
        _download(name, entry.archive, url, entry.checksum)
    for file, checksum in entry.files.items():
        if not find(name, re.escape(file)):
            url = f"{mirror}/{name}/{file}" if mirror else entry.url + file
            _download(name, file, url, checksum)
    return home(name)


def _download(name: str, file: str, url: str, checksum: str | None) -> None:
    """The file appears in the set's folder only once it is whole and its checksum is right."""
    import pooch

    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(
        progressbar=shows_progress(),
        timeout=TIMEOUT_SECONDS,
        headers={"User-Agent": f"recsys-cli/{version('recsys-cli')}"},
    )
    with tempfile.TemporaryDirectory() as scratch:
        keeper = pooch.Pooch(scratch, "", {file: checksum}, {file: url}, retry_if_failed=RETRIES)
        try:
            path = keeper.fetch(file, downloader=downloader)
        except (OSError, ValueError) as error:
            corrupt = "hash of downloaded file" in str(error)
            cause = "its checksum is wrong" if corrupt else f"{type(error).__name__}: {error}"
            raise InputError(f"Could not download {url} ({cause}). {how_to_get(name)}") from None
        # A copy gets the permissions of the umask. The download itself is private to its owner.
        with Path(path).open("rb") as download, write_whole(home(name) / file) as copy:
            shutil.copyfileobj(download, copy)
