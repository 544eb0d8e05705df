"""Whole runs with their report, and `recsys plot`."""

import json

from harness import RELEASE_PYTHON, WORK, middle, process, recsys, show
from jobs import CONFIGS, data_file


def report() -> None:
    """The sides take turns, after one run each that compiles."""
    data_file("ml-1m")
    for config in (CONFIGS / "demo.yaml", CONFIGS / "ml1m.yaml"):
        command = "run", config, "--no-cache", "--quiet", "--out"
        rounds = [
            (
                recsys(*command, WORK / "report-bare", "--no-report"),
                recsys(*command, WORK / "report"),
                process(
                    RELEASE_PYTHON, "-I", "-m", "recsys_cli", *command, WORK / "report-release"
                ),
            )
            for _ in range(6)
        ]
        bare, whole, release = (middle(list(side)) for side in zip(*rounds[1:]))
        job = f"Run with the report, {config.name}"
        show(job, "recsys", whole)
        show(job, "recsys, without the report", bare, whole)
        show(job, "first release", release, whole)


def plots() -> None:
    """Every figure of a folder of conditions, at one and at ten times the size."""
    first = None
    for conditions, groups in ((2, 2), (20, 2), (2, 20)):
        config = {
            "dataset": {"name": "demo", "threshold": 3},
            "evaluation": {"groups": {"users": {"quantiles": groups}}},
            "models": {f"kNN {k}": {"model": "item-knn", "k": k} for k in (5, 20, 100)},
            "conditions": {f"Seed {seed}": {"seed": seed} for seed in range(conditions)},
        }
        (WORK / "config.yaml").write_text(json.dumps(config))
        folder = WORK / f"plot-{conditions}-{groups}"
        recsys("run", WORK / "config.yaml", "--no-report", "--quiet", "--out", folder)
        figure = recsys("plot", folder, "--out", WORK / "plots")
        show("recsys plot", f"{conditions} conditions, {groups} groups", figure, first)
        first = first or figure


GROUPS = [report, plots]
