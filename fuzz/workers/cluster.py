"""The executor for a Dask cluster."""

import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

lazy from distributed import Client

from ...corpus.errors import LowerdiffError
from ...corpus.settings import Settings
from ..families import load_family

GPU_RESOURCE = "GPU"
MOST_TASKS = 1024
POLL_SECONDS = 1
PATIENCE_SECONDS = 120
"""How long a run waits for a worker, once it has none."""

# On a worker: the one thread that loads families, and the loads whose results we still owe.
_loader = ThreadPoolExecutor(1)
_loading: dict[Settings, Future[tuple[str, str]]] = {}


class DaskExecutor:
    """Uses the workers that have the same compiler as we do, those that join later included."""

    def __init__(self, address: str, settings: Settings, compiler: str) -> None:
        try:
            self._client = Client(address, timeout="10s", set_as_default=False)
        except ImportError as error:
            raise LowerdiffError("--scheduler needs Dask: install the `cluster` extra") from error
        except (OSError, ValueError) as error:
            raise LowerdiffError(f"cannot reach the scheduler at {address}: {error}") from error
        self._resources = {GPU_RESOURCE: 1} if settings.device == "hip" else {}
        self._identity = f"lowerdiff {version('lowerdiff')} with {compiler}"
        self._settings = settings
        self._verdicts: dict[str, bool] = {}
        self._threads = ThreadPoolExecutor(MOST_TASKS)
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._usable: dict[str, int] = {}
        """The number of threads of each worker that can take this run."""
        self._surveyed = -math.inf
        self.device = ""
        """What the workers run binaries on."""
        while self._survey():
            time.sleep(POLL_SECONDS / 4)
        if not self._usable:
            self.close()
            raise LowerdiffError(f"no worker at {address} can take this run")

    @property
    def slots(self) -> int:
        return min(max(1, sum(self._usable.values())), MOST_TASKS)

    def submit[Result](self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self._threads.submit(self._call, task, arguments)

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        self._client.close()

    def _call[Result](self, task: Callable[..., Result], arguments: Sequence[Any]) -> Result:
        """A task is bound to the workers that we accept, so it is sent again if they all go."""
        while True:
            bound = self._await_workers()
            future = self._client.submit(
                partial(task, *arguments), pure=False, resources=self._resources, workers=bound
            )
            while not self._closed.is_set() and not bound.isdisjoint(self._workers()):
                with suppress(TimeoutError):
                    return future.result(POLL_SECONDS)
            future.cancel()

    def _await_workers(self) -> set[str]:
        for _ in range(PATIENCE_SECONDS // POLL_SECONDS):
            if self._closed.is_set():
                raise CancelledError
            if workers := self._workers():
                return workers
            self._closed.wait(POLL_SECONDS)
        raise LowerdiffError("the cluster has lost every worker that could take this run")

    def _workers(self) -> set[str]:
        with self._lock:
            if time.monotonic() > self._surveyed + POLL_SECONDS:
                self._survey()
                self._surveyed = time.monotonic()
            return set(self._usable)

    def _survey(self) -> bool:
        """Whether some worker has yet to say what it has."""
        threads = {
            address: about["nthreads"]
            for address, about in self._client.scheduler_info(n_workers=-1)["workers"].items()
            if self._resources.keys() <= about["resources"].keys()
        }
        if newcomers := [address for address in threads if address not in self._verdicts]:
            answers: Any = self._client.run(
                _identity_if_known, self._settings, workers=newcomers, on_error="return"
            )
            for address, answer in answers.items():
                if answer is not None:
                    self._verdicts[address] = self._accepts(address, answer)
        self._usable = {each: threads[each] for each in threads if self._verdicts.get(each)}
        return not threads.keys() <= self._verdicts.keys()

    def _accepts(self, address: str, answer: tuple[str, str] | Exception) -> bool:
        if isinstance(answer, Exception):
            problem = str(answer)
        elif answer[0] != self._identity:
            problem = f"it has {answer[0]}, and we have {self._identity}"
        else:
            self.device = answer[1]
            return True
        print(f"lowerdiff: refusing worker {address}: {problem}", file=sys.stderr)
        return False


def _identity_if_known(settings: Settings) -> tuple[str, str] | None:
    """This runs on the worker's event loop, whose heartbeats must not wait for an install."""
    if settings not in _loading:
        _loading[settings] = _loader.submit(_identify, settings)
    return _loading.pop(settings).result() if _loading[settings].done() else None


def _identify(settings: Settings) -> tuple[str, str]:
    family = load_family(settings)
    return f"lowerdiff {version('lowerdiff')} with {family.compiler}", family.device
