"""Benchmarks of results."""

from harness import WORK, Figure, ours, show
from jobs import ITEM, config_for, manifest, run_config


def statistics() -> None:
    job = "Compare 12 models, 500,000 users"
    mine = show(
        job, "recsys, from the folder", ours("results.comparing", users=500_000, scipy=False)
    )
    show(job, "SciPy, in memory", ours("results.comparing", users=500_000, scipy=True), mine)
    for data in ("ml-1m", "ml-20m"):
        figure = run_config(config_for(data, ITEM, {"model": "popularity"}))
        size, timings = (WORK / "results/report.html").stat().st_size, manifest()["timings"]
        show(
            f"Report of 2 models, {data}",
            "check: bytes",
            Figure(timings["report"], figure.peak_gb, size),
        )
        show(
            f"Writing tables of 2 models, {data}",
            "recsys",
            Figure(timings["write"], figure.peak_gb),
        )


GROUPS = [statistics]
