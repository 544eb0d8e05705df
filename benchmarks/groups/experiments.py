"""Tuning, recommending and conditions, through the command and the Python API."""

import json

import numpy as np
from harness import WORK, middle, ours, peer, recsys, show
from jobs import IALS, ITEM, USER, config_for, data_file, run_config, shared_split

QUICK = "--no-report", "--no-cache", "--quiet"


def tuning() -> None:
    """Each tuner searches its own space. The check is the best nDCG@10 that it finds."""
    data = "umap22-ml-1m"
    folder = data_file(data) / "0"
    for model in ("item-knn", "rp3beta", "ials"):
        job = f"50 trials of {model}, {data}"
        mine = show(job, "recsys", ours("experiments.tuning", folder=str(folder), model=model))
        theirs = peer("experiments.tuning", path=shared_split(data), model=model)
        show(job, "irspack", theirs, mine)


def recommending() -> None:
    for data, models in {"ml-1m": [ITEM, USER, IALS], "ml-20m": [ITEM, IALS]}.items():
        for model in models:
            job, config = f"{model['model']}, {data}", config_for(data, model)
            repeats = range(3 if data == "ml-1m" else 1)
            tested = show(job, "run", middle([run_config(config, *QUICK) for _ in repeats]))
            command = "recommend", config, "--out", WORK / "lists.csv", *QUICK[1:]
            show(job, "recommend, all users", middle([recsys(*command) for _ in repeats]), tested)
            if data == "ml-1m":
                show(job, "the same, explained", recsys(*command, "--explain"), tested)
            figure = ours("experiments.one_user", config=str(config))
            show(job, "one user in Python; check: seconds of a new history", figure)


def growth() -> None:
    """Each job at one and at ten times its size, through the Python API."""

    def ratings(users: int, items: int) -> dict[str, str]:
        rng, path = np.random.default_rng(0), WORK / f"growth-{users}-{items}.csv"
        size = 20 * max(users, items)
        rows = np.column_stack([rng.integers(users, size=size), rng.integers(items, size=size)])
        np.savetxt(path, rows, "%d", ",", header="user,item", comments="")
        return {"path": str(path)}

    demo, knn = {"name": "demo", "threshold": 3}, {"KNN": ITEM, "POP": {"model": "popularity"}}
    smoothed = ITEM | {"similarity": "probabilistic"}
    jobs = {
        "users": lambda n: {"dataset": ratings(20_000 * n, 2000), "models": knn},
        "users and items": lambda n: {"dataset": ratings(20_000 * n, 20_000 * n), "models": knn},
        "grid points": lambda n: {
            "dataset": demo,
            "models": {"A": smoothed | {"grid": {"mu": {"from": 1, "to": 100 * n, "step": 1}}}},
        },
        "trials": lambda n: {
            "dataset": demo,
            "models": {"A": ITEM | {"grid": {"shrinkage": {"from": 0, "to": 100}}}},
            "tuning": {"trials": 20 * n},
        },
        "conditions": lambda n: {
            "dataset": demo,
            "models": knn,
            "conditions": {f"Seed {seed}": {"seed": seed} for seed in range(4 * n)},
        },
        "groups": lambda n: {
            "dataset": demo,
            "models": knn,
            "evaluation": {"groups": {"users": {"quantiles": 4 * n}}},
        },
    }
    data_file("ml-1m")
    for name, config in jobs.items():
        small = None
        for times in (1, 10):
            (WORK / "config.yaml").write_text(json.dumps(config(times)))
            figure = ours("experiments.api", config=str(WORK / "config.yaml"))
            show(f"Growth in {name}", f"{times} times", figure, small)
            small = figure


GROUPS = [tuning, recommending, growth]
