"""Benchmarks of ials."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from harness import ENVIRONMENT, recsys, show
from jobs import IALS, ITEM, USER, config_for, manifest, models, race, run_config


def als() -> None:
    race("iALS, 20 factors", "ml-1m", [IALS | {"factors": 20}], ["irspack", "implicit"])
    race("iALS, 50 factors", "ml-20m", [IALS | {"factors": 50}], ["irspack", "implicit"])


@contextmanager
def two_workers() -> Iterator[str]:
    address, dask = "tcp://127.0.0.1:18786", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", "18786", *local]]
    commands += [[*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2
    started = [subprocess.Popen(c, env=ENVIRONMENT, stderr=subprocess.DEVNULL) for c in commands]
    try:
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address
    finally:
        for one in started:
            one.kill()


def parallel() -> None:
    for name, model in {"Item kNN": ITEM, "User kNN": USER, "iALS": IALS | {"factors": 50}}.items():
        job = f"{name}, ml-20m"
        two = show(job, "2 threads", models("ml-20m", model, thread_count=2))
        show(job, "1 thread", models("ml-20m", model, thread_count=1), two)
        with two_workers() as address:
            show(job, "2 Dask workers", models("ml-20m", model, scheduler=address), two)
    recsys("cache", "clear")
    for side in ("first run", "unchanged rerun"):
        figure = run_config(config_for("ml-20m", ITEM, USER), "--no-report")
        show("Models computed, ml-20m", side, figure._replace(check=manifest()["work"]["computed"]))


GROUPS = [als, parallel]
