"""Ordered, bounded parallel maps. Kernels are serial, so this is the only local parallelism."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from recsys_cli.support import limits

T = TypeVar("T")
R = TypeVar("R")

# Unset inside the pool's own threads, so a nested map runs in line and cannot deadlock.
_pool: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("pool", default=None)


def cores() -> int:
    """How many cores this process may use, within its container's or job's limits."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, math.ceil(min(own or 1, limits.cores())))


def serial_blas() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread from now on. More would fight ours and vary its rounding."""
    return _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(1)
def _libraries(module_count: int) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, so only an import makes it happen again."""
    return ThreadpoolController()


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
    """`map`, with at most `ahead` items a thread in flight. A single item runs in line."""
    pool = _pool.get()
    if pool is None or pool[1] == 1 or (isinstance(items, Sized) and len(items) == 1):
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
