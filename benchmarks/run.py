"""Time recsys beside its peers: `python benchmarks/run.py [GROUP ...]`, or `make bench`."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from harness import DATA, ENVIRONMENT, HERE, WORK, Figure, middle, ours, peer, recsys, show
from shapes import FILES

from recsys_cli.data import store

THRESHOLD = 3
PATIENCE = 1.2
"""A peer is stopped once it has taken this many times as long as the fastest (and 45 seconds)."""
SHAPE_OF = {"ml-20m": "20m", "netflix": "netflix", "lastfm-1k": "lastfm"}
CONFIGS = HERE.parent / "configs"
ITEM, USER = {"model": "item-knn", "k": 100}, {"model": "user-knn", "k": 100}
KS = [*range(10, 100, 10), *range(100, 1001, 100)]
SWEEP = [model | {"k": k} for model in (USER, ITEM) for k in KS]
IALS = {"model": "ials", "alpha": 1, "regularization": 0.1, "iterations": 20}
RM2 = {"model": "rm2", "smoothing": "absolute-discounting", "delta": 0.1}


@cache
def data_file(data: str) -> Path:
    """MovieLens 1M is real. The others are generated."""
    if data == "ml-1m":
        source = store.obtain(data, "ratings.dat").paths[0]
        (DATA / data).mkdir(parents=True, exist_ok=True)
        return Path(shutil.copyfile(source, DATA / data / source.name))
    path = DATA / FILES[SHAPE_OF[data]][0]
    if not path.exists():
        ours("generate", shape=SHAPE_OF[data], folder=str(DATA))
    return path


@cache
def shared_split(data: str) -> str:
    data_file(data)
    ours("share_split", data=data, threshold=THRESHOLD, path=str(WORK / data))
    return str(WORK / data)


def models(
    data: str, *settings: dict[str, Any], threshold: float = THRESHOLD, **more: Any
) -> Figure:
    data_file(data)
    return ours("models", data=data, threshold=threshold, settings=settings, **more)


def race(job: str, data: str, settings: list[dict[str, Any]], peers: list[str]) -> None:
    job, limit = f"{job}, {data}", None
    mine = show(job, "recsys", models(data, *settings))
    for name in peers:
        figure = peer("models", limit, peer=name, path=shared_split(data), settings=settings)
        show(job, name, figure, mine)
        limit = min(limit or 1e6, max(PATIENCE * figure.seconds, 45))


def run_config(config: Path, *options: object) -> Figure:
    figure = recsys("run", config, "--out", WORK / "results", "--quiet", *options)
    return figure._replace(
        check=float((WORK / "results/metrics.csv").read_text().split()[1].split(",")[2])
    )


def manifest() -> dict[str, Any]:
    return json.loads((WORK / "results/manifest.json").read_text())


def config_for(data: str, *settings: dict[str, Any]) -> Path:
    config = {
        "dataset": {"path": str(data_file(data)), "threshold": THRESHOLD},
        "evaluation": {"metrics": ["P@10"]},
        "models": {f"M{n}": one for n, one in enumerate(settings)},
    }
    (WORK / "config.yaml").write_text(json.dumps(config))
    return WORK / "config.yaml"


def small() -> None:
    race("Item kNN", "ml-1m", [ITEM], ["similaripy", "irspack", "implicit"])
    race("User kNN", "ml-1m", [USER], ["similaripy", "irspack"])
    race("19 values of k, both sides", "ml-1m", SWEEP, ["similaripy, one search", "similaripy"])


def baselines() -> None:
    race("EASE", "ml-1m", [{"model": "ease", "regularization": 500}], ["irspack"])
    race("RP3beta", "ml-1m", [{"model": "rp3beta", "k": 100, "alpha": 1, "beta": 0.6}], ["irspack"])
    race("Item kNN of the profile", "ml-1m", [ITEM | {"neighbors_of": "profile"}], ["irspack"])


def relevance() -> None:
    for neighborhood in ("knn", "ppc"):
        job = f"RM2 with {neighborhood}, ml-1m"
        mine = show(
            job, "recsys", models("ml-1m", RM2 | {"neighborhood": neighborhood}, threshold=0)
        )
        show(job, "dense NumPy", ours("dense_rm2", data="ml-1m", neighborhood=neighborhood), mine)


def large() -> None:
    race("Item kNN", "ml-20m", [ITEM], ["similaripy", "irspack", "implicit"])
    race("User kNN", "ml-20m", [USER], ["similaripy", "irspack"])


def als() -> None:
    race("iALS, 20 factors", "ml-1m", [IALS | {"factors": 20}], ["irspack", "implicit"])
    race("iALS, 50 factors", "ml-20m", [IALS | {"factors": 50}], ["irspack", "implicit"])


def whole() -> None:
    job, config = "Whole process, item kNN, ml-20m", config_for("ml-20m", ITEM)
    mine = middle([run_config(config, "--no-report", "--no-cache") for _ in range(3)])
    show(job, "recsys", mine)
    script = {"path": str(data_file("ml-20m")), "threshold": THRESHOLD, "settings": [ITEM]}
    theirs = middle([peer("whole_script", peer="similaripy", **script) for _ in range(3)])
    show(job, "pandas and similaripy", theirs, mine)


def loading() -> None:
    for data, options, needed in [
        ("netflix", {"names": ["user", "rating", "date"]}, [0, 1]),
        ("lastfm-1k", {"sep": "\t", "quoting": 3}, [0, 3]),
    ]:
        job, path = f"Load {data}", str(data_file(data))
        ours("loading", data=data)  # To compile, and to have the file in memory for every side.
        recsys("cache", "clear")
        first = show(job, "recsys", ours("loading", data=data))
        show(job, "recsys, from the cache", ours("loading", data=data), first)
        show(job, "recsys, with times", ours("loading", data=data, method="temporal"), first)
        for side, more in {"pandas": {}, "pandas, two columns": {"usecols": needed}}.items():
            show(job, side, peer("pandas_read", path=path, options=options | more), first)


def scale() -> None:
    for data, config in {"lastfm-1k": "lastfm.yaml", "netflix": "netflix.yaml"}.items():
        data_file(data)
        figure = run_config(CONFIGS / config, "--no-cache")
        show(f"configs/{config}, whole process", "recsys", figure._replace(check=None))


def sharing() -> None:
    smoothed = {"model": "user-knn", "similarity": "probabilistic", "k": 100, "mu": 200}
    normalized = {"normalized": True, "k": 10, "min_neighbors": 5}
    job = "User side, netflix, lists for one user in five"
    one = show(job, "HUB", models("netflix", USER, one_user_in=5))
    four = USER, smoothed, USER | normalized, smoothed | normalized
    show(job, "HUB, PUB, nHUB and nPUB", models("netflix", *four, one_user_in=5), one)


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


def statistics() -> None:
    job = "Compare 12 models, 500,000 users"
    mine = show(job, "recsys, from the folder", ours("comparing", users=500_000, scipy=False))
    show(job, "SciPy, in memory", ours("comparing", users=500_000, scipy=True), mine)
    for data in ("ml-1m", "ml-20m"):
        figure = run_config(config_for(data, ITEM, {"model": "popularity"}))
        size, timings = (WORK / "results/report.html").stat().st_size, manifest()["timings"]
        show(
            f"Report of 2 models, {data}",
            "check: bytes",
            Figure(timings["report"], figure.peak_gb, size),
        )
        show(
            f"Writing tables of 2 models, {data}",
            "recsys",
            Figure(timings["write"], figure.peak_gb),
        )


def untuned() -> None:
    show("Start-up", "recsys --help", middle([recsys("--help") for _ in range(5)]))
    demo = CONFIGS / "demo.yaml", "--no-cache", "--no-report"
    show("Demo without report", "warm", middle([run_config(*demo) for _ in range(3)]))
    shutil.rmtree(WORK / "numba", ignore_errors=True)
    ENVIRONMENT["NUMBA_CACHE_DIR"] = str(WORK / "numba")
    show("Demo without report", "first run, compiling", run_config(*demo))
    del ENVIRONMENT["NUMBA_CACHE_DIR"]
    for method in ("holdout", "kfold", "temporal", "leave-last-out"):
        show("Splitting ml-20m", method, ours("splitting", data="ml-20m", method=method))
    for data in ("ml-1m", "ml-20m"):
        for candidates in ("test-items", "training-items", "test-ratings"):
            show(f"Item kNN, {data}", candidates, models(data, ITEM, candidates=candidates))
        for metric in ("nDCG@100", "nDCG@1000"):
            show(f"Item kNN, {data}", metric, models(data, ITEM, metrics=[metric]))
        for model in ("rm1", "rm2"):
            figure = models(data, {"model": model, "neighborhood": "knn"})
            show(f"{model.upper()}, {data}", "knn", figure)
    show("RM1, ml-1m", "ppc", models("ml-1m", {"model": "rm1"}))
    show("RM2, ml-20m", "ppc", models("ml-20m", {"model": "rm2"}))


def sparse() -> None:
    pairs = WORK / "pairs.csv"
    pairs.write_text("".join(f"{u},{u // 2}\n{u},{200_000 + u}\n" for u in range(200_000)))
    config = {
        "dataset": {"path": str(pairs)},
        "models": {"U": USER, "I": ITEM, "RM2": RM2 | {"neighborhood": "knn"}},
    }
    (WORK / "config.yaml").write_text(json.dumps(config))
    figure = run_config(WORK / "config.yaml", "--no-cache", "--no-report")
    show("200,000 users in pairs", "both kNN and RM2, whole process", figure)


GROUPS = [
    small,
    baselines,
    relevance,
    large,
    als,
    whole,
    loading,
    parallel,
    statistics,
    untuned,
    sparse,
    scale,
    sharing,
]

if __name__ == "__main__":
    by_name = {group.__name__: group for group in GROUPS}
    if set(sys.argv[1:]) - set(by_name):
        raise SystemExit(f"The groups are: {', '.join(by_name)}")
    print("| Job | Side | Seconds | Ratio | Peak GB | Check |\n|:--|:--|--:|--:|--:|--:|")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
