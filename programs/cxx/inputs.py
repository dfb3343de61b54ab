"""Seeded inputs: images, samplers and the values that lanes read.

They come from small pools, each member a function of its number alone, so that making a case costs
no more than picking numbers.
"""

from functools import lru_cache
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ...corpus import launch
from ...corpus.launch import CHANNELS, AddressMode, Dimension, Filter, Format, Image, Sampler, Size
from ..choices import Choices
from .tree.types import BOOL, Sampling, Scalar, Texture, Type, Vector, scalar_of

MOST_LANES = 128
_IMAGES_OF_A_TYPE = 12
_INPUTS_OF_A_TYPE = 64
_FORMATS: tuple[Format, ...] = ("rgba32f", "rgba16f", "rgba32f", "rgba8", "rgba32f", "r32f")
# Width, height and depth when read, and when written. Axes differ where they may, so that swapped
# coordinates show. Each lane of a wave has room to write texels of its own: see `printer.images`.
_SIZES: dict[Dimension, tuple[Size, Size]] = {
    "1d": ((16, 1, 1), (64, 1, 1)),
    "1darray": ((8, 1, 4), (64, 1, 2)),
    "2d": ((8, 4, 1), (16, 8, 1)),
    "2darray": ((8, 4, 4), (16, 8, 2)),
    "3d": ((8, 4, 4), (16, 8, 2)),
    "cube": ((4, 4, 6), (16, 16, 6)),
}


def plain_image(type: Texture) -> Image:
    return _image(type, 0, mipmapped=False)


def draw_image(choices: Choices, type: Texture, *, mipmapped: bool) -> Image:
    return _image(type, choices.below(_IMAGES_OF_A_TYPE), mipmapped=mipmapped)


@lru_cache(maxsize=512)
def _image(type: Texture, number: int, *, mipmapped: bool) -> Image:
    format = _FORMATS[number % len(_FORMATS)]
    if type.written:
        format = "r32f" if type.written == 1 else "rgba16f" if format == "r32f" else format
    size = _SIZES[type.dimension][bool(type.written)]
    levels = (2 if type.written else 3) if mipmapped else 1
    random = np.random.RandomState(number)
    count = launch.texel_count(type.dimension, size, levels)
    order = random.permutation(count * len(CHANNELS[format]))
    if type.written:
        texels = np.zeros_like(order)
    elif format == "rgba8":
        texels = order % 256
    else:
        texels = (order - len(order) // 4 + 0.5) / 64
    data = texels.astype(CHANNELS[format][0]).tobytes()
    return Image(type.dimension, format, *size, levels, data, bool(type.written))


def draw_sampler(choices: Choices, type: Sampling) -> Sampler:
    modes: tuple[AddressMode, ...] = ("repeat", "mirror", "repeat", *get_args(AddressMode))
    filters: tuple[Filter, ...] = get_args(Filter)
    magnify = choices.pick(filters)
    return Sampler(
        address=(choices.pick(modes), choices.pick(modes), choices.pick(modes)),
        magnify=magnify,
        minify=magnify if type.any_level else choices.pick(filters),
        mip=None if type.any_level else choices.pick(filters),
        unnormalised=choices.chance(0.05),
        border=choices.pick(("transparent", "black", "white")),
    )


def draw_input(choices: Choices, type: Type) -> bytes:
    """A value for each lane. Most are small, and the rest are large or lie on a boundary."""
    return _input(type, choices.below(_INPUTS_OF_A_TYPE))


def draw_coordinates(choices: Choices) -> bytes:
    """A float for each lane, nearly all between 0 and 1."""
    return _coordinates(choices.below(_INPUTS_OF_A_TYPE))


@lru_cache(maxsize=_INPUTS_OF_A_TYPE)
def _coordinates(number: int) -> bytes:
    return np.random.RandomState(number).uniform(-0.1, 1.1, MOST_LANES).astype("<f4").tobytes()


@lru_cache(maxsize=2048)
def _input(type: Type, number: int) -> bytes:
    scalar = scalar_of(type)
    count = MOST_LANES * (type.length if isinstance(type, Vector) else 1)
    random = np.random.RandomState(number)
    if scalar == BOOL:
        return random.randint(0, 2, count).astype("u1").tobytes()
    small, large, boundaries = (_floats if scalar.is_float else _integers)(random, scalar, count)
    share = random.random_sample(count)
    unusual = np.where(share < 0.2, random.choice(boundaries, count), large)
    return np.where(share < (0.3 if scalar.is_float else 0.5), unusual, small).tobytes()


def _floats(random: np.random.RandomState, scalar: Scalar, count: int) -> tuple[NDArray, ...]:
    dtype = np.dtype(f"<f{scalar.bits // 8}")
    limits = np.finfo(dtype)
    magnitudes = [0, 0.5, 1, 1.5, 2.5, 255, limits.max, limits.tiny, limits.smallest_subnormal]
    boundaries = [sign * value for value in (*magnitudes, np.inf) for sign in (1.0, -1.0)]
    small, signs = random.uniform(-0.5, 1.5, count), random.uniform(-1, 1, count)
    large = signs * 2.0 ** random.randint(0, min(limits.maxexp, 40), count)
    return small.astype(dtype), large.astype(dtype), np.array([*boundaries, *[np.nan] * 5], dtype)


def _integers(random: np.random.RandomState, scalar: Scalar, count: int) -> tuple[NDArray, ...]:
    dtype = np.dtype(f"<u{scalar.bits // 8}")
    edges = [0, *(1 << bit for bit in (7, 8, 15, 16, 31, 32, 63) if bit < scalar.bits)]
    boundaries = [(edge + step) % (1 << scalar.bits) for edge in edges for step in (-1, 0)]
    small, large = random.randint(-2, 8, count), random.bytes(count * dtype.itemsize)
    return small.astype(dtype), np.frombuffer(large, dtype), np.array(boundaries, dtype)
