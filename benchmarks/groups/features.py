"""Each feature as a whole command and as a Python call, on a small and a large real data set."""

import json
from typing import Any

from harness import WORK, ours, recsys, show
from jobs import ITEM, data_file

SMALL_GRID = ITEM | {"grid": {"k": [20, 100], "shrinkage": {"from": 0, "to": 100}}}
FEATURES: dict[str, dict[str, Any]] = {
    "Plain": {},
    "user-holdout": {"split": {"method": "user-holdout"}},
    "Held-out users": {"split": {"method": "held-out-users"}},
    "100 sampled candidates": {"evaluation": {"candidates": {"sampled": 100}}},
    "Groups and SNIPS-R": {
        "evaluation": {
            "metrics": ["SNIPS-R@10"],
            "propensities": {"gamma": 2},
            "groups": {"users": {"quantiles": 4}, "items": {"head": 0.2}},
        }
    },
    "12 trials": {"models": {"KNN": SMALL_GRID}, "tuning": {"trials": 12}},
    "3 conditions": {"conditions": {f"Seed {seed}": {"seed": seed} for seed in range(3)}},
}


def features() -> None:
    """The runs have item kNN, popularity unless they search, and no report."""
    config, out = WORK / "config.yaml", WORK / "features"
    datasets = {
        "coat": {"path": str(data_file("coat") / "train.ascii"), "format": "matrix"},
        "amazon-cds": {
            "path": str(data_file("amazon-cds") / "amazon-cds" / "train.txt.gz"),
            "format": "adjacency",
        },
    }
    for data, dataset in datasets.items():
        for name, sections in FEATURES.items():
            base = {"dataset": dataset, "models": {"KNN": ITEM, "POP": {"model": "popularity"}}}
            config.write_text(json.dumps(base | sections))
            command = "grid-search" if "tuning" in sections else "run"
            options = "--no-report", "--no-cache", "--out", out / name
            show(f"{name}, {data}", "command", recsys(command, config, *options))
            show(f"{name}, {data}", "Python", ours("experiments.api", config=str(config)))
        folder = out / "3 conditions"
        show(f"table, {data}", "command", recsys("table", folder, "--ours", "KNN"))
        show(f"plot, {data}", "command", recsys("plot", folder, "--out", out / "plots"))
        start = out / f"start-{data}"
        start.with_suffix(".yaml").unlink(missing_ok=True)
        options = "--data", dataset["path"], "--set", f"format={dataset['format']}"
        show(f"init --data, {data}", "command", recsys("init", start, *options))


GROUPS = [features]
