"""What must be done before an interrupted process exits. This module imports nothing heavy."""

from collections.abc import Callable

CLEANUPS: list[Callable[[], None]] = []
