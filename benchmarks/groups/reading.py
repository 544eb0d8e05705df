"""Benchmarks of reading."""

from harness import ours, peer, recsys, show
from jobs import data_file


def loading() -> None:
    for data, options, needed in [
        ("netflix", {"names": ["user", "rating", "date"]}, [0, 1]),
        ("lastfm-1k", {"sep": "\t", "quoting": 3}, [0, 3]),
    ]:
        job, path = f"Load {data}", str(data_file(data))
        ours(
            "reading.loading", data=data
        )  # To compile, and to have the file in memory for every side.
        recsys("cache", "clear")
        first = show(job, "recsys", ours("reading.loading", data=data))
        show(job, "recsys, from the cache", ours("reading.loading", data=data), first)
        show(
            job, "recsys, with times", ours("reading.loading", data=data, method="temporal"), first
        )
        for side, more in {"pandas": {}, "pandas, two columns": {"usecols": needed}}.items():
            show(job, side, peer("pandas_read", path=path, options=options | more), first)


GROUPS = [loading]
