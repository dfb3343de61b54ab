"""All that decides what a case is and how it is examined. Workers build a family from it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from .case import FamilyName
from .errors import LowerdiffError

DEFAULT_TARGET = "gfx1100"

Shape = Literal["kernel", "call"]
DeviceName = Literal["auto", "emulator", "hip"]


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    family: FamilyName = "hip"
    paths: tuple[str, ...] = ()
    """The names of those to test, or "all". With none, the family's default."""
    shape: Shape = "kernel"
    targets: tuple[str, ...] = ()
    """With none, the GPU's own, or else the default."""
    with_features: tuple[str, ...] = ()
    """Features that are always on, even those that the compiler fails on."""
    without_features: tuple[str, ...] = ()

    clang: str | None = None
    cir_clang: str | None = None
    mlir: str | None = None
    """The folder that holds the user's own mlir-opt and mlir-translate."""
    install: bool = True
    """Whether a missing toolchain may be downloaded."""

    device: DeviceName = "auto"
    gpus: tuple[int, ...] = ()
    run_all: bool = False
    ir_oracle: bool = True
    allow_undecided: bool = False

    lanes: int | None = None
    """For hand-written kernels, as is `buffer_size`. None is one wave."""
    buffer_size: int = 64 << 10

    def chosen_paths[Name: str](self, names: Sequence[Name], default: Sequence[Name]) -> list[Name]:
        """Of a family's paths, in its own order."""
        for name in set(self.paths) - {"all", *names}:
            raise LowerdiffError(f"{self.family} has no path {name!r}: it has {', '.join(names)}")
        return [name for name in names if {name, "all"} & set(self.paths or default)]
