"""Block tasks on Dask distributed. Imported only when a scheduler is given."""

import io
import logging
import pickle
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any

import cloudpickle
import distributed
import numpy as np
from threadpoolctl import threadpool_limits

from recsys_cli.engine.executor import Executor, R, T, Task, Timed, timed
from recsys_cli.models.registry import PLUGIN_PREFIX
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import code_version
from recsys_cli.support.errors import InputError, RecsysError

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 60
ATTEMPTS = 5
SHARED_FROM_BYTES = 1 << 16
MAX_JOBS = 4
BLOCKS_PER_TASK = 16


def version() -> str:
    python = f"{sys.version_info[0]}.{sys.version_info[1]}"
    return f"recsys {code_version()[:10]}, Python {python}, NumPy {np.__version__}"


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with "
            "`dask scheduler`, and give its address as tcp://HOST:PORT."
        ) from None
    try:
        yield Cluster(client, address)
    finally:
        client.close()


class Cluster(Executor):
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._sent: dict[int, Any] = {}
        """By an array's id, for as long as it lives: its copy on the workers."""
        self._sending = threading.Lock()
        workers = self._await_workers(FIRST_WORKER_SECONDS)
        self._jobs, self._threads = min(len(workers), MAX_JOBS), sum(workers.values())
        self._check_versions()
        client.direct_to_workers = self._reaches_workers()
        for name, module in list(sys.modules.items()):
            if name.startswith(PLUGIN_PREFIX):  # Workers need not have the file.
                cloudpickle.register_pickle_by_value(module)
        log.info(f"Using {counted(len(workers), 'worker')} at {address}")

    def _await_workers(self, seconds: float) -> dict[str, int]:
        deadline = time.monotonic() + seconds
        while self._client.status == "running" and time.monotonic() < deadline:
            if workers := self._client.nthreads():
                return dict(workers)
            time.sleep(0.1)
        fault = "has no workers" if self._client.status == "running" else "has gone"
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
        def ask() -> str:  # Local, so that it reaches a worker that lacks recsys.
            try:
                from recsys_cli.engine.cluster import version
            except ImportError:
                return "no recsys"
            return version()

        answers = self._client.run(ask, on_error="return")
        answers["scheduler"] = self._client.run_on_scheduler(ask)
        for name, theirs in answers.items():
            _require_same(name, str(theirs), version())

    def run(
        self, task: Task, blocks: Sequence[np.ndarray], shared: Sequence[Any]
    ) -> Iterator[Timed]:
        done = failures = 0
        while done < len(blocks):
            try:
                payload, arrays = self._send((task, shared))
                options = {"payload": payload, "arrays": arrays, "wanted": version()}
                # Sending a task takes milliseconds, so each holds several blocks.
                size = min(max(len(blocks) // (8 * self._threads), 1), BLOCKS_PER_TASK)
                batches = [blocks[at : at + size] for at in range(done, len(blocks), size)]
                futures = deque(self._client.map(_work, batches, pure=False, **options))
                while futures:
                    yield from (results := self._result(futures.popleft()))
                    done, failures = done + len(results), 0
            except (CancelledError, OSError, distributed.KilledWorker) as error:
                # Data dies with the workers that held it, so it is sent again.
                if (failures := failures + 1) == ATTEMPTS:
                    raise RecsysError(
                        f"Workers keep failing ({error}). Check their logs and memory limits."
                    ) from None
                self._await_workers(NEXT_WORKER_SECONDS)
                with self._sending:
                    for key, future in list(self._sent.items()):
                        if future.status != "finished":
                            self._sent.pop(key, None)

    def _result(self, future: Any) -> list[Timed]:
        while True:
            try:
                return list(future.result(timeout=2))
            except TimeoutError:
                self._await_workers(NEXT_WORKER_SECONDS)

    def _send(self, call: object) -> tuple[Any, list[Any]]:
        """Pickle `call` without its large arrays, and send those that the workers lack."""
        arrays: dict[int, np.ndarray] = {}

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, value: object) -> int | None:
                if type(value) is not np.ndarray or value.nbytes < SHARED_FROM_BYTES:
                    return None
                arrays[id(value)] = value
                return list(arrays).index(id(value))

        Pickler(payload := io.BytesIO()).dump(call)
        with self._sending:
            new = {key: array for key, array in arrays.items() if key not in self._sent}
            values = [payload.getvalue(), *map(_Aligned, new.values())]
            sent, *copies = self._client.scatter(values, broadcast=True, hash=False)
            for (key, array), copy in zip(new.items(), copies):
                self._sent[key] = copy
                weakref.finalize(array, self._sent.pop, key, None)
            return sent, [self._sent[key] for key in arrays]

    def overlap(self, job: Callable[[T], Iterable[R]], items: Iterable[T]) -> Iterator[R]:
        """Several splits or passes at once, so that workers stay busy between their stages."""
        pool = ThreadPoolExecutor(self._jobs)
        pending: deque[Future[list[R]]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(copy_context().run, lambda one: list(job(one)), item))
                if len(pending) == self._jobs:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@dataclass
class _Aligned:
    """Arrives as its array, aligned and writable, as the kernels are compiled to expect."""

    array: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        return np.require, (self.array, None, ["A", "W"])


def _require_same(name: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise InputError(
            f"The cluster runs another version: {name} has {theirs}, and this machine has {ours}. "
            "Install the same version everywhere, and restart the scheduler and workers."
        )


@cache
def _prepare_worker(wanted: str) -> None:
    _require_same("a new worker", version(), wanted)
    threadpool_limits(1)


def _work(
    blocks: Sequence[np.ndarray], payload: bytes, arrays: list[np.ndarray], wanted: str
) -> list[Timed]:
    _prepare_worker(wanted)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> np.ndarray:
            return arrays[place]

    task, shared = Unpickler(io.BytesIO(payload)).load()
    return [timed(task, block, shared) for block in blocks]
