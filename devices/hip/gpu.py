"""The HIP device: choose GPUs, learn what their runtime can do, and survive their faults."""

import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from operator import methodcaller
from pathlib import Path
from typing import Any

from ...corpus.errors import LowerdiffError
from ...corpus.launch import Dimension, Format, Image, Launch, Outputs, texel_bytes, texel_count
from ...lowering.code_object import CodeObject, Kernel
from ...lowering.process import time_limit
from ..texture.texels import example_size
from ..worker import Worker, WorkerLost
from .records import Card, HipError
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

    def __init__(self, cards: Sequence[Card], worker: Worker[object]) -> None:
        self._cards, self._worker = cards, worker
        self._refusals: dict[tuple[Dimension, Format, bool, bool], str | None] = {}
        self.target = cards[0].target
        self.name = f"{cards[0].name} ({self.target})"

    def refusal(self, target: str, launch: Launch) -> str | None:
        if target != self.target:
            return f"the GPU is no {target}"
        for image in launch.images:
            kind = (image.dimension, image.format, image.levels > 1, image.writable)
            if kind not in self._refusals:
                self._refusals[kind] = self._probe(*kind)
            if refusal := self._refusals[kind]:
                return refusal
        return None

    def run(self, code: CodeObject, launch: Launch, layout: Kernel) -> Outputs:
        """Only what happens while the kernel runs is put down to the code."""
        running = False
        with turn(self._card.bus):
            try:
                self._ask("select", self._card)
                self._ask("prepare", code.image, launch)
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

    def _probe(
        self, dimension: Dimension, format: Format, mipmapped: bool, writable: bool
    ) -> str | None:
        """Whether an image of this kind survives a trip to the GPU and back."""
        size, levels = example_size(dimension), 1 + mipmapped
        length = texel_count(dimension, size, levels) * texel_bytes(format)
        # Small bytes make no NaN in any format, and a prime period shows a misplaced row.
        texels = bytes(1 + place % 61 for place in range(length))
        image = Image(dimension, format, *size, levels, texels, writable)
        try:
            with turn(self._card.bus):
                self._ask("select", self._card)
                if self._ask("round_trip", image) == texels:
                    return None
        except HipError, WorkerLost:
            pass
        kind = f"mipmapped {dimension}" if mipmapped and dimension != "cube" else dimension
        return f"the HIP runtime takes no {kind} image"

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


def open_gpu(gpus: Sequence[int] = ()) -> Gpu:
    """The GPUs with those HIP indices. With none: the first, one with images before others,
    and all like it."""
    if "ROCM_PATH" not in os.environ and not any(Path(file).exists() for file in _DRIVER_FILES):
        raise LowerdiffError("no AMD GPU was found: /dev/kfd is missing")
    if not find_spec("rocm"):
        raise LowerdiffError("the HIP device needs hip-python, which is not installed")
    worker = Worker(_open_session)
    try:
        return Gpu(
            _choose(worker.call(methodcaller("cards"), seconds=_SET_UP_SECONDS), gpus), worker
        )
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
