"""Benchmarks of user kNN, item kNN and RP3beta."""

from harness import ours, show
from jobs import ITEM, SWEEP, USER, models, race

RP3BETA = {"model": "rp3beta", "k": 100, "alpha": 1, "beta": 0.6, "normalized": True}
ITEM_PEERS = ["similaripy", "irspack", "implicit"]
PEERS = ["similaripy", "irspack"]
"""implicit has neither user kNN nor RP3beta."""


def _three_models(data: str, rp3beta: dict[str, object] = RP3BETA) -> None:
    race("Item kNN", data, [ITEM], ITEM_PEERS)
    race("User kNN", data, [USER], PEERS)
    race(f"RP3beta, k {rp3beta['k']}", data, [rp3beta], PEERS)


def small() -> None:
    _three_models("ml-1m")
    race("Item kNN of the profile", "ml-1m", [ITEM | {"neighbors_of": "profile"}], ITEM_PEERS)


def sweep() -> None:
    """irspack and implicit cannot reuse a search, and are slower than similaripy at each k."""
    race("19 values of k, both sides", "ml-1m", SWEEP, ["similaripy, one search", "similaripy"])


def gowalla() -> None:
    _three_models("gowalla", RP3BETA | {"k": 777, "alpha": 0.5663562, "beta": 0.0010854})


def sparse() -> None:
    for data in ("citeulike-a", "allrecipes", "amazon-cds"):
        _three_models(data)


def large() -> None:
    race("Item kNN", "ml-20m", [ITEM], ITEM_PEERS)
    race("User kNN", "ml-20m", [USER], PEERS)
    race("RP3beta", "ml-20m", [RP3BETA], PEERS)


def knn_growth() -> None:
    """Each job at one and at ten times its size."""
    for name, model in {"Item kNN": ITEM, "User kNN": USER, "RP3beta": RP3BETA}.items():
        job, sizes = f"{name}, very sparse data", (100_000, 1_000_000)
        few, many = (ours("neighbors.very_sparse", size=size, settings=model) for size in sizes)
        show(job, "100,000 users and items", few)
        show(job, "1,000,000 users and items", many, few)
    smoothed, job = ITEM | {"similarity": "probabilistic"}, "A grid of mu, item kNN, ml-100k"
    few, many = (
        models("ml-100k", *(smoothed | {"mu": mu} for mu in range(points)))
        for points in (100, 1000)
    )
    show(job, "100 points", few)
    show(job, "1,000 points", many, few)


def knn_protocols() -> None:
    job = "Item kNN, ml-20m"
    usual = show(job, "cutoff 10", models("ml-20m", ITEM))
    show(job, "cutoff 1,000", models("ml-20m", ITEM, metrics=["P@1000"]), usual)
    show(job, "100 sampled candidates", models("ml-20m", ITEM, candidates={"sampled": 100}), usual)


def sharing() -> None:
    smoothed = {"model": "user-knn", "similarity": "probabilistic", "k": 100, "mu": 200}
    normalized = {"normalized": True, "k": 10, "min_neighbors": 5}
    job = "User side, netflix, lists for one user in five"
    one = show(job, "HUB", models("netflix", USER, one_user_in=5))
    four = USER, smoothed, USER | normalized, smoothed | normalized
    show(job, "HUB, PUB, nHUB and nPUB", models("netflix", *four, one_user_in=5), one)


GROUPS = [small, sweep, gowalla, sparse, large, knn_growth, knn_protocols, sharing]
