"""Benchmarks of EASE, SLIM, PureSVD and GF-CF, at their published parameters."""

import json
from typing import Any

from harness import WORK, middle, peer, show
from jobs import data_file, models, run_config, shared_split

SLIM = {
    "umap22-ml-1m": {"model": "slim", "k": 518, "alpha": 0.2978543, "l1_ratio": 4.2e-5},
    "umap22-epinions": {"model": "slim", "k": 663, "alpha": 0.0486771, "l1_ratio": 1.08e-5},
}


def _race(job: str, data: str, settings: dict[str, Any], *peers: str) -> None:
    job = f"{job}, {data}"
    mine = show(job, "recsys", models(data, settings))
    for name in peers:
        figure = peer("linear.model", peer=name, path=shared_split(data), settings=settings)
        show(job, name, figure, mine)


def slim() -> None:
    for data, settings in SLIM.items():
        _race("SLIM", data, settings, "irspack")


def ease() -> None:
    for data in SLIM:
        _race("EASE", data, {"model": "ease", "regularization": 238.5621338}, "irspack")
    data_file("lastfm-2k")
    config, job, first = WORK / "config.yaml", "Whole process, lastfm-2k", None
    for model in ("popularity", "ease"):
        sections = {"dataset": {"name": "lastfm-2k"}, "models": {"M": {"model": model}}}
        config.write_text(json.dumps(sections))
        figure = middle([run_config(config, "--no-report", "--no-cache") for _ in range(3)])
        show(job, model, figure, first)
        first = figure


def spectral() -> None:
    """irspack's singular vectors are randomised, and so only approximate."""
    _race("PureSVD", "gowalla", {"model": "pure-svd", "factors": 256}, "SciPy", "irspack")
    _race("GF-CF", "gowalla", {"model": "gf-cf", "factors": 256, "alpha": 0.3}, "SciPy")


def linear_large() -> None:
    """The peer would need a dense matrix of all pairs of items for these."""
    _race("SLIM", "gowalla", {"model": "slim", "k": "all", "alpha": 0.005, "l1_ratio": 1e-6})
    _race("EASE", "gowalla", {"model": "ease", "regularization": 80})
    _race("EASE", "lastfm-1k", {"model": "ease"})


GROUPS = [slim, ease, spectral, linear_large]
