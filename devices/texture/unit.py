"""The image instructions, on the images of one launch.

*Operands* are an array with a row for each address operand, in the builtin's order (gradients,
coordinates, level), and a column for each active lane. They are floats of any width for an
instruction that takes a sampler, and unsigned integers otherwise.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...corpus.launch import Dimension, Image, Launch, texel_bytes
from ...lowering.catalog import AXES, Operation
from ..bindings import Bindings
from .descriptors import (
    Generation,
    ImageView,
    TextureFault,
    decode_image,
    decode_sampler,
    encode_image,
    encode_sampler,
    generation_of,
)
from .sampling import SPATIAL_AXES, Lookup, tame
from .texels import OUTSIDE, Array, Pyramid, pyramid, stored_texels, table, to_stored

# Images live apart from buffers, so that only a descriptor can reach one.
_FIRST_ADDRESS = 0x7100_0000_0000
_ADDRESS_STEP = 1 << 32

_CHANNELS = [[channel for channel in range(4) if dmask >> channel & 1] for dmask in range(16)]


def operand_count(operation: Operation, dimension: Dimension) -> int:
    gradients = 2 * SPATIAL_AXES[dimension] if operation == "sample_d" else 0
    return gradients + len(AXES[dimension]) + operation.endswith(("_mip", "_l"))


class TextureUnit:
    """Any descriptor gives a defined result or raises TextureFault."""

    def __init__(self, target: str, images: Sequence[Image]) -> None:
        self._generation: Generation = generation_of(target)
        self._images = images
        self._texels = [image.texels for image in images]
        self.descriptors = tuple(
            encode_image(self._generation, image, _FIRST_ADDRESS + number * _ADDRESS_STEP)
            for number, image in enumerate(images)
        )

    def bind(self, launch: Launch, buffer_addresses: Sequence[int]) -> Bindings:
        samplers = [encode_sampler(self._generation, sampler) for sampler in launch.samplers]
        return Bindings(buffer_addresses, self.descriptors, samplers)

    def contents(self) -> tuple[bytes, ...]:
        """The texels of each image, and b"" for one that is not writable."""
        pairs = zip(self._images, self._texels, strict=True)
        return tuple(texels if image.writable else b"" for image, texels in pairs)

    @np.errstate(all="ignore")
    def read(
        self,
        operation: Operation,
        dimension: Dimension,
        dmask: int,
        operands: Array,
        texture: bytes,
        sampler: bytes = b"",
        unorm: bool = False,
    ) -> Array:
        """A float32 row for each channel in `dmask`, or for each tap of a gather."""
        channels = _CHANNELS[dmask & 15]
        gathers = operation == "gather4_lz"
        if not channels or not any(texture):
            return np.zeros((4 if gathers else len(channels) or 1, operands.shape[1]), np.float32)
        number, view, shape = self._find(texture)
        if operation in ("load", "load_mip"):
            texels = table(self._texels[number], view.format, view.selects, None)
            return texels.take(_index(shape, dimension, operands), axis=1, mode="clip")[channels]

        state = decode_sampler(self._generation, sampler)
        texels = table(self._texels[number], view.format, view.selects, state.border)
        lookup = Lookup(texels, shape.levels, state, dimension, unorm or state.unnormalised)
        coordinates, lod = tame(operands), None
        if gathers:
            return lookup.gather(coordinates, channels[0])
        if operation == "sample_l":
            coordinates, lod = coordinates[:-1], np.maximum(coordinates[-1], 0)
        elif operation == "sample_d":
            split = 2 * SPATIAL_AXES[dimension]
            coordinates, lod = coordinates[split:], lookup.level_of_detail(coordinates[:split])
        result = lookup.sample(coordinates, lod)[channels].astype(np.float32)
        # Which NaN comes of a sum depends on numpy's choice of loop.
        result[result != result] = np.nan
        return result

    @np.errstate(all="ignore")
    def write(
        self, dimension: Dimension, dmask: int, data: Array, operands: Array, texture: bytes
    ) -> None:
        """Store whole texels. The rows of `data` go to the channels in `dmask`."""
        channels = _CHANNELS[dmask & 15]
        if not channels or not any(texture):
            return
        number, view, shape = self._find(texture)
        if not self._images[number].writable:
            raise TextureFault("a store to a read-only image")
        values = np.zeros((4, operands.shape[1]), np.float32)
        if self._generation == "gfx12":
            values[:] = data[0]  # LLVM drops trailing copies of the first value on that ground.
        values[channels[: len(data)]] = data[: len(channels)]
        index = _index(shape, dimension, operands)
        inside = index < shape.end
        old = self._texels[number]
        texels = stored_texels(old, view.format).copy()
        texels[index[inside]] = to_stored(values, view.format)[inside]
        self._texels[number] = texels.tobytes() + old[texels.nbytes :]

    def _find(self, texture: bytes) -> tuple[int, ImageView, Pyramid]:
        view, shape = _decode(self._generation, texture)
        number, offset = divmod(view.address - _FIRST_ADDRESS, _ADDRESS_STEP)
        if offset or not 0 <= number < len(self._images):
            raise TextureFault("an image descriptor points at no image")
        if shape.end * texel_bytes(view.format) > len(self._texels[number]):
            raise TextureFault("an image descriptor is larger than its image")
        return number, view, shape


@lru_cache(maxsize=1024)
def _decode(generation: Generation, texture: bytes) -> tuple[ImageView, Pyramid]:
    view = decode_image(generation, texture)
    return view, pyramid(view.dimension, view.size, view.levels, view.first_layer)


def _index(shape: Pyramid, dimension: Dimension, operands: Array) -> Array:
    """The texel that each lane of a load or store names, or an index past the last."""
    operands = operands.astype(np.int64)
    count = len(AXES[dimension])
    if len(operands) > count:
        level = shape.levels.take(operands[count], axis=1, mode="clip")
        inside = operands[count] < shape.levels.shape[1]
    else:
        level, inside = shape.levels[:, 0], True
    width, height, _, index = level
    strides = (1, width, width * height)
    for axis, coordinate in zip(
        (0, 2) if dimension == "1darray" else range(count), operands, strict=False
    ):
        inside = inside & (coordinate < level[axis])
        index = index + coordinate * strides[axis]
    return np.where(inside, index, OUTSIDE)
