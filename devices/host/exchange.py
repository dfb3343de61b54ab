"""Run one launch of a host program, and serve its image calls from the texture unit.

The *exchange* is the part of the arena where the program posts a call for many lanes and finds
the answers. The program is not trusted, and so neither is anything read from there.
"""

import struct
from typing import Literal

import numpy as np

from ...corpus.launch import Launch, Outputs
from ...lowering.catalog import BUILTINS
from ..native import Arena, Executable
from ..texture import TextureFault, TextureUnit, operand_count
from .translation import Abstention

Undefined = Literal["zero", "pattern"]
"""What stands in for values that the language leaves open: result lanes beyond the dmask, and
locals, padding and shared memory that were never written."""

MAX_LANES = 1024

# The layouts of Exchange and Values in prelude.h.
_CALL = struct.Struct("<3I32s16sI")
_LANE_WORDS = 16
_TEXEL_WORDS = 4

_STACK_BYTES = 256 << 10
# The float is large, so that it shows in a sum or a comparison, and exact as a half.
_FILLERS: dict[Undefined, tuple[int, float]] = {"zero": (0, 0.0), "pattern": (0x4B, 4324.0)}


def run_launch(
    program: Executable, entry: str, target: str, launch: Launch, undefined: Undefined
) -> Outputs:
    if launch.lanes > MAX_LANES:
        return Outputs("unsupported", f"a workgroup of more than {MAX_LANES} lanes")
    byte, channel = _FILLERS[undefined]
    unit = TextureUnit(target, launch.images)
    with Arena() as arena:
        # The stacks come first, so that one which overflows runs away from the data.
        stacks = arena.reserve(launch.lanes * _STACK_BYTES)
        exchange = arena.reserve(_CALL.size + 4 * _LANE_WORDS * MAX_LANES)
        addresses = [arena.reserve(len(block.data)) for block in launch.buffers]
        bindings = unit.bind(launch, addresses)
        for address, block in zip(addresses, launch.buffers, strict=True):
            arena.write(address, bindings.fill(block))
        arguments = [arena.add(bindings.fill(block)) for block in launch.arguments]
        fields = (exchange, stacks, _STACK_BYTES, launch.lanes, launch.groups, byte, len(arguments))
        header = arena.add(np.array([*fields, *arguments], np.int64).tobytes())
        try:
            ended = program.run(
                entry, arena, [header], on_pause=lambda: _serve(arena, exchange, unit, channel)
            )
        except TextureFault as fault:
            ended = Outputs("fault", str(fault))
        except Abstention as abstention:
            ended = Outputs("unsupported", str(abstention))
        if ended.status == "fault":
            return Outputs("fault", f"undefined behaviour: {ended.reason}")
        if ended.status != "ok":
            return ended
        buffers = tuple(
            bindings.restore(block, arena.read(address, len(block.data)))
            for address, block in zip(addresses, launch.buffers, strict=True)
        )
    return Outputs("ok", buffers=buffers, images=unit.contents())


def _serve(arena: Arena, exchange: int, unit: TextureUnit, beyond_dmask: float) -> None:
    number, dmask, unorm, texture, sampler, count = _CALL.unpack(arena.read(exchange, _CALL.size))
    if number >= len(BUILTINS) or not 0 < count <= MAX_LANES:
        raise Abstention("the launch does not fit the kernel on the host")
    builtin, start = BUILTINS[number], exchange + _CALL.size
    lanes = np.frombuffer(arena.read(start, 4 * _LANE_WORDS * count), np.float32)
    rows = lanes.reshape(count, _LANE_WORDS).T.copy()
    operands = rows[_TEXEL_WORDS:][: operand_count(builtin.operation, builtin.dimension)]
    if not builtin.samples:
        operands = operands.view(np.uint32)
    if builtin.stores:
        # A dmask may name more channels than the data has.
        rows[builtin.width : _TEXEL_WORDS] = beyond_dmask
        unit.write(builtin.dimension, dmask, rows[:_TEXEL_WORDS], operands, texture)
        return
    rows[:_TEXEL_WORDS] = beyond_dmask
    if dmask:
        result = unit.read(
            builtin.operation, builtin.dimension, dmask, operands, texture, sampler, bool(unorm)
        )
        rows[: len(result)] = result
    arena.write(start, rows.T.tobytes())
