"""The executor for a Dask cluster."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

from ..corpus.errors import LowerdiffError
from .executors import Result
from .family import load_family
from .settings import Settings

GPU_RESOURCE = "GPU"


class DaskExecutor:
    """Uses the workers that have the same compiler as we do, those that join later included."""

    def __init__(self, address: str, settings: Settings, compiler: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise LowerdiffError("--scheduler needs Dask: install the `cluster` extra") from error
        try:
            self._client = Client(address, timeout="10s", set_as_default=False)
        except (OSError, ValueError) as error:
            raise LowerdiffError(f"cannot reach the scheduler at {address}: {error}") from error
        self._resources = {GPU_RESOURCE: 1} if settings.device == "hip" else {}
        self._identity = f"lowerdiff {version('lowerdiff')} with {compiler}"
        self._settings = settings
        self._verdicts: dict[str, bool] = {}
        self.device = ""
        """What the workers run binaries on."""
        try:
            if not self._usable():
                raise LowerdiffError(f"no worker at {address} can take this run")
        except LowerdiffError:
            self.close()
            raise

    @property
    def slots(self) -> int:
        return self._slots

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        workers = self._usable()
        if not workers:
            raise LowerdiffError("the cluster has lost every worker that could take this run")
        executor = self._client.get_executor(pure=False, resources=self._resources, workers=workers)
        return executor.submit(task, *arguments)

    def close(self) -> None:
        self._client.close()

    def _usable(self) -> list[str]:
        workers = {
            address: about
            for address, about in self._client.scheduler_info(n_workers=-1)["workers"].items()
            if self._resources.keys() <= about["resources"].keys()
        }
        if newcomers := [address for address in workers if address not in self._verdicts]:
            answers = self._client.run(
                _identify, self._settings, workers=newcomers, on_error="return"
            )
            for address, answer in answers.items():
                self._verdicts[address] = self._accepts(address, answer)
        usable = [address for address in workers if self._verdicts.get(address)]
        self._slots = max(1, sum(workers[address]["nthreads"] for address in usable))
        return usable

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


def _identify(settings: Settings) -> tuple[str, str]:
    family = load_family(settings)
    return f"lowerdiff {version('lowerdiff')} with {family.compiler}", family.device
