"""What goes into one run of a program, and what comes out, in terms that fit every device."""

import math
import struct
from typing import Annotated, Literal

from msgspec import Meta, Struct

Dimension = Literal["1d", "1darray", "2d", "2darray", "3d", "cube"]
Format = Literal["rgba32f", "rgba16f", "rgba8", "r32f"]
AddressMode = Literal["repeat", "mirror", "edge", "mirror-once", "border"]
Filter = Literal["point", "linear"]
PatchKind = Literal["buffer", "image", "sampler"]
Element = Literal["int", "f16", "f32", "f64", "mixed"]
"""What a buffer holds, which decides where NaN payloads are exempt from comparison."""

Size = tuple[int, int, int]

CHANNELS: dict[Format, str] = {"rgba32f": "ffff", "rgba16f": "eeee", "rgba8": "BBBB", "r32f": "f"}
"""The type of each channel of a texel, as `struct` and numpy spell it."""

# These bounds, like the checks after construction, are for launches that are read from a file.
_Extent = Annotated[int, Meta(ge=1, le=8192)]
_Count = Annotated[int, Meta(ge=1, le=1024)]
_PATCH_BYTES: dict[PatchKind, int] = {"buffer": 8, "image": 32, "sampler": 16}


def texel_bytes(format: Format) -> int:
    return struct.calcsize(CHANNELS[format])


def level_size(dimension: Dimension, size: Size, level: int) -> Size:
    width, height, depth = (max(1, extent >> level) for extent in size)
    return width, height, depth if dimension == "3d" else size[2]


def texel_count(dimension: Dimension, size: Size, levels: int) -> int:
    return sum(math.prod(level_size(dimension, size, level)) for level in range(levels))


class Image(Struct, frozen=True, omit_defaults=True):
    dimension: Dimension
    format: Format
    width: _Extent
    height: _Extent
    depth: _Extent
    """Slices of a 3D image, layers of an array, 6 for a cube, else 1."""
    levels: Annotated[int, Meta(ge=1, le=14)]
    texels: bytes
    """Tightly packed: level by level, then slice or layer, row and column."""
    writable: bool = False

    def level_size(self, level: int) -> Size:
        return level_size(self.dimension, (self.width, self.height, self.depth), level)

    def texels_before(self, level: int) -> int:
        return texel_count(self.dimension, self.level_size(0), level)

    @property
    def byte_size(self) -> int:
        return texel_bytes(self.format) * self.texels_before(self.levels)


class Sampler(Struct, frozen=True, omit_defaults=True):
    address: tuple[AddressMode, AddressMode, AddressMode] = ("edge", "edge", "edge")
    magnify: Filter = "point"
    minify: Filter = "point"
    mip: Filter | None = None
    unnormalised: bool = False
    border: Literal["transparent", "black", "white"] = "transparent"


class Patch(Struct, frozen=True):
    """A place in a block that the device fills in, since only it knows the bytes.

    `buffer` is an 8-byte address, `image` a 32-byte descriptor and `sampler` a 16-byte one.
    `index` counts in the launch's tuple of that kind.
    """

    offset: int
    kind: PatchKind
    index: int


class Block(Struct, frozen=True, omit_defaults=True):
    """The bytes of one argument or one buffer."""

    data: bytes
    patches: tuple[Patch, ...] = ()
    element: Element = "int"
    lane_bytes: int = 0
    """Where the block is rows of values, one for each lane, the size of one value."""


class Launch(Struct, frozen=True, omit_defaults=True):
    kernel: str
    lanes: _Count
    """Work-items in a workgroup, along x."""
    arguments: tuple[Block, ...] = ()
    """One for each parameter. The code object says where each lies."""
    buffers: tuple[Block, ...] = ()
    images: tuple[Image, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    groups: _Count = 1

    def __post_init__(self) -> None:
        if any(len(image.texels) != image.byte_size for image in self.images):
            raise ValueError("an image's texels do not match its size")
        targets = {"buffer": self.buffers, "image": self.images, "sampler": self.samplers}
        for block in self.arguments + self.buffers:
            for patch in block.patches:
                fits = 0 <= patch.offset <= len(block.data) - _PATCH_BYTES[patch.kind]
                if not fits or not 0 <= patch.index < len(targets[patch.kind]):
                    raise ValueError(f"{patch} lies outside its block, or names nothing")


class Outputs(Struct, frozen=True, omit_defaults=True):
    """How a run ended. `unsupported` is the device's shortcoming, and says nothing of the code."""

    status: Literal["ok", "fault", "endless", "unsupported"]
    reason: str = ""
    """Why the status is not `ok`. For `unsupported`, a short name that runs can be counted by."""
    buffers: tuple[bytes, ...] = ()
    """Each buffer afterwards. A patch that the run left alone reads as the launch's own bytes."""
    images: tuple[bytes, ...] = ()
    """The texels of each image afterwards, and b"" for one that is not writable."""
