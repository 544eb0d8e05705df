"""What both sides of a benchmark share. It runs in both environments."""

import json
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

REPEATS = 5
ENOUGH_SECONDS = 15


def repeat(work: Callable[[], Any], enough_seconds: float = ENOUGH_SECONDS) -> dict[str, Any]:
    """The median time of warm runs, and the check value that `work` returns.

    The first run only warms up, unless it is so long that warming makes no difference.
    """
    times: list[float] = []
    while len(times) <= REPEATS and sum(times) < enough_seconds:
        start = time.perf_counter()
        check = work()
        times.append(time.perf_counter() - start)
    return {"seconds": median(times[1:] or times), "check": check}


def serve(jobs: dict[str, Any]) -> None:
    """Run the function that the command line names, and print its answer as JSON."""
    answer = jobs[sys.argv[1]](**json.loads(sys.argv[2]))
    print("\n" + json.dumps(answer))  # A peer's progress bar may have left the line open.
