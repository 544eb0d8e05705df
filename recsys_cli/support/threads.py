"""Ordered, bounded parallel maps. Kernels are serial, so this is the only local parallelism."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Unset inside the pool's own threads, so a nested map runs in line and cannot deadlock.
_pool: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("pool", default=None)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count() -> int:
    """How many threads `imap` would use here."""
    pool = _pool.get()
    return pool[1] if pool else 1


@contextmanager
def using(threads: int | None) -> Iterator[None]:
    """Give `imap` this many threads (default: one a core)."""
    threads = threads or cores()
    executor = ThreadPoolExecutor(threads)
    token = _pool.set((executor, threads))
    try:
        yield
    finally:
        _pool.reset(token)
        executor.shutdown(wait=False, cancel_futures=True)


def imap(function: Callable[[T], R], items: Iterable[T], ahead: int = 2) -> Iterator[R]:
    """`map`, with at most `ahead` items a thread in flight."""
    pool = _pool.get()
    if pool is None or pool[1] == 1:
        yield from map(function, items)
        return
    executor, threads = pool
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(executor.submit(function, item))
        if len(pending) > ahead * threads:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def each(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    return list(imap(function, items, ahead=8))
