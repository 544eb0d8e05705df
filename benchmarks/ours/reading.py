"""recsys's side of the benchmarks of reading."""

import time
from typing import Any

from timing import serve

from recsys_cli.data.loading import load
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache


def loading(data: str, method: str = "holdout") -> dict[str, Any]:
    """One load through the cache. The check is the number of rows read."""
    load(Dataset(name="demo"), Splitting(), Cache())
    start = time.perf_counter()
    with threads.using(None):
        _, account = load(Dataset(name=data), Splitting(method=method), Cache())
    return {"seconds": time.perf_counter() - start, "check": account.rows["read"]}


if __name__ == "__main__":
    serve(globals())
