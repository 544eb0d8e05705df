"""Benchmarks of iALS, of threads and of Dask workers."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import ENVIRONMENT, peer, recsys, show
from jobs import IALS, ITEM, USER, config_for, manifest, models, run_config, shared_split

PEERS = ("implicit", "irspack", "irspack, iALS++")
GOWALLA = IALS | {"alpha": 40, "regularization": 100, "iterations": 10}
"""The best of a few settings at 256 factors."""


def race(data: str, model: dict[str, Any]) -> None:
    """The check is nDCG@20. A peer is stopped once it is well behind the fastest."""
    job, limit = f"iALS, {model['factors']} factors, {model['iterations']} iterations, {data}", None
    mine = show(job, "recsys", models(data, model, metrics=["nDCG@20"], gain="binary"))
    for name in PEERS:
        figure = peer("ials.als", limit, peer=name, path=shared_split(data), model=model)
        show(job, name, figure, mine)
        limit = min(limit or 1e6, max(1.2 * figure.seconds + 5, 20))


def als() -> None:
    race("ml-1m", IALS | {"factors": 20})
    race("ml-1m", IALS | {"factors": 50})
    race("gowalla", GOWALLA | {"factors": 256})


def als_large() -> None:
    race("ml-20m", IALS | {"factors": 50})


def als_1024() -> None:
    race("gowalla", GOWALLA | {"factors": 1024})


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


def workers() -> None:
    job, model = "iALS, ml-20m", IALS | {"factors": 50}
    two = show(job, "2 threads", models("ml-20m", model, thread_count=2))
    with two_workers() as address:
        show(job, "2 Dask workers", models("ml-20m", model, scheduler=address), two)


def parallel() -> None:
    for name, model in {"Item kNN": ITEM, "User kNN": USER}.items():
        job = f"{name}, ml-20m"
        two = show(job, "2 threads", models("ml-20m", model, thread_count=2))
        show(job, "1 thread", models("ml-20m", model, thread_count=1), two)
        with two_workers() as address:
            show(job, "2 Dask workers", models("ml-20m", model, scheduler=address), two)
    recsys("cache", "clear")
    for side in ("first run", "unchanged rerun"):
        figure = run_config(config_for("ml-20m", ITEM, USER), "--no-report")
        show("Models computed, ml-20m", side, figure._replace(check=manifest()["work"]["computed"]))


GROUPS = [als, workers, als_large, als_1024, parallel]
