"""Fill in a launch's patches with a device's own addresses and descriptors, and undo that."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..corpus.errors import LowerdiffError
from ..corpus.launch import Block, Launch, Patch
from ..lowering.code_object import Kernel


@dataclass(frozen=True)
class Bindings:
    """What a device has made of each buffer, image and sampler of one launch."""

    addresses: Sequence[int]
    images: Sequence[bytes]
    samplers: Sequence[bytes]

    def fill(self, block: Block) -> bytes:
        if not block.patches:
            return block.data
        data = bytearray(block.data)
        for patch in block.patches:
            value = self._value(patch)
            data[patch.offset : patch.offset + len(value)] = value
        return bytes(data)

    def pack(self, launch: Launch, layout: Kernel) -> bytearray:
        """The explicit arguments, each where `layout` has it."""
        blocks = [block for block in launch.arguments if block.data]
        places = [argument for argument in layout.arguments if argument.size]
        if len(blocks) != len(places):
            raise LowerdiffError(
                f"{launch.kernel} takes {len(places)} arguments, and its inputs hold {len(blocks)}"
            )
        packed = bytearray(max((each.offset + each.size for each in places), default=0))
        for block, argument in zip(blocks, places, strict=True):
            data = self.fill(block)[: argument.size]
            packed[argument.offset : argument.offset + len(data)] = data
        return packed

    def restore(self, block: Block, afterwards: bytes) -> bytes:
        """The block after a run, with the launch's own bytes at each patch that was left alone."""
        if not block.patches:
            return afterwards
        data = bytearray(afterwards)
        for patch in block.patches:
            value = self._value(patch)
            place = slice(patch.offset, patch.offset + len(value))
            if data[place] == value:
                data[place] = block.data[place]
        return bytes(data)

    def _value(self, patch: Patch) -> bytes:
        if patch.kind == "buffer":
            return self.addresses[patch.index].to_bytes(8, "little")
        return (self.images if patch.kind == "image" else self.samplers)[patch.index]
