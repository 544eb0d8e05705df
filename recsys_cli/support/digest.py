"""Content hashes."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

PACKAGE = Path(__file__).parent.parent


def digest(*parts: object) -> str:
    """A hash of arrays and bytes by their content, and of anything else by its `repr`."""
    state = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(part.reshape(-1).view(np.uint8).data)
        else:
            state.update(part if isinstance(part, bytes) else repr(part).encode())
        state.update(b"\0")
    return state.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@cache
def code_version() -> str:
    """A hash of the package's source, so that any edit retires what the old code computed."""
    sources = sorted(PACKAGE.rglob("*.py"))
    return digest(*(path.read_bytes().replace(b"\r\n", b"\n") for path in sources))
