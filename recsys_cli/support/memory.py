"""Refusing work that cannot fit, before it starts."""

import psutil

from recsys_cli.support import limits
from recsys_cli.support.errors import InputError


def installed() -> int:
    """The bytes that this process may use: the machine's, or its container's or job's."""
    return int(min(psutil.virtual_memory().total, limits.memory()))


def in_units(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def require(size: float, what: str, remedy: str) -> None:
    if size > 0.8 * (allowed := installed()):
        owner = "container or job may use" if allowed == limits.memory() else "machine has"
        raise InputError(
            f"{what} needs about {in_units(size)} of memory, and this {owner} "
            f"{in_units(allowed)}. {remedy}"
        )
