"""The images of a launch, for whoever works a program out without a driver.

Reads and writes are exact. Filtering is the driver's to choose, so a sample is a *stand-in*: a
texel picked by a hash of every operand. Two programs that sample alike get the same ones.
"""

import zlib
from array import array
from collections.abc import Sequence

from ...corpus.launch import Image, Launch
from .operations import Undefined, Unsupported, Value, observed

_CHANNELS = 4
_AXES = {"1d": [0], "1darray": [0, 2], "2d": [0, 1], "2darray": [0, 1, 2], "3d": [0, 1, 2]}
"""Which of width, height and depth each coordinate runs along."""


class Images:
    """An image or a sampler goes by its index in the launch. Images are all `rgba32f`."""

    def __init__(self, launch: Launch) -> None:
        self._images = launch.images
        self._texels = [array("f", image.texels) for image in launch.images]
        self.sampled = False
        """Whether any result rests on a stand-in."""

    def apply(self, name: str, operands: Sequence[Value], form: int = 0) -> Value:
        """`form` tells apart the lists of optional operands that an operation can have."""
        observed(operands[0])
        match name, operands:
            case "SampledImage", _:
                return tuple(map(observed, operands))
            case "Image", [(image, _)]:
                return image
            case "ImageSampleExplicitLod", [(image, _), *_]:
                self.sampled = True
                for operand in operands:
                    for number in operand if isinstance(operand, tuple) else [operand]:
                        observed(number)
                choice = zlib.crc32(repr((form, tuple(operands))).encode())
                texels = self._texels[image]
                start = choice * _CHANNELS % len(texels)
                return tuple(texels[start : start + _CHANNELS])
            case "ImageFetch" | "ImageRead", [image, place, *level] if len(level) <= 1:
                return tuple(self._texels[image][_texel(self._images[image], place, *level)])
            case "ImageWrite", [image, place, tuple(texel)] if len(texel) == _CHANNELS:
                written = array("f", map(observed, texel))
                self._texels[image][_texel(self._images[image], place)] = written
                return None
            case "ImageQuerySize", [image]:
                size = self._images[image].level_size(0)
                extents = tuple(size[axis] for axis in _axes(self._images[image]))
                return extents if len(extents) > 1 else size[0]
        raise Unsupported(name)

    def contents(self) -> tuple[bytes, ...]:
        pairs = zip(self._images, self._texels, strict=True)
        return tuple(texels.tobytes() if image.writable else b"" for image, texels in pairs)


def _axes(image: Image) -> list[int]:
    if image.dimension not in _AXES:
        raise Unsupported("a cube's texels")
    return _AXES[image.dimension]


def _texel(image: Image, place: Value, level: Value = 0) -> slice:
    if observed(level) >= image.levels:
        raise Undefined("a level that the image lacks")
    position = [0, 0, 0]
    coordinates = place if isinstance(place, tuple) else [place]
    for axis, coordinate in zip(_axes(image), coordinates, strict=False):
        position[axis] = observed(coordinate)
    width, height, depth = image.level_size(level)
    x, y, z = position
    if x >= width or y >= height or z >= depth:
        raise Undefined("a texel outside the image")
    index = image.texels_before(level) + (z * height + y) * width + x
    return slice(index * _CHANNELS, (index + 1) * _CHANNELS)
