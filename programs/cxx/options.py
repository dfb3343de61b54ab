"""The compile options of each block of seeds."""

from typing import NamedTuple

from ...lowering.targets import target_of

_WAVE64 = "-mwavefrontsize64"
ROTATION: tuple[tuple[str, ...], ...] = (
    ("-O2",),
    ("-O2",),
    ("-O1",),
    ("-O3", _WAVE64),
    ("-O2", "-g"),
    ("-Os",),
    ("-O2", "-fgpu-flush-denormals-to-zero"),
    ("-O3",),
    ("-O0",),
    ("-O2", _WAVE64),
    ("-O1", "-g"),
    ("-O2",),
    ("-O2", "-ffast-math"),
    ("-Os", _WAVE64),
    ("-O1",),
    ("-O2",),
)
"""Blocks take these in turn, so any sixteen blocks see them all. -O0 is by far the dearest."""


class Options(NamedTuple):
    target: str
    flags: tuple[str, ...]

    @property
    def wave_size(self) -> int:
        return 64 if _WAVE64 in self.flags else target_of(self.target).wave_size


def options_of(block: int, targets: tuple[str, ...]) -> Options:
    turn, target = divmod(block, len(targets))
    flags = ROTATION[turn % len(ROTATION)]
    if not target_of(targets[target]).has_wave64:
        flags = tuple(flag for flag in flags if flag != _WAVE64)
    return Options(targets[target], flags)
