"""Cubes and mipmaps, which the runtime refuses, as plain memory behind a descriptor of our own.

The hardware works out where each texel of an untiled image lies, by the rules of AMD's addrlib:
each slice holds its part of every level, the smallest first, and rows are padded.
"""

from typing import NamedTuple

from ...corpus.launch import Image, texel_bytes
from ...lowering.targets import target_of


class Layout(NamedTuple):
    size: int
    rows: list[slice]
    """Where each row lies, in the order of `Image.texels`."""

    def spread(self, texels: bytes) -> bytes:
        memory, start = bytearray(self.size), 0
        for row in self.rows:
            end = start + row.stop - row.start
            memory[row], start = texels[start:end], end
        return bytes(memory)

    def gather(self, memory: bytes) -> bytes:
        return b"".join(memory[row] for row in self.rows)


def is_linear(image: Image) -> bool:
    return image.dimension == "cube" or image.levels > 1


def can_hold(target: str, image: Image) -> bool:
    """gfx9 has another descriptor and another layout."""
    return not is_linear(image) or target_of(target).generation != "gfx9"


def layout_of(target: str, image: Image) -> Layout:
    texel = texel_bytes(image.format)
    # gfx12 packs rows closer, and still gives each level the same room.
    alignment = 128 if target_of(target).generation == "gfx12" else 256
    places, slice_bytes = [], 0
    for level in reversed(range(image.levels)):
        # A level's room is rounded up, where its size is rounded down.
        row_bytes, height = -(-image.width >> level) * texel, -(-image.height >> level)
        places.insert(0, (slice_bytes, row_bytes + -row_bytes % alignment))
        slice_bytes += (row_bytes + -row_bytes % 256) * height
    rows = []
    for level, (offset, pitch) in enumerate(places):
        width, height, depth = image.level_size(level)
        starts = (z * slice_bytes + offset + y * pitch for z in range(depth) for y in range(height))
        rows += [slice(start, start + width * texel) for start in starts]
    return Layout(slice_bytes * image.depth, rows)
