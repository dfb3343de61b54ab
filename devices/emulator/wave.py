"""A wave's registers, and operands as views of them.

The registers never move, so an instruction is decoded once into *steps*: closures over views,
good for any kernel. A *kind* is the type that an instruction gives an operand, such as "f32".
Vector registers are laid out lane by lane, which makes a 64-bit pair or a half a plain view too.
"""

import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..texture import TextureUnit
from .memory import PRIVATE, SHARED, UNWRITTEN, Array, Memory
from .stops import Unsupported

Step = Callable[[], None]
Cell = Any
"""A scalar operand: item 0 is its value."""

DTYPES = {
    f"{letter}{bits}": np.dtype(f"{letter}{bits // 8}")
    for letter in "uif"
    for bits in (8, 16, 32, 64)
    if (letter, bits) != ("f", 8)
}
VECTOR_REGISTERS = 256
SPARE = f"v{VECTOR_REGISTERS}"
"""A register past the last, for the emulator's own use."""
_ROW = 4 * (VECTOR_REGISTERS + 8)

# Past the registers that hardware has come a sink for writes to null, SCC and the denormal mode.
_SCALARS = {
    "vcc": 106, "vcc_lo": 106, "vcc_hi": 107, "m0": 124, "exec": 126, "exec_lo": 126,
    "exec_hi": 127, "sink": 128, "scc": 130, "src_scc": 130, "denormals": 132,
}  # fmt: skip
_SCALAR_BYTES = 4 * 134
_FIRST_OF_FILE = {"v": 0, "s": 0, "ttmp": 108}
_REGISTER = re.compile(r"(v|s|ttmp)(?:(\d+)(\.[lh])?|\[(\d+):(\d+)\])")
_NUMBER = re.compile(r"(?:lit\()?(?:(0x[0-9a-f]+)|(-?\d+)|(-?\d+\.\d+))\)?")
_NAMED_CONSTANTS = {"null": 0, "src_shared_base": SHARED << 32, "src_private_base": PRIVATE << 32}
_CELL_FORMATS: dict[str, Any] = {
    "u8": "B", "i8": "b", "u16": "H", "i16": "h", "u32": "I", "i32": "i", "u64": "Q", "i64": "q",
}  # fmt: skip


class Wave:
    memory: Memory
    textures: TextureUnit

    def __init__(self, width: int) -> None:
        self.width = width
        self.all_lanes = (1 << width) - 1
        self.mask_kind = f"u{width}"
        self.scalars = bytearray(_SCALAR_BYTES)
        self.vectors = bytearray(width * _ROW)
        self.file = np.ndarray((width, VECTOR_REGISTERS), np.uint32, self.vectors, 0, (_ROW, 4))
        self.view = lru_cache(maxsize=16384)(self._view)
        self.cell = lru_cache(maxsize=16384)(self._cell)
        self.active = lru_cache(maxsize=4096)(self._active)
        self.flags = lru_cache(maxsize=4096)(self._flags)
        self.exec = self.cell("exec", self.mask_kind)
        self.scc = self.cell("scc", "u32")
        self.denormals = self.cell("denormals", "u32")
        self.unwritten = UNWRITTEN * _SCALAR_BYTES, UNWRITTEN * len(self.vectors)

    def save(self) -> tuple[bytes, bytes]:
        return bytes(self.scalars), bytes(self.vectors)

    def restore(self, registers: tuple[bytes, bytes]) -> None:
        self.scalars[:], self.vectors[:] = registers

    def _view(self, operand: str, kind: str, offset: int = 0, dtype: str = "") -> Array:
        """Each lane's value, or its part of type `dtype` that starts `offset` bytes in."""
        viewed_as = DTYPES.get(dtype or kind) or dtype
        place = register(operand)
        if place is None:
            storage, start, stride = _constant(operand, kind), offset, 0
        elif place[0] == "v":
            storage, start, stride = self.vectors, place[1] + offset, _ROW
        else:
            storage, start, stride = self.scalars, place[1] + offset, 0
        return np.ndarray(self.width, viewed_as, storage, start, (stride,))

    def _cell(self, operand: str, kind: str) -> Cell:
        size, place = DTYPES[kind].itemsize, register(operand)
        if place is None:
            return struct.unpack_from(_CELL_FORMATS[kind], _constant(operand, kind))
        if place[0] == "v":
            raise Unsupported(f"operand {operand}")
        return memoryview(self.scalars)[place[1] : place[1] + size].cast(_CELL_FORMATS[kind])

    def result_cell(self, operand: str, kind: str) -> Cell:
        return self.cell("sink" if operand == "null" else operand, kind)

    def _flags(self, mask: int) -> Array:
        """Whether each lane's bit is set."""
        bits = np.frombuffer(mask.to_bytes(self.width // 8, "little"), np.uint8)
        return np.unpackbits(bits, bitorder="little").view(np.bool_)

    def _active(self, mask: int) -> Array:
        """The numbers of the lanes whose bit is set."""
        return self.flags(mask).nonzero()[0]

    def assign(self, target: Array, compute: Callable[[], Array]) -> Step:
        """A step that gives the active lanes of `target` what `compute` returns."""
        exec_, all_lanes, active = self.exec, self.all_lanes, self.active

        def step() -> None:
            if exec_[0] == all_lanes:
                target[...] = compute()
            else:
                lanes = active(exec_[0])
                target[lanes] = compute()[lanes]

        return step


@lru_cache(maxsize=4096)
def mask_of(flags: bytes) -> int:
    """The lane mask for the bytes of a boolean array."""
    packed = np.packbits(np.frombuffer(flags, np.uint8), bitorder="little")
    return int.from_bytes(packed.tobytes(), "little")


@lru_cache(maxsize=8192)
def register(operand: str) -> tuple[str, int, int] | None:
    """The file ("v" or "s"), the first byte and the number of dwords, or None for a constant."""
    if operand in _SCALARS:
        return "s", 4 * _SCALARS[operand], 1 + (operand in ("vcc", "exec"))
    found = _REGISTER.fullmatch(operand)
    if not found:
        return None
    file, single, half, first, last = found.groups()
    start = 4 * (_FIRST_OF_FILE[file] + int(single or first)) + 2 * (half == ".h")
    return "v" if file == "v" else "s", start, int(last) - int(first) + 1 if last else 1


def span(operand: str) -> range:
    """The numbers of the registers that an operand names."""
    place = register(operand)
    if place is None:
        raise Unsupported(f"operand {operand}")
    return range(place[1] // 4, place[1] // 4 + place[2])


def _constant(operand: str, kind: str) -> bytes:
    if operand in _NAMED_CONSTANTS and (operand == "null" or kind.endswith("64")):
        return _NAMED_CONSTANTS[operand].to_bytes(8, "little")
    found = _NUMBER.fullmatch(operand)
    if not found:
        raise Unsupported(f"operand {operand}")
    literal, whole, fraction = found.groups()
    if fraction:
        code = "<d" if kind.endswith("64") else "<e6x" if kind == "f16" else "<f4x"
        return struct.pack(code, float(fraction))
    value = int(whole) if whole else int(literal, 16)
    # A literal has 32 bits. They are the top of a double, and a signed integer extends them.
    if literal and value < 2**32:
        if kind == "f64":
            value <<= 32
        elif kind == "i64":
            value -= value >> 31 << 32
    return (value % 2**64).to_bytes(8, "little")
