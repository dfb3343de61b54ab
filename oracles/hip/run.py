"""The run oracle's first half: run both code objects on one device, on the same bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from ...corpus.launch import Launch, Outputs
from ...devices.device import Device
from ...devices.emulator import DEFAULT_BUDGET, Emulator
from ...lowering.code_object import CodeObject
from ...lowering.targets import target_of
from ..outputs import difference

PATIENCE = 20
"""How many budgets a binary gets before it is said never to end."""


@dataclass(frozen=True)
class Ran:
    launch: Launch
    outputs: dict[str, Outputs]
    on_gpu: bool
    wrong_string: str = ""
    """Where the two outputs point at different texts, which their bits do not show."""
    gpu_refusal: str = ""
    """Why it ran on the emulator, though there is a GPU."""

    @property
    def tested(self) -> str:
        """The side that is held against classic."""
        return next(reversed(self.outputs))

    @property
    def differs(self) -> bool:
        return difference(self.launch, self.outputs) is not None


@dataclass(frozen=True)
class NotRun:
    reason: str
    input_dropped: bool = False
    """The inputs were at fault, and others may do. In a generated case that is our own error."""
    refused: bool = False
    """The device could not take the launch, and another may."""


_BAD = ("fault", "endless")
_DROPPED = NotRun("classic faults or never ends on every input", input_dropped=True)


class Runner:
    """Runs on the GPU where there is one, and what that cannot take on the emulator."""

    def __init__(self, gpu: Device | None, gpu_target: str = "") -> None:
        self._gpu_target = gpu_target
        self.gpu = gpu
        self._emulator = Emulator()
        self._patient = Emulator(budget=PATIENCE * DEFAULT_BUDGET)
        self._outputs = WeakKeyDictionary[CodeObject, dict[tuple[Launch, bool], Outputs]]()

    @property
    def name(self) -> str:
        return (self.gpu or self._emulator).name

    def can_run(self, target: str) -> bool:
        return target_of(target).emulated or target == self._gpu_target

    def gpu_refusal(self, target: str, launch: Launch) -> str | None:
        return self.gpu.refusal(target, launch) if self.gpu else None

    def run_beside(self, ran: Ran, code: CodeObject) -> Outputs:
        """Run one more binary on the same device and inputs."""
        device = self.gpu if self.gpu and ran.on_gpu else self._patient
        return device.run(code, ran.launch, code.kernels[ran.launch.kernel])

    def run(self, codes: Mapping[str, CodeObject], launch: Launch, *, valid: bool) -> Ran | NotRun:
        """Unless the inputs are known to be `valid`, classic failing on them drops them."""
        target = codes["classic"].target
        refusal = self.gpu_refusal(target, launch)
        if self.gpu and not refusal:
            run = self._run_on(self.gpu, codes, launch, valid)
            if isinstance(run, Ran) or not run.refused:
                return run
            refusal = run.reason
        if lack := self._emulator.refusal(target, launch):
            return NotRun(refusal if refusal and target == self._gpu_target else lack)
        # Both sides move, since two devices need not give the same bits.
        run = self._run_on(None, codes, launch, valid)
        return replace(run, gpu_refusal=refusal) if refusal and isinstance(run, Ran) else run

    def _run_on(
        self, gpu: Device | None, codes: Mapping[str, CodeObject], launch: Launch, valid: bool
    ) -> Ran | NotRun:
        layout = codes["classic"].kernels[launch.kernel]
        device = gpu or self._emulator
        # On a GPU a small overrun reads a neighbour's bytes, and does not fault.
        if (
            gpu
            and not valid
            and self._emulator.run(codes["classic"], launch, layout).status in _BAD
        ):
            return _DROPPED
        outputs: dict[str, Outputs] = {}
        for side in codes:
            # Several paths are held against one classic binary.
            earlier = self._outputs.setdefault(codes[side], {})
            key = (launch, bool(gpu))
            result = earlier[key] = earlier.get(key) or device.run(codes[side], launch, layout)
            expected_to_end = valid or side != "classic"
            if result.status == "endless" and expected_to_end and not gpu:
                result = self._patient.run(codes[side], launch, layout)
            if result.status == "unsupported":
                return NotRun(result.reason, refused=True)
            if result.status != "ok" and not expected_to_end:
                return _DROPPED
            outputs[side] = result
        if all(each.status != "ok" for each in outputs.values()):
            return NotRun(f"both binaries fail: {outputs['classic'].status}", input_dropped=True)
        ran = Ran(launch, outputs, on_gpu=bool(gpu))
        if gpu and ran.differs:
            for side in codes:
                again = gpu.run(codes[side], launch, layout)
                if again.status == "unsupported":
                    return NotRun(again.reason, refused=True)
                if difference(launch, {"first": outputs[side], "again": again}):
                    return NotRun("a binary does not repeat itself on the GPU")
        return ran
