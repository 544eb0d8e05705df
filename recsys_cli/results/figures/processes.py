"""Drawing in other processes, which import matplotlib while this one runs the models."""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from queue import Queue
from typing import TYPE_CHECKING, Any

from recsys_cli.support.processes import start_module
from recsys_cli.support.threads import cores

if TYPE_CHECKING:
    from recsys_cli.results.figures.chart import Chart, Picture

Drawn = list[tuple["Chart", "Picture"]]
MAX_PROCESSES = 2
_idle: ContextVar[Queue[Any] | None] = ContextVar("idle", default=None)


@contextmanager
def drawing_processes(threads: int | None = None) -> Iterator[None]:
    """Let `draw_all` use other processes. With one thread, or inside another call, none start."""
    count = min(threads or cores(), MAX_PROCESSES)
    with ExitStack() as stack:
        if count > 1 and _idle.get() is None:
            idle: Queue[Any] = Queue()
            for _ in range(count):
                idle.put(start_module(__name__))
            stack.callback(_stop_all, idle, count)
            stack.callback(_idle.reset, _idle.set(idle))
        yield


def _stop_all(idle: Queue[Any], count: int) -> None:
    """Wait for charts in hand. Any that were never sent, after a failure, then fail at once."""
    for process in [idle.get() for _ in range(count)]:
        process.communicate(pickle.dumps(None))
        idle.put(process)


def start_drawing(charts: Iterable["Chart"], width: float, dpi: int) -> Callable[[], Drawn]:
    """Send each chart off as soon as it is made. The function returned waits for the pictures,
    and itself draws those that no other process has drawn."""
    idle = _idle.get()

    def draw_elsewhere(chart: "Chart") -> "Picture | None":
        if idle is None:
            return None
        process = idle.get()
        try:
            pickle.dump((chart, width, dpi), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            process.kill()
            return None
        finally:
            idle.put(process)

    pool = ThreadPoolExecutor(MAX_PROCESSES)
    sent = [(chart, pool.submit(draw_elsewhere, chart)) for chart in charts]
    pool.shutdown(wait=False)
    return lambda: [(chart, future.result() or _draw(chart, width, dpi)) for chart, future in sent]


def draw_all(charts: Iterable["Chart"], width: float, dpi: int) -> Drawn:
    return start_drawing(charts, width, dpi)()


def _draw(chart: "Chart", width: float, dpi: int) -> "Picture":
    from recsys_cli.results.figures.drawing import draw

    return draw(chart, width, dpi)


def _serve() -> None:
    """Draw until None arrives or the input closes, so that this cannot outlive its parent."""
    gc.disable()
    import numpy as np

    from recsys_cli.results.figures.chart import Chart, Panel, Series

    # A first figure loads the fonts, and the modules that matplotlib imports only when it saves.
    sample = Series("", "line", np.zeros(1), np.zeros(1))
    _draw(Chart("", "", [Panel([sample], "x", "y")]), 2, 50)
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    with suppress(EOFError):
        while job := pickle.load(sys.stdin.buffer):
            pickle.dump(_draw(*job), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)  # The parent waits, and nothing here needs tidying.


if __name__ == "__main__":
    _serve()
