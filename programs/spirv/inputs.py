"""The images and samplers that modules run with, and the launch of a function on scalars."""

from array import array
from collections.abc import Sequence
from functools import cache

from ...corpus.launch import Block, Image, Launch, Sampler, texel_count
from ...devices.spirv.operations import Value, to_bits
from ...lowering.spirv.harness import SLOT
from ...lowering.spirv.types import Scalar, Texture
from ..trees import walk
from .tree import Expr, Module

EXTENT = 4
"""Of every image along each of its axes, layers included."""
LEVELS = 2
"""Of an image that is not writable."""


def globals_of(module: Module) -> list[Expr]:
    """In the order of their bindings. The `data` of each is its symbol and what is bound to it."""
    found = {node for node in walk(module) if isinstance(node, Expr) and node.op == "global"}
    return sorted(found, key=lambda each: str(each.data)[:16])


@cache
def image_for(texture: Texture) -> Image:
    """Its texels differ from their neighbours, and are small enough for exact arithmetic."""
    height = 1 if texture.dimension.startswith("1d") else EXTENT
    depth = {"1d": 1, "2d": 1, "cube": 6}.get(texture.dimension, EXTENT)
    levels = 1 if texture.writable else LEVELS
    count = texel_count(texture.dimension, (EXTENT, height, depth), levels)
    texels = array("f", [(at * 37 % 251 + 1) / 4 for at in range(4 * count)]).tobytes()
    return Image(
        texture.dimension, "rgba32f", EXTENT, height, depth, levels, texels, texture.writable
    )


def slots(types: Sequence[Scalar], rows: Sequence[Sequence[Value]]) -> bytes:
    return array(
        "Q", [to_bits(*pair) for row in rows for pair in zip(types, row, strict=True)]
    ).tobytes()


def function_launch(
    name: str,
    parameters: Sequence[Scalar],
    lanes: Sequence[Sequence[Value]],
    bound: Sequence[Texture | Sampler] = (),
) -> Launch:
    # Vulkan has no empty buffer.
    inputs = slots(parameters, lanes) or bytes(SLOT)
    return Launch(
        name,
        len(lanes),
        buffers=(Block(inputs), Block(bytes(SLOT * len(lanes)), lane_bytes=SLOT)),
        images=tuple(image_for(each) for each in bound if isinstance(each, Texture)),
        samplers=tuple(each for each in bound if isinstance(each, Sampler)),
    )
