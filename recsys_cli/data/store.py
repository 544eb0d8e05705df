"""Finding catalogued data on this machine, and downloading it."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urljoin

from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.read.source import Source, is_archive, matches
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
        if unpacked := [path for path in files if matches(pattern, path.name)]:
            if entry.format != "netflix":
                return Source((unpacked[0],), pattern)
            return Source(tuple(p for p in unpacked if p.parent == unpacked[0].parent), pattern)
        files += [root / entry.archive] if (root / entry.archive).is_file() else []
        if archives := [path for path in files if is_archive(path.name)]:
            official = [path for path in archives if path.name == entry.archive]
            return Source(tuple(official[:1] or archives), pattern)
    return None


def is_at_hand(name: str) -> bool:
    entry = CATALOGUE[name]
    return entry.format == "synthetic" or bool(find(name, entry.file or entry.own_split[0][0]))


def how_to_get(name: str) -> str:
    entry, folder = CATALOGUE[name], home(name).resolve()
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
        wanted = re.sub(r"\\", "", pattern)
        raise InputError(f"{home(name)} lacks {wanted}. {how_to_get(name)}")
    return source


def fetch(name: str) -> Path:
    """Download a set, and move it into place once its checksum is right."""
    import pooch

    entry, folder = CATALOGUE[name], home(name)
    if not entry.url:
        raise InputError(f"{entry.title} is not on this machine. {how_to_get(name)}")
    mirror = os.environ.get("RECSYS_MIRROR")
    url = urljoin(mirror.rstrip("/") + "/", entry.archive) if mirror else entry.url
    log.info(f"Downloading {entry.title} from {url} (licence: {entry.licence})")
    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(progressbar=shows_progress(), timeout=TIMEOUT_SECONDS)
    with tempfile.TemporaryDirectory() as scratch:
        registry, urls = {entry.archive: entry.checksum}, {entry.archive: url}
        keeper = pooch.Pooch(scratch, "", registry, urls, retry_if_failed=RETRIES)
        try:
            path = keeper.fetch(entry.archive, downloader=downloader)
        except (OSError, ValueError) as error:
            corrupt = "hash of downloaded file" in str(error)
            cause = "its checksum is wrong" if corrupt else f"{type(error).__name__}: {error}"
            raise InputError(f"Could not download {url} ({cause}). {how_to_get(name)}") from None
        folder.mkdir(parents=True, exist_ok=True)
        partial = shutil.move(path, folder / f".{os.getpid()}.partial")
    return Path(partial).replace(folder / entry.archive)
