"""Check on the GPU that an image of some shape has every texel where a kernel looks for it."""

import numpy as np
from msgspec.structs import replace

from ...corpus.launch import Block, Image, Launch, Outputs, Patch
from ...lowering.catalog import AXES
from ..texture.texels import FORMATS

_LANES = 256
_ARGUMENTS = (Block(bytes(8), (Patch(0, "buffer", 0),)), Block(bytes(32), (Patch(0, "image", 0),)))
_AXES = {"1darray": "xz"}
_KERNEL = """
extern "C" __attribute__((global)) void read_back_{dimension}(int4 *all,
    __amdgpu_texture_t image) {{
  int4 &at = all[__builtin_amdgcn_workgroup_id_x() * {lanes} + __builtin_amdgcn_workitem_id_x()];
  at = (int4)__builtin_amdgcn_image_load_mip_{dimension}_v4f32_i32(15, {place}, at.w, image, 0, 0);
}}
"""
SOURCE = "typedef int int4 __attribute__((ext_vector_type(4)));" + "".join(
    _KERNEL.format(
        dimension=dimension,
        lanes=_LANES,
        place=", ".join(f"at.{axis}" for axis in _AXES.get(dimension, "xyz")[: len(roles)]),
    )
    for dimension, roles in AXES.items()
)


def launch_for(shape: Image) -> Launch:
    """A lane for each texel, whose channels are the bytes of its number. None reads as zero."""
    places = [
        (x, y, z, level)
        for level in range(shape.levels)
        for z, y, x in np.ndindex(shape.level_size(level)[::-1])
    ]
    channel, count = FORMATS[shape.format]
    numbers = np.arange(1, len(places) + 1, dtype="<u4")
    texels = (numbers if count == 1 else numbers.view(np.uint8)).astype(channel).tobytes()
    groups = -(-len(places) // _LANES)
    operands = np.array(places, np.int32).tobytes().ljust(16 * _LANES * groups, b"\0")
    return Launch(
        kernel=f"read_back_{shape.dimension}",
        lanes=min(_LANES, len(places)),
        groups=groups,
        arguments=_ARGUMENTS,
        buffers=(Block(operands),),
        images=(replace(shape, texels=texels),),
    )


def is_right(launch: Launch, outputs: Outputs) -> bool:
    (image,) = launch.images
    if outputs.status != "ok" or (image.writable and outputs.images != (image.texels,)):
        return False
    channel, count = FORMATS[image.format]
    stored = np.frombuffer(image.texels, channel).reshape(-1, count)
    read = np.frombuffer(outputs.buffers[0], np.float32).reshape(-1, 4)[: len(stored), :count]
    scale = 255 if image.format == "rgba8" else 1
    return np.allclose(read, stored.astype(np.float64) / scale, rtol=0, atol=1e-4)
