"""A HIP program that launches both code objects of a miscompile on its failing input."""

import json
import textwrap
from functools import partial

import numpy as np

from ...corpus.finding import Finding
from ...corpus.launch import Block, Image, Launch, Patch
from ...devices.hip.linear import can_hold, is_linear, layout_of
from ...devices.texture.descriptors import encode_image, encode_sampler, generation_of
from ...devices.texture.texels import FORMATS
from ...lowering.clang import Clang
from ...lowering.code_object import CodeObject, Kernel
from ...lowering.hip import HipPath
from ...oracles.outputs import differing_regions
from ..pictures import opposed
from ..text import one_line
from .seam import fill

WATCHED_WORDS = 16
_LINE_BYTES = 44


def render(finding: Finding, clang: Clang) -> str | None:
    launch, case = finding.symptom.launch, finding.case
    if launch is None or "classic" not in finding.ir:
        return None
    if not all(can_hold(case.target, image) for image in launch.images):
        return None
    code = HipPath("classic", clang, case.target, case.flags).back_end(finding.ir["classic"])
    kernels = CodeObject(code, case.target, "").kernels if isinstance(code, bytes) else {}
    if launch.kernel not in kernels:
        return None
    generation = generation_of(case.target)
    return fill(
        "host.cpp",
        title=one_line(finding.cause.title),
        target=case.target,
        path=finding.symptom.path,
        launch=launch,
        kernel=json.dumps(launch.kernel),
        arguments=_arguments(launch, kernels[launch.kernel]),
        samplers=[encode_sampler(generation, sampler) for sampler in launch.samplers],
        watched=_watched(finding, launch),
        both_wrong=finding.symptom.side == "both",
        hex=_hex,
        shape=_shape,
        plain_memory=partial(_plain_memory, case.target),
    )


def _arguments(launch: Launch, layout: Kernel) -> Block:
    """All the arguments as one block, laid out as the classic path has them."""
    blocks = [block for block in launch.arguments if block.data]
    data, patches = bytearray(layout.kernarg_size), []
    for block, argument in zip(
        blocks, (each for each in layout.arguments if each.size), strict=False
    ):
        start = argument.offset
        data[start : start + len(block.data)] = block.data
        patches += [Patch(start + each.offset, each.kind, each.index) for each in block.patches]
    return Block(bytes(data), tuple(patches))


def _watched(finding: Finding, launch: Launch) -> list[tuple[int, int, int]]:
    """The first words that differed: the number of each one's output, its place, and its value."""
    watched = []
    pair = opposed(finding.symptom) if len(finding.symptom.outputs) > 1 else {}
    for region in differing_regions(launch, *pair.values()) if len(pair) == 2 else ():
        kind, _, number = region.name.partition(" ")
        output = int(number) + (len(launch.buffers) if kind == "image" else 0)
        for word in np.unique(np.flatnonzero(region.differing) // 4)[:WATCHED_WORDS].tolist():
            watched.append((output, word, int.from_bytes(region.first[4 * word :][:4], "little")))
    return watched[:WATCHED_WORDS]


def _hex(data: bytes) -> str:
    """A call of the program's `bytes`, which fills up with zeros."""
    kept = data.rstrip(b"\0")
    lines = [kept[at : at + _LINE_BYTES].hex() for at in range(0, len(kept), _LINE_BYTES)] or [""]
    gap = "\n      " if len(lines) > 1 else " "
    return f"bytes({len(data)}," + "".join(f'{gap}"{line}"' for line in lines) + ")"


def _plain_memory(target: str, image: Image) -> str:
    """The fields that come after the texels, for an image that the runtime cannot make."""
    if not is_linear(image):
        return ""
    layout = layout_of(target, image)
    descriptor = _hex(encode_image(generation_of(target), image, 0))
    rows = " ".join(f"{{{row.start},{row.stop - row.start}}}," for row in layout.rows)
    return (
        f", {descriptor}, {layout.size}, {{\n{textwrap.indent(textwrap.fill(rows, 90), 6 * ' ')} }}"
    )


def _shape(image: Image) -> str:
    """The fields of the program's `Image` that come before its texels."""
    channel, count = FORMATS[image.format]
    bits = ", ".join(str(8 * channel.itemsize * (at < count)) for at in range(4))
    kind = "Float" if channel.kind == "f" else "Unsigned"
    # The runtime tells an array's dimension by which extents are zero.
    height = 0 if image.dimension in ("1d", "1darray") else image.height
    depth = 0 if image.dimension in ("1d", "2d") else image.depth
    flags = {
        "hipArrayLayered": image.dimension.endswith("array"),
        "hipArraySurfaceLoadStore": image.writable,
    }
    return (
        f"{{{bits}, hipChannelFormatKind{kind}}}, {{{image.width}, {height}, {depth}}}, "
        f"{' | '.join(name for name, on in flags.items() if on) or 0}"
    )
