"""Messages and progress bars. Both go to standard error, and `quiet` stops both."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

T = TypeVar("T")
LOG_SECONDS = 5


class _BetweenBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        over_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
        sys.stderr.write(f"{over_bar}{prefix}{record.getMessage()}\n")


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
    """Show a bar once `steps` has taken a while. In a log file, it gets a line now and then."""
    if not title or not shows_progress():
        return steps
    if sys.stderr.isatty():
        from tqdm import tqdm

        return tqdm(steps, title, total, leave=False, delay=0.5, unit="")
    return _logged(steps, title, len(steps) if isinstance(steps, Sized) else total)


def _logged(steps: Iterable[T], title: str, total: int | None) -> Iterator[T]:
    start = shown = time.monotonic()
    done = count(1)  # Not `enumerate`, which would keep a large step alive during the next.
    for step in steps:
        yield step
        del step
        number = next(done)
        if (now := time.monotonic()) - shown > LOG_SECONDS:
            from tqdm import tqdm

            shown = now
            log.info(
                tqdm.format_meter(
                    number, total or 0, now - start, prefix=title, ascii=True, unit=""
                )
            )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
