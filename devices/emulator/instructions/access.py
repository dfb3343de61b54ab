"""Loads and stores. A *locator* is a function that gives the places that an access touches now."""

import re
import struct
from collections.abc import Callable
from functools import partial

from ..memory import FLAT, GLOBAL, PRIVATE, SHARED, Array, Place, locate
from ..stops import Fault, UnknownOperands, Unsupported
from ..syntax import CACHE_CONTROLS, Modifiers, allow, split
from ..wave import Step, Wave, span

Locator = Callable[[], tuple[Place, ...]]
_Steps = tuple[Step, ...]

SCRATCH_RESOURCE = struct.pack("<2Q", PRIVATE << 32, 0xFFFF_FFFF)
"""The buffer descriptor through which gfx10 reaches scratch."""

_ACCESS = re.compile(
    r"(global|flat|scratch|buffer|ds|s)_(load|store)(_2addr(?:_stride64)?)?_([uib])(\d+)"
    r"(_d16(?:_hi)?)?"
)
_MODIFIERS = CACHE_CONTROLS | {"offset", "offen"}


def builder(name: str) -> Callable[[Wave, str], _Steps] | None:
    found = _ACCESS.fullmatch(name)
    if not found:
        return None
    segment, direction, pair, sign, bits, half = found.groups()
    size, stores = int(bits) // 8, direction == "store"
    if segment == "s":
        return None if stores else partial(_scalar_load, size, sign == "i")
    if pair:
        return partial(_pair, stores, size, size * (64 if pair.endswith("64") else 1))
    stored = f"V{size}" if size > 4 else f"{'i' if sign == 'i' else 'u'}{size}"
    held = stored if stores or size >= 4 else "u2" if half else "u4"
    return partial(_single, segment, stores, size, stored, held, 2 if half == "_d16_hi" else 0)


def _single(
    segment: str, stores: bool, size: int, stored: str, held: str, part: int, wave: Wave, text: str
) -> _Steps:
    """`stored` is the value's type in memory, and `held` its type in the register."""
    operands, modifiers = split(text)
    data = operands.pop(1 if stores and segment != "buffer" else 0).partition(".")[0]
    places = locator(wave, segment, operands, modifiers)
    move = _store if stores else _load
    return (move(wave, wave.view(data, "u32", part, held), places, stored, size),)


def _pair(stores: bool, size: int, stride: int, wave: Wave, text: str) -> _Steps:
    operands, modifiers = split(text)
    allow(modifiers, ("offset0", "offset1"))
    address, dtype = operands.pop(0 if stores else 1), f"V{size}"
    steps = []
    for number in 0, 1:
        offset = stride * int(modifiers.get(f"offset{number}", 0))
        places = locator(wave, "ds", [address], {"offset": str(offset)})
        if stores:
            steps.append(
                _store(wave, wave.view(operands[number], "u32", 0, dtype), places, dtype, size)
            )
        else:
            target = wave.view(operands[0], "u32", size * number, dtype)
            steps.append(_load(wave, target, places, dtype, size))
    # The load that overwrites the address must come last.
    if not stores and 0 <= span(address).start - span(operands[0]).start < size // 4:
        steps.reverse()
    return tuple(steps)


def _load(wave: Wave, target: Array, places: Locator, dtype: str, size: int) -> Step:
    def step() -> None:
        for number, lanes, offsets, _, highest in places():
            region = wave.memory.readable(number, highest + size)
            target[lanes] = region.window(dtype, size)[offsets]

    return step


def _store(wave: Wave, source: Array, places: Locator, dtype: str, size: int) -> Step:
    def step() -> None:
        for number, lanes, offsets, lowest, highest in places():
            region = wave.memory.writable(number, lowest, highest + size)
            region.window(dtype, size)[offsets] = source[lanes]

    return step


def locator(wave: Wave, segment: str, operands: list[str], modifiers: Modifiers) -> Locator:
    """`operands` are those that make up the address."""
    allow(modifiers, _MODIFIERS)
    offset, exec_, width = int(modifiers.get("offset", "0"), 0), wave.exec, wave.width
    names = ["0" if name == "off" else name for name in operands]
    match segment, names:
        case "flat", [vector]:
            space, register, base = FLAT, wave.view(vector, "u64"), (0,)
        case "global", [vector, "0"]:
            space, register, base = GLOBAL, wave.view(vector, "u64"), (0,)
        case "global", [vector, scalar]:
            space, register, base = GLOBAL, wave.view(vector, "u32"), wave.cell(scalar, "u64")
        case "scratch", [vector, scalar]:
            space, register, base = PRIVATE, wave.view(vector, "u32"), wave.cell(scalar, "u32")
        case "ds", [vector]:
            space, register, base = SHARED, wave.view(vector, "u32"), (0,)
        case "buffer", [vector, resource, scalar]:
            return _scratch_buffer(wave, wave.view(vector, "u32"), resource, scalar, offset)
        case _:
            raise UnknownOperands(operands)
    contents = register.tobytes
    return lambda: locate(space, contents(), base[0] + offset, exec_[0], width)


def _scratch_buffer(wave: Wave, register: Array, name: str, scalar: str, offset: int) -> Locator:
    resource, base = wave.cell(name, "u64"), wave.cell(scalar, "u32")
    exec_, width = wave.exec, wave.width

    def places() -> tuple[Place, ...]:
        if resource[0] >> 32 != PRIVATE:
            raise Unsupported("a buffer resource other than scratch")
        # The base and the scalar offset count the bytes of all lanes together.
        start = (resource[0] + base[0]) % 2**32 // width
        return locate(PRIVATE, register.tobytes(), start + offset, exec_[0], width)

    return places


def _scalar_load(size: int, signed: bool, wave: Wave, text: str) -> _Steps:
    (name, pointer, index), modifiers = split(text)
    allow(modifiers, CACHE_CONTROLS | {"offset"})
    base, offset = wave.cell(pointer, "u64"), int(modifiers.get("offset", "0"), 0)
    if index.lstrip("-").startswith("0x"):
        offset, index = int(index, 16), "0"
    variable, start = wave.cell(index, "u32"), 4 * span(name).start
    target, alignment = slice(start, start + max(size, 4)), min(size, 4)

    def step() -> None:
        address = base[0] + variable[0] + offset & -alignment
        if address >> 32 in (SHARED, PRIVATE):
            raise Fault("a scalar load from shared or private memory")
        data = wave.memory.read(address, size)
        if size < 4:
            data = data.ljust(4, b"\xff" if signed and data[-1] > 127 else b"\0")
        wave.scalars[target] = data

    return (step,)
