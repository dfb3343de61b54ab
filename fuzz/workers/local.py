"""Where tasks run: in local processes, or on a Dask cluster. A task is a module-level function."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, Protocol

from ...devices.worker import Worker, WorkerLost

ATTEMPTS = 3
"""A task is given up once this many workers have died on it."""
LIFETIME_SECONDS = 180
"""A worker then starts afresh, so that its caches and a fragmented heap cannot grow all night."""


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks can run at once."""
        ...

    def submit[Result](self, task: Callable[..., Result], *arguments: Any) -> Future[Result]: ...

    def close(self) -> None:
        """Abandon whatever still runs."""
        ...


def available_cores() -> int:
    return len(os.sched_getaffinity(0))


class LocalExecutor:
    def __init__(self, jobs: int) -> None:
        self.slots = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._workers: dict[int, Worker[None]] = {}
        self._retirements: dict[int, float] = {}
        self._closed = False

    def submit[Result](self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self._threads.submit(self._call, task, arguments, ATTEMPTS)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers.values()):
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers.values():
            worker.close()

    def _own_worker(self) -> Worker[None]:
        thread = threading.get_ident()
        if thread not in self._workers:
            self._workers[thread] = Worker(_tune_collector)
        elif time.monotonic() < self._retirements[thread]:
            return self._workers[thread]
        self._retirements[thread] = time.monotonic() + LIFETIME_SECONDS
        self._workers[thread].close()
        return self._workers[thread]

    def _call[Result](
        self, task: Callable[..., Result], arguments: Sequence[Any], attempts: int
    ) -> Result:
        worker = self._own_worker()
        try:
            return worker.call(_perform, task, arguments, seconds=None)
        except WorkerLost:
            if self._closed or attempts == 1:
                raise
        return self._call(task, arguments, attempts - 1)


def map_tasks[Result](
    task: Callable[..., Result], calls: Sequence[Sequence[Any]], jobs: int
) -> Iterator[Result]:
    """The result of each call, in order. Workers start only where they pay for themselves."""
    if jobs == 1 or len(calls) < 3:
        yield from (task(*arguments) for arguments in calls)
        return
    with closing(LocalExecutor(min(jobs, len(calls)))) as executor:
        futures = [executor.submit(task, *arguments) for arguments in calls]
        futures.reverse()
        while futures:
            yield futures.pop().result()


def _tune_collector() -> None:
    """Trees and decoded instructions are many and small, and seldom form cycles."""
    gc.set_threshold(100_000, 20, 20)


def _perform[Result](_: object, task: Callable[..., Result], arguments: Sequence[Any]) -> Result:
    return task(*arguments)
