"""Choosing where blocks run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from recsys_cli.engine.blocks import Executor
from recsys_cli.support import threads
from recsys_cli.support.errors import InputError


@contextmanager
def executing(thread_count: int | None, scheduler: object = None) -> Iterator[Executor]:
    """`scheduler` is None, an address, or a Dask `Client` or cluster, which stays open."""
    with threads.using(thread_count), threads.serial_blas():
        if scheduler is None:
            yield Executor()
            return
        try:
            from recsys_cli.engine.cluster import connect
        except ImportError:
            raise InputError(
                '`--scheduler` needs Dask. In your clone of recsys, run: pip install ".[cluster]"'
            ) from None
        with connect(scheduler) as cluster:
            yield cluster
