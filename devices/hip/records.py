"""What passes between lowerdiff and the GPU's worker process, beside launches and outputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    index: int
    name: str
    target: str
    bus: str
    """Unlike the index, the same whichever GPUs a process is shown."""
    has_images: bool
    runtime: tuple[int, int]
    """HIP's major and minor version."""


class HipError(Exception):
    def __init__(self, call: str, status: str) -> None:
        super().__init__(call, status)
        self.call, self.status = call, status

    def __str__(self) -> str:
        return " gives ".join(self.args)
