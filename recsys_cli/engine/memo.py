"""Fitted models that stay in memory, so that a later condition need not fit them again."""

from collections.abc import Callable
from typing import Any, TypeVar

from recsys_cli.support import memory

T = TypeVar("T")
MEMORY_SHARE = 0.3
"""Nothing more is kept once the process holds this share of the memory."""


class Memo:
    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get(self, key: str, compute: Callable[[], T]) -> T:
        import psutil

        value = self._values[key] if key in self._values else compute()
        if psutil.Process().memory_info().rss < MEMORY_SHARE * memory.installed():
            self._values[key] = value
        return value
