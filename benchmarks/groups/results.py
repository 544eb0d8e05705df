"""Benchmarks of results."""

from harness import Figure, ours, show
from jobs import config_for, manifest, run_config


def statistics() -> None:
    show("Compare 12 models, 100,000 users", "recsys", ours("results.comparing", users=100_000))


def result_scaling() -> None:
    """Each job at 1 and 10 times its size."""
    for job, size, count in [
        ("recording", "points", 500),
        ("scaling", "conditions", 2),
        ("scaling", "groups", 20),
    ]:
        small = show(f"{count} {size}", "recsys", ours(f"results.{job}", **{size: count}))
        show(f"{10 * count} {size}", "recsys", ours(f"results.{job}", **{size: 10 * count}), small)


def long_lists() -> None:
    config = config_for("ml-20m", {"model": "popularity"}, evaluation={"metrics": ["R@1000"]})
    job = "Popularity at a cutoff of 1,000, ml-20m"
    figure = show(job, "whole process", run_config(config, "--no-report", "--no-cache"))
    show(job, "writing the folder", Figure(manifest()["timings"]["write"], figure.peak_gb))


GROUPS = [statistics, result_scaling, long_lists]
