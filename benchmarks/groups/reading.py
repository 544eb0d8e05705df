"""Benchmarks of reading."""

from harness import DATA, ours, peer, show
from jobs import data_file


def loading() -> None:
    """The largest public layouts. pandas only parses, while recsys also indexes and sorts."""
    for data, options, needed in [
        ("ml-20m", {"skiprows": 1}, [0, 1, 2]),
        ("netflix", {"names": ["user", "rating", "date"]}, [0, 1]),
        ("lastfm-1k", {"sep": "\t", "quoting": 3}, [0, 3]),
    ]:
        job, path = f"Load {data}", str(data_file(data))
        ours("reading.loading", name=data, cached=True)  # Fills the cache, and the system's too.
        first = show(job, "recsys", ours("reading.loading", name=data))
        show(job, "recsys, from the cache", ours("reading.loading", name=data, cached=True), first)
        show(
            job, "recsys, with times", ours("reading.loading", name=data, method="temporal"), first
        )
        theirs = peer("pandas_read", path=path, options=options | {"usecols": needed})
        show(job, "pandas, the same columns", theirs, first)


def formats() -> None:
    """Each format at a usual size and at ten times that."""
    for suffix, layout, rows in [
        ("jsonl", "table", 1_000_000),
        ("xlsx", "table", 104_857),
        ("mtx", "table", 1_000_000),
        ("txt", "adjacency", 1_000_000),
    ]:
        figure = None
        for size in (rows, 10 * rows):
            path = DATA / "formats" / f"{size}.{suffix}"
            if not path.exists():
                ours("reading.sample_file", path=str(path), rows=size)
            loaded = ours("reading.loading", path=str(path), format=layout, duplicates="latest")
            name = layout if suffix == "txt" else suffix
            figure = show(f"Load {name}, {size:,} rows", "recsys", loaded, figure)


GROUPS = [loading, formats]
