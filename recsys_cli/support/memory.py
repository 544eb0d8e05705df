"""Refusing work that cannot fit, before it starts."""

import psutil

from recsys_cli.support.errors import InputError


def installed() -> int:
    return int(psutil.virtual_memory().total)


def in_units(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def require(size: float, what: str, remedy: str) -> None:
    if size > 0.8 * installed():
        raise InputError(
            f"{what} needs about {in_units(size)} of memory, and this machine has "
            f"{in_units(installed())}. {remedy}"
        )
