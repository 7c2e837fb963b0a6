"""Run tasks on threads, on a Dask cluster or on any executor, through one loop."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from joblib import cpu_count

from fewnodes.errors import InputError, whole_number

WINDOW = 1024  # tasks in flight, which bounds memory however many are waiting
PATIENCE = 30.0  # seconds for which a cluster may be without a worker
LOST = "The cluster's {} was lost. Start it again, and repeat this run to resume it."
_thread = threading.local()


def checkpoint() -> None:
    """End a long task whose pool has been left, as on Ctrl-C."""
    if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
        raise CancelledError


def connect(address: str, timeout: float = 5) -> Any:
    """A Dask client for the scheduler at `address`, once it has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask: run pip install ".[cluster]".') from None
    for name in ("distributed.batched", "distributed.client", "tornado.application"):
        logging.getLogger(name).addFilter(_is_news)
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Is it running?") from None
    try:
        client.wait_for_workers(1, timeout=timeout)
    except TimeoutError:
        client.close()
        raise InputError(f"The scheduler has no workers. Run: dask worker {address}") from None
    return client


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs each call that a lost scheduler or worker cuts off. `Pool` says it once."""
    from distributed.comm import CommClosedError

    cut_off = record.exc_info and isinstance(record.exc_info[1], CommClosedError | CancelledError)
    return not (cut_off or str(record.msg).startswith("Couldn't gather"))


def _call(function: Callable, task: tuple) -> Any:
    return function(*task)


def _keep(function: Callable) -> Callable:
    return function


class Pool:
    """Calls one function, which holds the data, on many small tasks."""

    def __init__(self, function: Callable, workers: int | None, executor: Any = None) -> None:
        self.function: Any = function
        self.executor, self.threads, self.cluster = executor, None, None
        self.abandoned = threading.Event()
        self.workers = cpu_count() if workers is None else whole_number("workers", workers)
        if hasattr(executor, "get_executor"):
            # A Dask client. The data travels once, and the scheduler restores it if a worker dies.
            self.cluster = executor
            self.function = executor.submit(_keep, function, pure=False)
            self.executor = executor.get_executor(pure=False)
        elif executor is None and self.workers > 1:
            self.executor = self.threads = ThreadPoolExecutor(self.workers, initializer=self._watch)

    def _watch(self) -> None:
        """Let `checkpoint`, on a new thread, see when this pool is left."""
        _thread.abandoned = self.abandoned

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.abandoned.set()
        if self.threads:
            self.threads.shutdown(wait=False)

    def completed(self, tasks: Sequence[tuple]) -> Iterator[tuple[int, Any]]:
        """Each task's index and result, in the order in which they finish."""
        if self.executor is None:
            yield from enumerate(self.function(*task) for task in tasks)
            return
        waiting = enumerate(tasks)
        running: dict[Future, int] = {}
        finished: SimpleQueue[Future] = SimpleQueue()
        try:
            while True:
                for index, task in islice(waiting, WINDOW - len(running)):
                    future = self.executor.submit(_call, self.function, task)
                    running[future] = index
                    future.add_done_callback(finished.put)
                if not running:
                    return
                future = self._next(finished)
                yield running.pop(future), future.result()
        except Exception:
            if self.cluster and self.cluster.status != "running":
                raise ConnectionError(LOST.format("scheduler")) from None
            if self.cluster and not self.cluster.nthreads():
                raise ConnectionError(LOST.format("last worker")) from None
            raise
        finally:
            for future in running:
                future.cancel()

    def _next(self, finished: SimpleQueue[Future]) -> Future:
        """Wait in short spells, as Windows hears Ctrl-C only between them."""
        staffed = time.monotonic()
        while True:
            with suppress(Empty):
                return finished.get(timeout=0.5)
            if not self.cluster or self.cluster.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > PATIENCE:
                raise TimeoutError


def mapped(function: Callable, tasks: Sequence[tuple], workers: int | None) -> list:
    """`function(*task)` for each task, in order, computed on threads."""
    with Pool(function, workers) as pool:
        results = dict(pool.completed(tasks))
    return [results[index] for index in range(len(tasks))]
