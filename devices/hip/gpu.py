"""The HIP device: choose GPUs, learn what their runtime can do, and survive their faults."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.util import find_spec
from operator import methodcaller
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...corpus.errors import LowerdiffError
from ...corpus.launch import Image, Launch, Outputs
from ...lowering.clang import Clang
from ...lowering.code_object import CodeObject, Kernel
from ...lowering.process import time_limit
from ..worker import Worker, WorkerLost
from . import read_back
from .linear import can_hold
from .records import Card, HipError
from .samples import build
from .sharing import take_seat, turn
lazy from .session import Session

_DRIVER_FILES = ("/dev/kfd", "/dev/dxg")
# The runtime says that lowerdiff called it wrongly.
_MISUSES = ("hipErrorInvalidValue", "hipErrorInvalidHandle", "hipErrorInvalidDevicePointer")
# What a running kernel can cause. Any other status is the machine's doing.
_FAULTS = ("hipErrorIllegalAddress", "hipErrorLaunchFailure", "hipErrorAssert")
_LOADING = ("hipModuleLoadData", "hipModuleGetFunction")
_RUN_SECONDS = 10
_SET_UP_SECONDS = 120


def _open_session() -> object:
    return Session()


class Gpu:
    """One or more GPUs of one target. All runs of a process go to the same one."""

    def __init__(
        self, cards: Sequence[Card], worker: Worker[object], clang: Callable[[], Clang]
    ) -> None:
        self._cards, self._worker, self._clang = cards, worker, clang
        self._refusals: dict[Image, str | None] = {}
        self.target = cards[0].target
        self.runtime = "HIP {}.{}".format(*cards[0].runtime)
        self.name = f"{cards[0].name} ({self.target})"

    def refusal(self, target: str, launch: Launch) -> str | None:
        if target != self.target:
            return f"the GPU is no {target}"
        for image in launch.images:
            shape = replace(image, texels=b"")
            if shape not in self._refusals:
                self._refusals[shape] = self._probe(shape)
            if refusal := self._refusals[shape]:
                return refusal
        return None

    def run(self, code: CodeObject, launch: Launch, layout: Kernel) -> Outputs:
        """Only what happens while the kernel runs is put down to the code."""
        running = False
        with turn(self._card.bus):
            try:
                self._ask("select", self._card)
                self._ask("prepare", code.image, launch, code.may_use_variables(launch.kernel))
                running = True
                return self._ask("run", layout, seconds=min(_RUN_SECONDS, time_limit()))
            except WorkerLost as loss:
                if not running or "OUT_OF_RESOURCES" in str(loss):
                    return Outputs("unsupported", f"the HIP runtime could not start it: {loss}")
                return Outputs("endless" if loss.hung else "fault", f"on the GPU: {loss}")
            except HipError as error:
                faulted = error.call == "hipDeviceSynchronize" and error.status in _FAULTS
                if faulted or not self._is_sound():
                    self.close()
                if faulted:
                    return Outputs("fault", str(error))
                if error.status in _MISUSES and error.call not in _LOADING:
                    raise
                return Outputs("unsupported", _explain(error, code.kernels[launch.kernel]))

    def close(self) -> None:
        """Free all that is held on the GPU. A later run starts afresh."""
        self._worker.close()

    def _is_sound(self) -> bool:
        """Some errors make every later call fail."""
        try:
            self._ask("synchronise", seconds=_RUN_SECONDS)
        except HipError, WorkerLost:
            return False
        return True

    def _probe(self, shape: Image) -> str | None:
        kind = f"mipmapped {shape.dimension}" if shape.levels > 1 else shape.dimension
        if not self._cards[0].has_images or not can_hold(self.target, shape):
            return f"no {kind} image can be made on {self.target}"
        launch = read_back.launch_for(shape)
        outputs = self.run(self._readers, launch, self._readers.kernels[launch.kernel])
        if read_back.is_right(launch, outputs):
            return None
        return f"a {kind} image fails its check on the GPU: {outputs.reason or 'wrong texels'}"

    @cached_property
    def _readers(self) -> CodeObject:
        return build(self._clang(), self.target, read_back.SOURCE)

    def _ask(self, method: str, *arguments: object, seconds: float = _SET_UP_SECONDS) -> Any:
        return self._worker.call(methodcaller(method, *arguments), seconds=seconds)

    @cached_property
    def _card(self) -> Card:
        number, self._seat = take_seat()
        return self._cards[number % len(self._cards)]


def _explain(error: HipError, kernel: Kernel) -> str:
    if error.call in _LOADING:
        return f"{error}: update ROCm, and see why it refuses the code with AMD_LOG_LEVEL=1"
    hostcall = any(each.value_kind == "hidden_hostcall_buffer" for each in kernel.hidden_arguments)
    if hostcall and error.status == "hipErrorIllegalState":
        return (
            "the kernel asks for a hostcall buffer, which needs PCIe atomics: "
            "compile above -O0, or give the GPU a slot that has them"
        )
    return str(error)


def open_gpu(clang: Callable[[], Clang], gpus: Sequence[int] = ()) -> Gpu:
    """The GPUs with those HIP indices. With none: the first, one with images before others,
    and all like it. `clang` is asked for when the first image is checked."""
    if "ROCM_PATH" not in os.environ and not any(Path(file).exists() for file in _DRIVER_FILES):
        raise LowerdiffError("no AMD GPU was found: /dev/kfd is missing")
    if not find_spec("rocm"):
        raise LowerdiffError("the HIP device needs hip-python, which is not installed")
    worker = Worker(_open_session)
    try:
        cards = worker.call(methodcaller("cards"), seconds=_SET_UP_SECONDS)
        return Gpu(_choose(cards, gpus), worker, clang)
    except (HipError, WorkerLost, LowerdiffError) as error:
        worker.close()
        raise LowerdiffError(f"no AMD GPU can be used: {error}") from error


def _choose(cards: Sequence[Card], wanted: Sequence[int]) -> list[Card]:
    if not cards:
        raise LowerdiffError("the HIP runtime lists none")
    if missing := sorted(set(wanted) - {card.index for card in cards}):
        raise LowerdiffError(f"there is no GPU {missing[0]}, only 0 to {len(cards) - 1}")
    chosen = [card for card in cards if (card.index in wanted if wanted else card.has_images)]
    chosen = chosen or list(cards)
    alike = [card for card in chosen if card.target == chosen[0].target]
    if wanted and alike != chosen:
        raise LowerdiffError(f"the chosen GPUs are not all {chosen[0].target}")
    return alike
