"""The Vulkan device, as the process that fuzzes sees it."""

import ctypes
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from ...corpus.errors import LowerdiffError
from ...corpus.launch import Launch, Outputs
from ...lowering.process import time_limit
from ...lowering.spirv.toolchain import DRIVER_MANIFEST, find_lavapipe
from ..worker import Worker, WorkerLost
lazy from .session import Session

_LAVAPIPE_SETTINGS = {
    # No shader comes twice, and each runs for far less time than optimising it would take.
    "MESA_SHADER_CACHE_DISABLE": "true",
    "GALLIVM_PERF": "nopt,no_rho_approx,no_quad_lod",
    "LP_NUM_THREADS": "0",
}


class Vulkan:
    def __init__(self, *, gpu: bool = True, install: bool = True) -> None:
        """Without `gpu`, it is lavapipe whatever the machine has."""
        if not find_spec("vulkan"):
            raise LowerdiffError("running SPIR-V needs Vulkan's binding: install the `spirv` extra")
        folder = find_lavapipe(install=install)
        self._worker = Worker(_Service, folder, gpu, environment=_LAVAPIPE_SETTINGS)

    @cached_property
    def name(self) -> str:
        return self._worker.call(_Service.name, seconds=time_limit())

    def run(self, binary: bytes, launch: Launch) -> Outputs:
        """Dispatch `launch.groups` workgroups of the entry point `launch.kernel`."""
        try:
            return self._worker.call(_Service.run, binary, launch, seconds=time_limit())
        except WorkerLost as loss:
            return Outputs("endless" if loss.hung else "fault", str(loss))

    def close(self) -> None:
        self._worker.close()


class _Service:
    def __init__(self, folder: Path, gpu: bool) -> None:
        # The binding asks for the loader by name, and finds the one that is already loaded.
        ctypes.CDLL(str(next(folder.glob("usr/lib/*/libvulkan.so.1"))))
        self._session = Session(folder / DRIVER_MANIFEST, gpu)

    def name(self) -> str:
        return self._session.name

    def run(self, binary: bytes, launch: Launch) -> Outputs:
        return self._session.run(binary, launch)
