"""Compare the outputs of two runs bit for bit. Only the sign and payload of a NaN are exempt."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..corpus.launch import Element, Format, Launch, Outputs

SIGNATURE = "the outputs differ"
"""Shared by every miscompile: only a reduced program tells their causes apart."""

_TEXELS: dict[Format, Element] = {"rgba32f": "f32", "r32f": "f32", "rgba16f": "f16", "rgba8": "int"}
_FLOAT_SIZES: dict[Element, tuple[int, ...]] = {
    "int": (),
    "f16": (2,),
    "f32": (4,),
    "f64": (8,),
    "mixed": (2, 4, 8),
}
_DEFAULT_NAN = {2: 0x7E00, 4: 0x7FC0_0000, 8: 0x7FF8 << 48}


class Region(NamedTuple):
    """One buffer or image, as two runs left it."""

    name: str
    first: bytes
    second: bytes
    differing: NDArray[np.bool_]
    """One flag for each byte."""


def differing_regions(launch: Launch, first: Outputs, second: Outputs) -> Iterator[Region]:
    elements: list[tuple[str, Element]] = [
        *((f"buffer {at}", buffer.element) for at, buffer in enumerate(launch.buffers)),
        *((f"image {at}", _TEXELS[image.format]) for at, image in enumerate(launch.images)),
    ]
    contents = zip(first.buffers + first.images, second.buffers + second.images, strict=False)
    for (name, element), (one, other) in zip(elements, contents, strict=False):
        if one != other and (differing := _differing_bytes(one, other, element)).any():
            yield Region(name, one, other, differing)


def difference(
    launch: Launch,
    outputs: dict[str, Outputs],
    undefined: dict[str, NDArray[np.bool_]] | None = None,
) -> str | None:
    """How two named runs differ, in a line, leaving out the `undefined` bytes of each region."""
    (name, first), (other_name, second) = outputs.items()
    if first.status != second.status:
        return f"{name} {_ending(first)}, and {other_name} {_ending(second)}"
    for region in differing_regions(launch, first, second):
        differing = region.differing
        if undefined and region.name in undefined:
            differing = differing & ~undefined[region.name]
        if differing.any():
            start = int(differing.argmax()) & ~3
            one, other = (data[start : start + 4][::-1].hex() for data in region[1:3])
            return f"{region.name}, word {start // 4}: {name} 0x{one}, {other_name} 0x{other}"
    return None


def _ending(outputs: Outputs) -> str:
    endings = {
        "ok": "ends normally",
        "fault": f"faults ({outputs.reason})",
        "endless": "never ends",
    }
    return endings.get(outputs.status, outputs.status)


def _differing_bytes(first: bytes, second: bytes, element: Element) -> NDArray[np.bool_]:
    if len(first) != len(second):
        return np.ones(max(len(first), len(second)), bool)
    differing = np.frombuffer(first, np.uint8) != np.frombuffer(second, np.uint8)
    for size in _FLOAT_SIZES[element]:
        count = len(first) // size
        one, other = (np.frombuffer(data, f"<f{size}", count) for data in (first, second))
        exempt = np.isnan(one) & np.isnan(other)
        if element == "mixed":
            # Small negative integers look like NaNs. Arithmetic makes the default NaN.
            exempt &= _is_default_nan(one) | _is_default_nan(other)
        differing[: count * size] &= ~np.repeat(exempt, size)
    return differing


def _is_default_nan(values: NDArray[np.floating]) -> NDArray[np.bool_]:
    return np.abs(values).view(f"<u{values.itemsize}") == _DEFAULT_NAN[values.itemsize]
