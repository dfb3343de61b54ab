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
        try:
            seconds = min(_RUN_SECONDS, time_limit())
            return self._ask("run", self.target, code.image, launch, layout, seconds=seconds)
        except WorkerLost as loss:
            return Outputs("endless" if loss.hung else "fault", f"on the GPU: {loss}")
        except HipError as error:
            faulted = error.call == "hipDeviceSynchronize"
            if faulted or not self._is_sound():
                self.close()
            if error.status in _MISUSES and not faulted:
                raise
            return Outputs("fault" if faulted else "unsupported", str(error))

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
            if self._ask("round_trip", image, seconds=_SET_UP_SECONDS) == texels:
                return None
        except HipError, WorkerLost:
            pass
        kind = f"mipmapped {dimension}" if mipmapped and dimension != "cube" else dimension
        return f"the HIP runtime takes no {kind} image"

    def _ask(self, method: str, *arguments: object, seconds: float) -> Any:
        card = self._card
        with turn(card.bus):
            # A new worker's start-up must not count against the run's time.
            self._worker.call(methodcaller("select", card), seconds=_SET_UP_SECONDS)
            return self._worker.call(methodcaller(method, *arguments), seconds=seconds)

    @cached_property
    def _card(self) -> Card:
        number, self._seat = take_seat()
        return self._cards[number % len(self._cards)]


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
