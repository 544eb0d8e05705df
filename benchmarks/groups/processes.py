"""Whole processes: start-up, first runs and the largest data."""

import json
import shutil
from typing import Any

from harness import ENVIRONMENT, RELEASE_PYTHON, WORK, Figure, middle, peer, process, recsys, show
from jobs import CONFIGS, ITEM, RM2, THRESHOLD, config_for, data_file, run_config


def whole() -> None:
    show("Start-up", "recsys --help", middle([recsys("--help") for _ in range(5)]))
    for data, repeats in {"ml-1m": 7, "ml-20m": 3}.items():
        job, config = f"Whole process, item kNN, {data}", config_for(data, ITEM)
        mine = middle([run_config(config, "--no-report", "--no-cache") for _ in range(repeats)])
        show(job, "recsys", mine)
        script = {"path": str(data_file(data)), "threshold": THRESHOLD, "settings": [ITEM]}
        runs = [peer("whole_script", peer="similaripy", **script) for _ in range(repeats)]
        show(job, "pandas and similaripy", middle(runs), mine)


def first_runs() -> None:
    """Each side starts without compiled kernels."""
    data_file("ml-1m")
    relevance = WORK / "relevance.yaml"
    models: dict[str, Any] = {"A": RM2, "B": {"model": "rm1", "neighborhood": "knn"}}
    relevance.write_text(json.dumps({"dataset": {"name": "demo"}, "models": models}))
    before = ENVIRONMENT.copy()

    def cold() -> None:
        shutil.rmtree(WORK / "numba", ignore_errors=True)
        ENVIRONMENT["NUMBA_CACHE_DIR"] = str(WORK / "numba")

    def release(*arguments: object) -> Figure:
        return process(RELEASE_PYTHON, "-I", "-m", "recsys_cli", *arguments)

    for config in (CONFIGS / "demo.yaml", CONFIGS / "ml1m.yaml", relevance):
        job, mine = f"First run with the report, {config.name}", None
        for side, command in {"recsys": recsys, "first release": release}.items():
            cold()
            figure = command("run", config, "--no-cache", "--out", WORK / f"first-{side}")
            mine = mine or figure
            show(job, side, figure, None if figure is mine else mine)
    ENVIRONMENT.clear()
    ENVIRONMENT.update(before)


def scale() -> None:
    for data, config in {"lastfm-1k": "lastfm.yaml", "netflix": "netflix.yaml"}.items():
        data_file(data)
        figure = run_config(CONFIGS / config, "--no-cache")
        show(f"configs/{config}, whole process", "recsys", figure._replace(check=None))


GROUPS = [whole, first_runs, scale]
