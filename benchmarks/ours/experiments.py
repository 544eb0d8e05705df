"""recsys's side of the benchmarks of tuning, recommending and conditions."""

import time
from pathlib import Path
from statistics import median
from typing import Any

from harness import WORK
from timing import repeat, serve

import recsys_cli

OPTIONS: dict[str, Any] = {"out": WORK / "api", "report": False, "cache": False, "quiet": True}


def tuning(folder: str, model: str) -> dict[str, Any]:
    """The time includes reading, the winner's refit and the result folder."""
    config = {
        "split": {"method": "given", "train": f"{folder}/train.tsv", "test": f"{folder}/test.tsv"},
        "evaluation": {"metrics": ["nDCG@10"], "gain": "binary"},
        "models": {"M": {"model": model, "grid": "auto"}},
        "tuning": {"method": "tpe", "trials": 50, "select_on": "test"},
    }
    recsys_cli.run(config, **OPTIONS)
    start = time.perf_counter()
    value = recsys_cli.grid_search(config, **OPTIONS).value[0]
    return {"seconds": time.perf_counter() - start, "check": float(value)}


def one_user(config: str) -> dict[str, Any]:
    model = recsys_cli.fit(config, quiet=True)
    history = model.recommend(users=1, n=20).item.tolist()

    def typical(ask: Any) -> float:
        times = []
        for user in range(1, 101):
            start = time.perf_counter()
            ask(user)
            times.append(time.perf_counter() - start)
        return median(times)

    known = typical(lambda user: model.recommend(users=user))
    return {"seconds": known, "check": typical(lambda _: model.recommend(history=history))}


def api(config: str) -> dict[str, Any]:
    command = recsys_cli.grid_search if '"grid"' in Path(config).read_text() else recsys_cli.run
    return repeat(lambda: float(command(config, **OPTIONS).value[0]), enough_seconds=3)


if __name__ == "__main__":
    serve(globals())
