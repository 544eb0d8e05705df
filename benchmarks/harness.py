"""Running each side in a process of its own, and keeping the figures."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
WORK = HERE / ".work"
DATA = WORK / "data"
PEERS_PYTHON = WORK / "peers" / "bin" / "python"
RELEASE_PYTHON = WORK / "release" / "bin" / "python"
REAL_DATA = Path(os.environ.get("RECSYS_DATA_DIR", "datasets")).resolve()
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parent)]),
    "RECSYS_DATA_DIR": str(DATA),
    "RECSYS_CACHE_DIR": str(WORK / "cache"),
}


class Figure(NamedTuple):
    seconds: float
    peak_gb: float
    check: Any = None
    stopped: bool = False


def process(*command: object, limit: float | None = None) -> Figure:
    """The wall time and peak memory of a process, or the time that it reports itself."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err, env=ENVIRONMENT)
        timer = threading.Timer(limit or 1e6, child.kill)
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        if limit and seconds >= limit:
            return Figure(seconds, peak, stopped=True)
        if status:
            err.seek(0)
            raise SystemExit(f"{command} failed:\n{err.read().decode()}")
        out.seek(0)
        last = b"".join(out.read().splitlines()[-1:])
    return Figure(seconds, peak)._replace(**(json.loads(last) if last.startswith(b"{") else {}))


def _function(side: str, job: str) -> list[str]:
    """A job is `module.function` in the side's folder, or a function of its `common`."""
    module, _, name = job.rpartition(".")
    return ["-m", f"{side}.{module or 'common'}", name]


def ours(job: str, **arguments: Any) -> Figure:
    return process(sys.executable, *_function("ours", job), json.dumps(arguments))


def peer(job: str, limit: float | None = None, **arguments: Any) -> Figure:
    return process(PEERS_PYTHON, *_function("peers", job), json.dumps(arguments), limit=limit)


def recsys(*arguments: object) -> Figure:
    return process(sys.executable, "-m", "recsys_cli", *arguments)


def middle(figures: list[Figure]) -> Figure:
    """The median run, with the highest peak of any."""
    median = sorted(figures, key=lambda figure: figure.seconds)[len(figures) // 2]
    return median._replace(peak_gb=max(figure.peak_gb for figure in figures))


def show(job: str, side: str, figure: Figure, beside: Figure | None = None) -> Figure:
    """Print a row of a Markdown table. The ratio is this time over the time of `beside`."""
    over = "over " * figure.stopped
    check = f"{figure.check:.4f}" if isinstance(figure.check, float) else f"{figure.check or 0:,}"
    cells = [
        job,
        side,
        f"{over}{figure.seconds:.3g}",
        f"{over}{figure.seconds / beside.seconds:.2f}" if beside else "",
        f"{figure.peak_gb:.2f}",
        "" if figure.check is None else check,
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return figure
