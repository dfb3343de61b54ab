"""What lowerdiff knows of each AMDGPU target."""

import re
from functools import cache
from typing import Literal, NamedTuple

from ..corpus.errors import LowerdiffError

type Generation = Literal["gfx9", "gfx10.3", "gfx11", "gfx12"]
"""Its targets encode instructions and descriptors alike."""


class Target(NamedTuple):
    generation: Generation
    images: Literal["all", "basic", "none"] = "all"
    """With `basic` it has loads, stores and plain samples, and cannot say that a fetch failed."""
    emulated: bool = False
    has_wave64: bool = True

    @property
    def wave_size(self) -> int:
        return 64 if self.generation == "gfx9" else 32


_BY_PREFIX = {
    "gfx90a": Target("gfx9", "basic"),
    "gfx94": Target("gfx9", "none"),
    "gfx95": Target("gfx9", "none"),
    "gfx9-4": Target("gfx9", "none"),
    "gfx103": Target("gfx10.3", emulated=True),
    "gfx10": Target("gfx10.3"),
    "gfx110": Target("gfx11", emulated=True),
    "gfx11": Target("gfx11"),
    "gfx120": Target("gfx12", emulated=True),
    "gfx125": Target("gfx12", "none", has_wave64=False),
    "gfx1": Target("gfx12"),
    "gfx": Target("gfx9"),
}
"""The first that fits a name describes it."""
SWEPT = ("gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200")


@cache
def target_of(name: str) -> Target:
    if not re.fullmatch(r"gfx\d{1,3}[0-9a-f]|gfx\d+(-\d)?-generic", name, re.ASCII):
        raise LowerdiffError(f"{name!r} is not an AMDGPU target, such as gfx1100")
    return next(target for prefix, target in _BY_PREFIX.items() if name.startswith(prefix))


def check_target(name: str) -> str:
    target_of(name)
    return name
