"""The data and the kinds of job that groups of benchmarks share."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from harness import (
    DATA,
    HERE,
    REAL_DATA,
    WORK,
    Figure,
    ours,
    peer,
    recsys,
    show,
)
from shapes import FILES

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
    """A generated file, or a real set's folder. MovieLens 1M is real."""
    if data not in SHAPE_OF:
        name = data if (REAL_DATA / data).exists() else "samples"
        if not (DATA / name).exists():
            DATA.mkdir(parents=True, exist_ok=True)
            (DATA / name).symlink_to(REAL_DATA / name)
        return DATA / data / "ratings.dat" if data == "ml-1m" else DATA / name
    path = DATA / FILES[SHAPE_OF[data]][0]
    if not path.exists():
        ours("generate", shape=SHAPE_OF[data], folder=str(DATA))
    return path


def threshold_of(data: str) -> float:
    """Stars are relevant above 3, and every row of the published splits is."""
    return THRESHOLD if data in ("ml-1m", "ml-20m", "netflix") else 0


@cache
def shared_split(data: str) -> str:
    data_file(data)
    ours("share_split", data=data, threshold=threshold_of(data), path=str(WORK / data))
    return str(WORK / data)


def models(
    data: str, *settings: dict[str, Any], threshold: float | None = None, **more: Any
) -> Figure:
    data_file(data)
    threshold = threshold_of(data) if threshold is None else threshold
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


def config_for(data: str, *settings: dict[str, Any], **sections: Any) -> Path:
    config = {
        "dataset": {"path": str(data_file(data)), "threshold": THRESHOLD},
        "evaluation": {"metrics": ["P@10"]},
        "models": {f"M{n}": one for n, one in enumerate(settings)},
    }
    (WORK / "config.yaml").write_text(json.dumps(config | sections))
    return WORK / "config.yaml"
