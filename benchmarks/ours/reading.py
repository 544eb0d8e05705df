"""recsys's side of the benchmarks of reading."""

import time
from pathlib import Path
from typing import Any

import shapes
from timing import serve

from recsys_cli.data.loading import load
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache


def loading(method: str = "holdout", cached: bool = False, **dataset: Any) -> dict[str, Any]:
    """One load. The check is the number of rows read."""
    load(Dataset(name="demo"), Splitting(), Cache(enabled=False))
    start = time.perf_counter()
    with threads.using(None):
        data = load(Dataset(**dataset), Splitting(method=method), Cache(enabled=cached))
    return {"seconds": time.perf_counter() - start, "check": data.report.rows["read"]}


def sample_file(path: str, rows: int) -> None:
    shapes.write_sample(Path(path), rows)


if __name__ == "__main__":
    serve(globals())
