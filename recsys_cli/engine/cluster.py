"""Blocks on Dask distributed. This module is imported only when a scheduler is given."""

import logging
import math
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from itertools import pairwise
from typing import Any

import cloudpickle
import distributed

from recsys_cli.engine.blocks import BlockResult, Executor, R, T
from recsys_cli.engine.shipping import Aligned, pack, require_same, run_blocks, version
from recsys_cli.models.plugin_files import plugin_modules
from recsys_cli.models.work import Block, BlockFunction
from recsys_cli.support.console import counted, log
from recsys_cli.support.errors import InputError, RecsysError

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 60
ATTEMPTS = 5
MAX_JOBS = 4
TASKS_PER_THREAD = 8
TASK_SECONDS = 0.25
"""A task takes Dask milliseconds, so blocks that were quick last time go in fewer tasks."""


@contextmanager
def connect(scheduler: object) -> Iterator["Cluster"]:
    """`scheduler` is an address, a `Client` or a cluster. The last two are left as they were."""
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(client, distributed.Client):
            client = stack.enter_context(_client_of(scheduler))
        elif client.status != "running" or client.asynchronous:
            raise InputError("The Dask `Client` is closed or asynchronous. Pass an ordinary one.")
        stack.callback(setattr, client, "direct_to_workers", client.direct_to_workers)
        cluster = Cluster(client)
        # Dask's memory manager would drop the workers' copies of an array between two stages.
        if client.amm.running():
            client.amm.stop()
            stack.callback(lambda: client.status == "running" and client.amm.start())
        yield cluster


@contextmanager
def _client_of(scheduler: object) -> Iterator[Any]:
    if isinstance(scheduler, str):
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Start one with "
            "`dask scheduler`, and give its address as tcp://HOST:PORT or tls://HOST:PORT."
        ) from None
    try:
        yield client
    finally:
        client.close()


class Cluster(Executor):
    """The workers of a Dask scheduler. They may come and go during a run."""

    def __init__(self, client: Any) -> None:
        self._client, self._address = client, client.scheduler.address
        self._sent: dict[int, Any] = {}
        """By an array's id, for as long as it lives: its copy on the workers."""
        self._seconds: dict[object, float] = {}
        """By function and number of blocks, what a block took last time."""
        self._sending = threading.Lock()
        self._demand = client.submit(int, pure=False)
        """An adaptive cluster starts a worker for this task, and keeps one for its result."""
        workers = self._await_workers(FIRST_WORKER_SECONDS)
        self._check_versions()
        client.direct_to_workers = self._reaches_workers()
        for module in plugin_modules():  # Workers need not have their files.
            cloudpickle.register_pickle_by_value(module)
        log.info(f"Using {counted(len(workers), 'worker')} at {self._address}")

    def _await_workers(self, seconds: float) -> list[int]:
        """Each worker's threads. Workers that a cluster has asked for are awaited without limit."""
        client, told = self._client, False
        deadline = time.monotonic() + seconds
        while client.status == "running":
            if workers := client.nthreads():
                return list(workers.values())
            if time.monotonic() > deadline:
                if not getattr(client.cluster, "plan", None):
                    break
                if not told:
                    log.info("Waiting for the cluster to start a worker.")
                    told = True
            time.sleep(0.1)
        fault = "has no workers" if client.status == "running" else "has gone"
        raise RecsysError(
            f"The scheduler at {self._address} {fault}. Start it, add workers with "
            f"`dask worker {self._address}`, and run the same command again."
        )

    def _reaches_workers(self) -> bool:
        """Data travels straight if it can, and through the scheduler past a firewall."""
        try:
            self._client.scatter([0], direct=True, hash=False)
        except OSError:
            return False
        return True

    def _check_versions(self) -> None:
        def ask() -> str:  # It is local, so that it reaches a worker that lacks recsys.
            try:
                from recsys_cli.engine.shipping import version
            except ImportError:
                return "no recsys, or an older one"
            return version()

        answers = self._client.run(ask, on_error="ignore")
        answers["scheduler"] = self._client.run_on_scheduler(ask)
        for name, theirs in answers.items():
            require_same(name, theirs, version())

    def run(self, function: BlockFunction, blocks: Sequence[Block]) -> Iterator[BlockResult]:
        done, failures, job = 0, 0, (function.__qualname__, len(blocks))
        while done < len(blocks):
            try:
                batches = self._batches(job, blocks[done:])
                options = self._send(function) | {"wanted": version()}
                futures = deque(self._client.map(run_blocks, batches, pure=False, **options))
                while futures:
                    yield from (results := self._result(futures.popleft()))
                    done, failures = done + len(results), 0
                    self._seconds[job] = sum(one.seconds for one in results) / len(results)
            except (CancelledError, OSError, distributed.KilledWorker) as error:
                if (failures := failures + 1) == ATTEMPTS:
                    raise RecsysError(
                        f"Workers keep failing ({error}). Check their logs and memory limits."
                    ) from None
                with self._sending:  # Data dies with the workers that held it.
                    for key, future in list(self._sent.items()):
                        if future.status != "finished":
                            self._sent.pop(key, None)

    def _batches(self, job: object, blocks: Sequence[T]) -> list[Sequence[T]]:
        """The blocks of each task."""
        thread_count = sum(self._await_workers(NEXT_WORKER_SECONDS))
        seconds = self._seconds.get(job, math.inf) * len(blocks) / thread_count
        each = math.ceil(min(seconds / TASK_SECONDS, TASKS_PER_THREAD)) or 1
        count = min(len(blocks), each * thread_count)
        edges = [len(blocks) * task // count for task in range(count + 1)]
        return [blocks[start:stop] for start, stop in pairwise(edges)]

    def _result(self, future: Any) -> list[BlockResult]:
        while True:
            try:
                return list(future.result(timeout=2))
            except TimeoutError:
                self._await_workers(NEXT_WORKER_SECONDS)

    def _send(self, call: object) -> dict[str, Any]:
        """Send `call`, but of its large arrays only those that the workers lack."""
        payload, arrays = pack(call)
        with self._sending:
            new = [array for array in arrays if id(array) not in self._sent]
            values = [payload, *map(Aligned, new)]
            sent, *copies = self._client.scatter(values, broadcast=True, hash=False)
            for array, copy in zip(new, copies):
                self._sent[id(array)] = copy
                weakref.finalize(array, self._sent.pop, id(array), None)
            return {"payload": sent, "arrays": [self._sent[id(array)] for array in arrays]}

    def overlap(self, job: Callable[[T], Iterable[R]], items: Iterable[T]) -> Iterator[R]:
        """Several splits or passes at once, so that workers stay busy between their stages."""
        pool = ThreadPoolExecutor(MAX_JOBS)
        pending: deque[Future[list[R]]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(copy_context().run, lambda one: list(job(one)), item))
                if len(pending) >= min(len(self._await_workers(NEXT_WORKER_SECONDS)), MAX_JOBS):
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
