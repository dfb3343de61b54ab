"""Turn a line of disassembly into steps, once for each distinct line.

A *builder* makes the steps of one mnemonic from the text of its operands. A *family* is a
function that gives the builder for each mnemonic that it knows.
"""

from collections.abc import Callable
from functools import cache, partial

from .instructions import access, atomics, control, image, lanes, scalar, vector
from .instructions.control import Jump
from .stops import Fault, UnknownOperands, Unsupported
from .syntax import canonical
from .wave import SPARE, Step, Wave

Builder = Callable[[Wave, str], tuple[Step, ...]]

_FAMILIES: tuple[Callable[[str], Builder | None], ...] = (
    control.builder,
    scalar.builder,
    lanes.builder,
    vector.builder,
    access.builder,
    atomics.builder,
    image.builder,
)
_CACHED_LINES = 40_000


class Decoded(dict[str, tuple[Step, ...] | Jump]):
    """By the text of a line. Steps hold the wave's denormal mode, so each mode has its own."""

    def __init__(self, wave: Wave) -> None:
        self._wave = wave

    def __missing__(self, line: str) -> tuple[Step, ...] | Jump:
        if len(self) > _CACHED_LINES:
            self.clear()
        text = line.strip()
        if not line.startswith("\t") or text == "...":
            raise Fault("a run past the end of a function")
        decode = _decode_pair if text.startswith("v_dual_") else _decode
        decoded = self[line] = decode(self._wave, text)
        return decoded


def _decode(wave: Wave, text: str) -> tuple[Step, ...] | Jump:
    mnemonic, _, operands = text.partition(" ")
    try:
        return _builder(mnemonic)(wave, operands)
    except UnknownOperands as error:
        raise Unsupported(f"{mnemonic} with these operands") from error


def _decode_pair(wave: Wave, text: str) -> tuple[Step, ...]:
    """Both halves of a VOPD instruction read their operands before either writes."""
    first, _, second = text.partition(" :: ")
    written = first.split(" ", 2)[1].rstrip(",")
    head, *sources = second.split(", ")
    halves = [first, second]
    if written in sources:
        sources = [SPARE if source == written else source for source in sources]
        halves = [f"v_mov_b32 {SPARE}, {written}", first, ", ".join([head, *sources])]
    steps = ()
    for half in halves:
        decoded = _decode(wave, half)
        assert not isinstance(decoded, Jump)
        steps += decoded
    return steps


@cache
def _builder(mnemonic: str) -> Callable[[Wave, str], tuple[Step, ...] | Jump]:
    name = canonical(mnemonic)
    if name in control.JUMPS:
        return partial(Jump, control.JUMPS[name])
    for family in _FAMILIES:
        if builder := family(name):
            return builder
    raise Unsupported(mnemonic)
