"""The address space. Each *region* has 4 GiB of addresses to itself, and fills only their start.

The upper half of an address is thus the number of its region, and a stray access meets no
neighbour. Two regions are *apertures*: LDS, and scratch, which has a row for each lane.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..texture.texels import Array
from .stops import Fault

IMAGE, KERNARG, PACKET, QUEUE = 0x7000, 0x7001, 0x7002, 0x7003
SHARED, PRIVATE = 0x1_0000, 0x2_0000
_FIRST_ALLOCATION = 0x10_0000

UNWRITTEN = b"\xa5"
"""What registers, scratch and LDS hold at first. Zero would hide a lost initialisation."""

# The back end may widen a load as far as its alignment, and so past the end of an object.
_WIDEST_LOAD = 64


class Region:
    def __init__(self, data: bytes | bytearray, *, writable_from: int = 0, rows: int = 0) -> None:
        self.size, self.writable_from, self._rows = len(data), writable_from, rows
        self.readable_size = self.size + -self.size % _WIDEST_LOAD
        self.data = bytearray(data.ljust(self.readable_size, UNWRITTEN) * (rows or 1))
        self._windows: dict[str, Array] = {}

    def window(self, dtype: str, size: int) -> Array:
        """The value of `size` bytes that starts at each offset."""
        window = self._windows.get(dtype)
        if window is None:
            shape, strides = (self.readable_size - size + 1,), (1,)
            if self._rows:
                shape, strides = (self._rows, *shape), (self.readable_size, 1)
            window = self._windows[dtype] = np.ndarray(shape, dtype, self.data, 0, strides)
        return window


class Memory:
    def __init__(self, regions: dict[int, Region] | None = None) -> None:
        self.regions = regions or {}

    def allocate(self, data: bytes) -> int:
        """The address of a new copy of `data`."""
        number = max(self.regions, default=_FIRST_ALLOCATION) + 1
        self.regions[number] = Region(data)
        return number << 32

    def free(self, address: int) -> None:
        del self.regions[address >> 32]

    def read(self, address: int, size: int) -> bytearray:
        offset = address & 0xFFFF_FFFF
        return self.readable(address >> 32, offset + size).data[offset : offset + size]

    def write(self, address: int, data: bytes) -> None:
        offset = address & 0xFFFF_FFFF
        end = offset + len(data)
        self.writable(address >> 32, offset, end).data[offset:end] = data

    def readable(self, number: int, end: int) -> Region:
        region = self.regions.get(number)
        if region is None or end > region.readable_size:
            raise Fault(f"a load from outside {_NAMES.get(number, 'any buffer')}")
        return region

    def writable(self, number: int, start: int, end: int) -> Region:
        region = self.regions.get(number)
        if region is None or end > region.size:
            raise Fault(f"a store outside {_NAMES.get(number, 'any buffer')}")
        if start < region.writable_from:
            raise Fault("a store to read-only memory")
        return region


_NAMES = {
    IMAGE: "the program's data",
    KERNARG: "the kernel's arguments",
    SHARED: "shared memory",
    PRIVATE: "private memory",
}


class Place(NamedTuple):
    """The part of an access that falls in one region."""

    region: int
    lanes: Any
    """An index into a register."""
    offsets: Any
    """An index into the region's window."""
    lowest: int
    highest: int


FLAT, GLOBAL = -1, -2
"""With SHARED and PRIVATE, the address spaces that an instruction may name."""


@lru_cache(maxsize=8192)
def locate(space: int, register: bytes, base: int, active: int, width: int) -> tuple[Place, ...]:
    """Where `base` plus each lane's part of `register` points, for the lanes set in `active`.

    Kernels use few patterns of addresses, so this is seldom worked out.
    """
    addresses = np.frombuffer(register, f"u{len(register) // width}") + np.uint64(base % 2**64)
    offsets = (addresses & 0xFFFF_FFFF).astype(np.intp)
    numbers = (addresses >> 32).tolist() if space < 0 else [space] * width
    lanes_by_region: dict[int, list[int]] = {}
    for lane, number in enumerate(numbers):
        if active >> lane & 1:
            lanes_by_region.setdefault(number, []).append(lane)
    if space == GLOBAL and (SHARED in lanes_by_region or PRIVATE in lanes_by_region):
        raise Fault("a global access to shared or private memory")
    return tuple(_place(*each, offsets) for each in lanes_by_region.items())


def _place(region: int, lanes: list[int], offsets: Array) -> Place:
    rows = np.array(lanes)
    chosen = offsets[rows]
    listed = chosen.tolist()
    lowest, highest = min(listed), max(listed)
    index = ... if len(lanes) == len(offsets) else rows
    if region != PRIVATE:
        return Place(region, index, chosen, lowest, highest)
    within = (index, lowest) if lowest == highest else (rows, chosen)
    return Place(region, index, within, lowest, highest)
