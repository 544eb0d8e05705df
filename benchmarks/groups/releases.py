"""Every model of the first release, and its loading, beside today's."""

import json
import sys
from typing import Any

import yaml
from harness import HERE, RELEASE_PYTHON, middle, process, show
from jobs import CONFIGS, IALS, ITEM, RM2, SWEEP, THRESHOLD, USER, data_file

KNN = {"neighborhood": "knn"}
EVERY = {"k": "all"}
NORMALIZED = {"normalized": True, "min_neighbors": 5}
JOBS = {
    "Popularity": [{"model": "popularity"}],
    "Item kNN": [ITEM],
    "User kNN": [USER],
    "iALS": [IALS | {"factors": 50}],
    "RM1 with kNN": [{"model": "rm1"} | KNN],
    "RM2 with kNN": [RM2 | KNN],
    "RM2 with PPC": [RM2],
}
SMALL_JOBS = {
    "RM1 with PPC": [{"model": "rm1"}],
    "iALS, 20 factors": [IALS | {"factors": 20}],
    "EASE": [{"model": "ease", "regularization": 500}],
    "RP3beta": [{"model": "rp3beta", "k": 100, "alpha": 1, "beta": 0.6}],
    "Item kNN of the profile": [ITEM | {"neighbors_of": "profile"}],
    "19 values of k": SWEEP,
    "Item kNN, every neighbour": [ITEM | EVERY],
    "Item kNN, every neighbour, normalised": [ITEM | EVERY | NORMALIZED],
    "User kNN, every neighbour": [USER | EVERY],
    "User kNN, every neighbour, normalised": [USER | EVERY | NORMALIZED],
}


def beside(job: str, config: dict[str, Any], stage: str = "models", rounds: int = 3) -> None:
    """The two sides take turns, so that a slow spell of the machine falls on both."""
    data_file(data := config["dataset"]["name"])
    job, arguments = f"{job}, {data}", ("-I", HERE / "stages.py", json.dumps(config), stage)
    sides = sys.executable, RELEASE_PYTHON
    ours, theirs = zip(*([process(side, *arguments) for side in sides] for _ in range(rounds)))
    show(job, "0.1.0", middle(list(theirs)), show(job, "recsys", middle(list(ours))))


def config_of(data: str, settings: list[dict[str, Any]], metric: str = "P@10") -> dict[str, Any]:
    return {
        "dataset": {"name": data, "threshold": 0 if data == "lastfm-1k" else THRESHOLD},
        "evaluation": {"metrics": [metric]},
        "models": {f"M{n}": one for n, one in enumerate(settings)},
    }


def release() -> None:
    for job, settings in (JOBS | SMALL_JOBS).items():
        beside(job, config_of("ml-1m", settings))
    beside("Item kNN, cutoff 1,000", config_of("ml-1m", [ITEM], "P@1000"))
    for name in ("ml1m.yaml", "ml1m-bias.yaml"):
        beside(name, yaml.safe_load((CONFIGS / name).read_text(encoding="utf-8")))


def release_large() -> None:
    for job, settings in JOBS.items():
        beside(job, config_of("ml-20m", settings), rounds=1)
    beside("Item kNN, cutoff 1,000", config_of("ml-20m", [ITEM], "P@1000"), rounds=1)
    lastfm = yaml.safe_load((CONFIGS / "lastfm.yaml").read_text(encoding="utf-8"))
    beside("lastfm.yaml", lastfm, rounds=1)


def release_loading() -> None:
    for data in ("ml-1m", "ml-20m", "lastfm-1k", "netflix"):
        beside("Load", config_of(data, JOBS["Popularity"]), "load")


GROUPS = [release, release_large, release_loading]
