"""Benchmarks of processes."""

import shutil

from harness import ENVIRONMENT, WORK, middle, ours, peer, recsys, show
from jobs import CONFIGS, ITEM, THRESHOLD, config_for, data_file, models, run_config


def whole() -> None:
    job, config = "Whole process, item kNN, ml-20m", config_for("ml-20m", ITEM)
    mine = middle([run_config(config, "--no-report", "--no-cache") for _ in range(3)])
    show(job, "recsys", mine)
    script = {"path": str(data_file("ml-20m")), "threshold": THRESHOLD, "settings": [ITEM]}
    theirs = middle([peer("whole_script", peer="similaripy", **script) for _ in range(3)])
    show(job, "pandas and similaripy", theirs, mine)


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


def scale() -> None:
    for data, config in {"lastfm-1k": "lastfm.yaml", "netflix": "netflix.yaml"}.items():
        data_file(data)
        figure = run_config(CONFIGS / config, "--no-cache")
        show(f"configs/{config}, whole process", "recsys", figure._replace(check=None))


GROUPS = [whole, untuned, scale]
