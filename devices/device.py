"""The seam between the run oracle and whatever runs an AMDGPU code object."""

from typing import Protocol

from ..corpus.launch import Launch, Outputs
from ..lowering.code_object import CodeObject, Kernel


class Device(Protocol):
    @property
    def name(self) -> str:
        """For reports: "emulator", or the GPU's own name."""
        ...

    def refusal(self, target: str, launch: Launch) -> str | None:
        """Why the device cannot take this launch, as a short name to count by."""
        ...

    def run(self, code: CodeObject, launch: Launch, layout: Kernel) -> Outputs:
        """Run `launch.kernel` of `code`, with its arguments laid out as `layout` has them."""
        ...
