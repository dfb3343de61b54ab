"""An emulator of RDNA 2, 3 and 4, which interprets llvm-objdump's text with a numpy element a lane.

`Emulator` runs a launch. `dispatch` is the level below, for a caller with its own `Memory`.
"""

from dataclasses import dataclass

from ...corpus.launch import Launch, Outputs
from ...lowering.code_object import CodeObject, Kernel
from ...lowering.targets import target_of
from ..texture import TextureUnit
from .dispatch import dispatch
from .memory import Memory
from .stops import Stop

__all__ = ["DEFAULT_BUDGET", "Emulator", "Memory", "Stop", "dispatch"]

DEFAULT_BUDGET = 100_000


@dataclass(frozen=True)
class Emulator:
    budget: int = DEFAULT_BUDGET
    """The instructions that each wave may run."""

    @property
    def name(self) -> str:
        return "emulator"

    def refusal(self, target: str, launch: Launch) -> str | None:
        return None if target_of(target).emulated else f"no emulator for {target}"

    def run(self, code: CodeObject, launch: Launch, layout: Kernel) -> Outputs:
        if refusal := self.refusal(code.target, launch):
            return Outputs("unsupported", refusal)
        memory, textures = Memory(), TextureUnit(code.target, launch.images)
        addresses = [memory.allocate(buffer.data) for buffer in launch.buffers]
        placed = list(zip(addresses, launch.buffers, strict=True))
        bindings = textures.bind(launch, addresses)
        for address, buffer in placed:
            if buffer.patches:
                memory.write(address, bindings.fill(buffer))
        try:
            dispatch(
                code,
                code.kernels[launch.kernel],
                bytes(bindings.pack(launch, layout)),
                memory,
                textures,
                lanes=launch.lanes,
                groups=launch.groups,
                budget=self.budget,
            )
        except Stop as stop:
            return Outputs(stop.status, str(stop))
        buffers = tuple(
            bindings.restore(buffer, bytes(memory.read(address, len(buffer.data))))
            for address, buffer in placed
        )
        return Outputs("ok", buffers=buffers, images=textures.contents())
