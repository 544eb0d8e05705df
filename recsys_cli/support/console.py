"""Messages and progress bars. Both go to standard error, and `quiet` stops both."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


class _BetweenBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        with tqdm.external_write_mode(file=sys.stderr):
            print(prefix + record.getMessage(), file=sys.stderr)


log = logging.getLogger("recsys")
log.addHandler(_BetweenBars())
log.setLevel(logging.INFO)
log.propagate = False


@contextmanager
def quietly(quiet: bool = True) -> Iterator[None]:
    """Let only warnings through."""
    level = log.level
    log.setLevel(logging.WARNING if quiet else level)
    try:
        yield
    finally:
        log.setLevel(level)


def shows_progress() -> bool:
    return log.isEnabledFor(logging.INFO)


def progress(steps: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once `steps` has taken a while: rarely redrawn if the output is a log file."""
    if not title or not shows_progress():
        return steps
    pause = 0.5 if sys.stderr.isatty() else 10
    return tqdm(steps, title, total, leave=False, delay=pause, mininterval=pause, unit="")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
