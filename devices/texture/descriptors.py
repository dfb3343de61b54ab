"""The bits of an image descriptor (T#) and of a sampler descriptor (S#).

A *generation* is a family of targets with one layout. A *field* is a run of bits, counted from
the start of the descriptor, so one may straddle two dwords.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from ...corpus.launch import AddressMode, Dimension, Filter, Format, Image, Sampler
from ...lowering.targets import Generation, target_of

Wrap = AddressMode | Literal["mirror-once-border"]

IMAGE_BYTES = 32
SAMPLER_BYTES = 16


class TextureFault(Exception):
    """A descriptor names something that is not there."""


class Field(NamedTuple):
    start: int
    width: int


def _bits(dword: int, low: int, high: int) -> Field:
    return Field(32 * dword + low, high - low + 1)


_COMMON = {
    "page": _bits(0, 0, 39),
    "width": _bits(1, 30, 43),
    "height": _bits(2, 14, 27),
    "selects": _bits(3, 0, 11),
    "base_level": _bits(3, 12, 15),
    "last_level": _bits(3, 16, 19),
    "type": _bits(3, 28, 31),
    "depth": _bits(4, 0, 12),
    "first_layer": _bits(4, 16, 28),
}
IMAGE_FIELDS: dict[Generation, dict[str, Field]] = {
    "gfx10.3": _COMMON
    | {"format": _bits(1, 20, 28), "max_level": _bits(5, 4, 7), "resource_level": _bits(2, 31, 31)},
    "gfx11": _COMMON | {"format": _bits(1, 20, 27), "max_level": _bits(1, 16, 19)},
    "gfx12": _COMMON
    | {
        "format": _bits(1, 17, 24),
        "max_level": _bits(1, 12, 16),
        "width": _bits(1, 30, 45),
        "height": _bits(2, 14, 29),
        "base_level": _bits(1, 25, 29),
        "last_level": _bits(3, 15, 19),
        "depth": _bits(4, 0, 13),
        "first_layer": _bits(4, 16, 29),
    },
}
_SAMPLER = {
    "address": _bits(0, 0, 8),
    "unnormalised": _bits(0, 15, 15),
    "truncate": _bits(0, 27, 27),
    "separate_faces": _bits(0, 28, 28),
    "min_lod": _bits(1, 0, 11),
    "max_lod": _bits(1, 12, 23),
    "bias": _bits(2, 0, 13),
    "magnify": _bits(2, 20, 21),
    "minify": _bits(2, 22, 23),
    "z_filter": _bits(2, 24, 25),
    "mip": _bits(2, 26, 27),
    "border": _bits(3, 30, 31),
}
_SAMPLER_FIELDS: dict[Generation, dict[str, Field]] = {
    "gfx10.3": _SAMPLER,
    "gfx11": _SAMPLER,
    "gfx12": _SAMPLER | {"min_lod": _bits(1, 0, 12), "max_lod": _bits(1, 13, 25)},
}

_NEWER_FORMATS: dict[Format, int] = {"r32f": 22, "rgba8": 42, "rgba16f": 57, "rgba32f": 63}
_FORMATS: dict[Generation, dict[Format, int]] = {
    "gfx10.3": {"r32f": 22, "rgba8": 56, "rgba16f": 71, "rgba32f": 77},
    "gfx11": _NEWER_FORMATS,
    "gfx12": _NEWER_FORMATS,
}
_FIRST_TYPE = 8
_TYPES: tuple[Dimension, ...] = ("1d", "2d", "3d", "cube", "1darray", "2darray")
# The two half-border modes, 4 and 5, are modelled as their full-border twins.
_WRAPS: tuple[Wrap, ...] = (
    "repeat", "mirror", "edge", "mirror-once",
    "border", "mirror-once-border", "border", "mirror-once-border",
)  # fmt: skip
_WRAP_CODES = {wrap: code for code, wrap in enumerate(_WRAPS)}
_FILTERS: tuple[Filter, ...] = ("point", "linear")
_OPTIONAL_FILTERS: tuple[Filter | None, ...] = (None, "point", "linear", "linear")
_BORDERS = ("transparent", "black", "white", "transparent")
_LOD_ONE = 256


@dataclass(frozen=True)
class ImageView:
    """What an image descriptor says."""

    address: int
    dimension: Dimension
    format: Format
    size: tuple[int, int, int]
    selects: tuple[int, ...]
    """For each channel of a result: 0 or 1 for that constant, 4 to 7 for the texel's R to A."""
    levels: range
    first_layer: int


@dataclass(frozen=True)
class SamplerState:
    """What a sampler descriptor says."""

    wraps: tuple[Wrap, ...]
    magnify: Filter
    minify: Filter
    z_filter: Filter | None
    mip: Filter | None
    unnormalised: bool
    border: str
    min_lod: float
    max_lod: float
    bias: float


def generation_of(target: str) -> Generation:
    """gfx9's samplers are as gfx10.3's, and its images are never encoded here."""
    generation = target_of(target).generation
    return "gfx10.3" if generation == "gfx9" else generation


def encode_image(generation: Generation, image: Image, address: int) -> bytes:
    values = {
        "page": address >> 8,
        "format": _FORMATS[generation][image.format],
        "width": image.width - 1,
        "height": image.height - 1,
        "depth": image.depth - 1,
        "selects": _join_octal((4, 0, 0, 1) if image.format == "r32f" else (4, 5, 6, 7)),
        "last_level": image.levels - 1,
        "max_level": image.levels - 1,
        "type": _FIRST_TYPE + _TYPES.index(image.dimension),
        "resource_level": 1,
    }
    return _pack(IMAGE_FIELDS[generation], values, IMAGE_BYTES)


def decode_image(generation: Generation, descriptor: bytes) -> ImageView:
    values = _unpack(IMAGE_FIELDS[generation], descriptor)
    formats: dict[int, Format] = {code: name for name, code in _FORMATS[generation].items()}
    if not 0 <= values["type"] - _FIRST_TYPE < len(_TYPES):
        raise TextureFault("an image descriptor has an unknown type")
    if values["format"] not in formats:
        raise TextureFault("an image descriptor has an unknown format")
    dimension = _TYPES[values["type"] - _FIRST_TYPE]
    # A plain 1D or 2D image keeps its pitch in the depth field.
    depth = 1 if dimension in ("1d", "2d") else values["depth"] + 1
    height = 1 if dimension in ("1d", "1darray") else values["height"] + 1
    levels = range(values["base_level"], min(values["last_level"], values["max_level"]) + 1)
    first_layer = 0 if dimension == "3d" else values["first_layer"]
    if not levels or first_layer >= depth:
        raise TextureFault("an image descriptor leaves no level or layer")
    return ImageView(
        address=values["page"] << 8,
        dimension=dimension,
        format=formats[values["format"]],
        size=(values["width"] + 1, height, depth),
        selects=_split_octal(values["selects"], 4),
        levels=levels,
        first_layer=first_layer,
    )


@lru_cache(maxsize=1024)
def encode_sampler(generation: Generation, sampler: Sampler) -> bytes:
    values = {
        "address": _join_octal(tuple(_WRAP_CODES[mode] for mode in sampler.address)),
        "unnormalised": int(sampler.unnormalised),
        # Without it, hardware rounds a point sample's position to 8 fraction bits first.
        "truncate": 1,
        "separate_faces": 1,
        "max_lod": 15 * _LOD_ONE,
        "magnify": _FILTERS.index(sampler.magnify),
        "minify": _FILTERS.index(sampler.minify),
        "mip": _OPTIONAL_FILTERS.index(sampler.mip),
        "border": _BORDERS.index(sampler.border),
    }
    return _pack(_SAMPLER_FIELDS[generation], values, SAMPLER_BYTES)


@lru_cache(maxsize=1024)
def decode_sampler(generation: Generation, descriptor: bytes) -> SamplerState:
    values = _unpack(_SAMPLER_FIELDS[generation], descriptor)
    sign = 1 << (_SAMPLER["bias"].width - 1)
    return SamplerState(
        wraps=tuple(_WRAPS[code] for code in _split_octal(values["address"], 3)),
        # The upper bit of a filter asks for anisotropy, which is not modelled.
        magnify=_FILTERS[values["magnify"] & 1],
        minify=_FILTERS[values["minify"] & 1],
        z_filter=_OPTIONAL_FILTERS[values["z_filter"]],
        mip=_OPTIONAL_FILTERS[values["mip"]],
        unnormalised=bool(values["unnormalised"]),
        border=_BORDERS[values["border"]],
        min_lod=values["min_lod"] / _LOD_ONE,
        max_lod=values["max_lod"] / _LOD_ONE,
        bias=((values["bias"] ^ sign) - sign) / _LOD_ONE,
    )


def _pack(fields: Mapping[str, Field], values: Mapping[str, int], size: int) -> bytes:
    bits = sum(values.get(name, 0) << field.start for name, field in fields.items())
    return bits.to_bytes(size, "little")


def _unpack(fields: Mapping[str, Field], descriptor: bytes) -> dict[str, int]:
    bits = int.from_bytes(descriptor, "little")
    return {name: bits >> start & ((1 << width) - 1) for name, (start, width) in fields.items()}


def _join_octal(digits: tuple[int, ...]) -> int:
    return sum(digit << 3 * place for place, digit in enumerate(digits))


def _split_octal(bits: int, count: int) -> tuple[int, ...]:
    return tuple(bits >> 3 * place & 7 for place in range(count))
