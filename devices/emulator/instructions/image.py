"""Image instructions: unpack their registers for the texture unit, and pack what it returns."""

import re
from collections.abc import Callable
from functools import partial
from typing import get_args

import numpy as np

from ....corpus.launch import Dimension
from ....lowering.catalog import AXES, Operation
from ...texture import operand_count
from ..memory import Array
from ..stops import Unsupported
from ..syntax import CACHE_CONTROLS, allow, split
from ..wave import Step, Wave, span

_OPERATIONS: dict[str, Operation] = {f"image_{name}": name for name in get_args(Operation)}
_DIMENSIONS: dict[str, Dimension] = {
    "SQ_RSRC_IMG_" + name.upper().replace("ARRAY", "_ARRAY"): name for name in AXES
}
_MODIFIERS = CACHE_CONTROLS | {"dmask", "dim", "unorm", "a16", "d16", "tfe", "lwe"}
_ADDRESS_LIST = re.compile(r" \[(.*?)\],(?! v)")


def builder(name: str) -> Callable[[Wave, str], tuple[Step, ...]] | None:
    operation = _OPERATIONS.get(name.removesuffix("_g16"))
    return operation and partial(_build, operation, name.endswith("_g16"))


def _build(operation: Operation, g16: bool, wave: Wave, text: str) -> tuple[Step, ...]:
    text = _ADDRESS_LIST.sub(lambda found: f" {found[1].replace(', ', '+')},", text)
    (data, addresses, *resources), modifiers = split(text)
    allow(modifiers, _MODIFIERS)
    if modifiers["dim"] not in _DIMENSIONS:
        raise Unsupported(modifiers["dim"])
    dimension, dmask = _DIMENSIONS[modifiers["dim"]], int(modifiers.get("dmask", "0"), 0)
    registers = [number for name in addresses.split("+") for number in span(name)]
    address = _address(wave, operation, dimension, registers, "a16" in modifiers, g16)
    descriptors = [slice(4 * each.start, 4 * each.stop) for each in map(span, resources)]

    count = 4 if operation == "gather4_lz" else dmask.bit_count() or 1
    named = wave.file[:, span(data).start : span(data).stop]
    texel = named.view(np.float16 if "d16" in modifiers else np.float32)[:, :count].T
    reports = "tfe" in modifiers or "lwe" in modifiers
    status = named[:, -1]

    def step() -> None:
        mask = wave.exec[0]
        if not mask:
            return
        lanes = slice(None) if mask == wave.all_lanes else wave.active(mask)
        texture, *sampler = [bytes(wave.scalars[place]) for place in descriptors]
        operands = address()[:, lanes]
        if operation.startswith("store"):
            wave.textures.write(dimension, dmask, texel[:, lanes], operands, texture)
            return
        texel[:, lanes] = wave.textures.read(
            operation, dimension, dmask, operands, texture, b"".join(sampler), "unorm" in modifiers
        )
        if reports:
            status[lanes] = 0

    return (step,)


def _address(
    wave: Wave, operation: Operation, dimension: Dimension, numbers: list[int], a16: bool, g16: bool
) -> Callable[[], Array]:
    """A function that gives a row for each address operand."""
    letter = "u" if operation.startswith(("load", "store")) else "f"
    axes = AXES[dimension].count("coordinate") if operation == "sample_d" else 0
    # Horizontal gradients, vertical ones and the rest each start in a register of their own.
    groups = (axes, g16), (axes, g16), (operand_count(operation, dimension) - 2 * axes, a16)
    rows, registers = [], iter(numbers)
    for count, halves in groups:
        name = ""
        for position in range(count):
            high = halves and position % 2
            name = name if high else f"v{next(registers, '?')}"
            rows.append(wave.view(name, f"{letter}{16 if halves else 32}", 2 * high))
    return partial(np.array, rows)
