"""Benchmarks of neighbors."""

import json

from harness import WORK, show
from jobs import (
    ITEM,
    RM2,
    SWEEP,
    USER,
    models,
    race,
    run_config,
)


def small() -> None:
    race("Item kNN", "ml-1m", [ITEM], ["similaripy", "irspack", "implicit"])
    race("User kNN", "ml-1m", [USER], ["similaripy", "irspack"])
    race("19 values of k, both sides", "ml-1m", SWEEP, ["similaripy, one search", "similaripy"])


def baselines() -> None:
    race("EASE", "ml-1m", [{"model": "ease", "regularization": 500}], ["irspack"])
    race("RP3beta", "ml-1m", [{"model": "rp3beta", "k": 100, "alpha": 1, "beta": 0.6}], ["irspack"])
    race("Item kNN of the profile", "ml-1m", [ITEM | {"neighbors_of": "profile"}], ["irspack"])


def large() -> None:
    race("Item kNN", "ml-20m", [ITEM], ["similaripy", "irspack", "implicit"])
    race("User kNN", "ml-20m", [USER], ["similaripy", "irspack"])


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


def sharing() -> None:
    smoothed = {"model": "user-knn", "similarity": "probabilistic", "k": 100, "mu": 200}
    normalized = {"normalized": True, "k": 10, "min_neighbors": 5}
    job = "User side, netflix, lists for one user in five"
    one = show(job, "HUB", models("netflix", USER, one_user_in=5))
    four = USER, smoothed, USER | normalized, smoothed | normalized
    show(job, "HUB, PUB, nHUB and nPUB", models("netflix", *four, one_user_in=5), one)


GROUPS = [small, baselines, large, sparse, sharing]
