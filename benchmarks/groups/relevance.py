"""Benchmarks of relevance."""

from harness import ours, show
from jobs import RM2, models


def relevance() -> None:
    for neighborhood in ("knn", "ppc"):
        job = f"RM2 with {neighborhood}, ml-1m"
        mine = show(
            job, "recsys", models("ml-1m", RM2 | {"neighborhood": neighborhood}, threshold=0)
        )
        show(
            job,
            "dense NumPy",
            ours("relevance.dense_rm2", data="ml-1m", neighborhood=neighborhood),
            mine,
        )


GROUPS = [relevance]
