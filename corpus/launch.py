"""What goes into one run of a program, and what comes out, in terms that fit every device."""

from typing import Literal

from msgspec import Struct

Dimension = Literal["1d", "1darray", "2d", "2darray", "3d", "cube"]
Format = Literal["rgba32f", "rgba16f", "rgba8", "r32f"]
AddressMode = Literal["repeat", "mirror", "edge", "mirror-once", "border"]
Filter = Literal["point", "linear"]
PatchKind = Literal["buffer", "image", "sampler"]
Element = Literal["int", "f16", "f32", "f64", "mixed"]
"""What a buffer holds, which decides where NaN payloads are exempt from comparison."""


class Image(Struct, frozen=True, omit_defaults=True):
    dimension: Dimension
    format: Format
    width: int
    height: int
    depth: int
    """Slices of a 3D image, layers of an array, 6 for a cube, else 1."""
    levels: int
    texels: bytes
    """Tightly packed: level by level, then slice or layer, row and column."""
    writable: bool = False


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
    lanes: int
    """Work-items in a workgroup, along x."""
    arguments: tuple[Block, ...] = ()
    """One for each parameter. The code object says where each lies."""
    buffers: tuple[Block, ...] = ()
    images: tuple[Image, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    groups: int = 1


class Outputs(Struct, frozen=True, omit_defaults=True):
    """How a run ended. `unsupported` is the device's shortcoming, and says nothing of the code."""

    status: Literal["ok", "fault", "endless", "unsupported"]
    reason: str = ""
    """Why the status is not `ok`. For `unsupported`, a short name that runs can be counted by."""
    buffers: tuple[bytes, ...] = ()
    """Each buffer afterwards. A patch that the run left alone reads as the launch's own bytes."""
    images: tuple[bytes, ...] = ()
    """The texels of each image afterwards, and b"" for one that is not writable."""
