"""Print a program as standalone HIP source, with the guards that keep each operation defined."""

import re
from dataclasses import dataclass

from ..tree.nodes import Tree
from . import expressions, functions, images, places, statements  # noqa: F401 (they register)
from .interface import Interface
from .unit import Frame, Unit

_ATTRIBUTES = ("global", "device", "constant", "shared")


@dataclass(frozen=True)
class Printed:
    source: str
    interface: Interface
    runnable: bool
    """False if an image call has an immediate whose effect no specification pins down."""
    portable: bool


def print_program(program: Tree, *, texture_pointers: bool = False) -> Printed:
    unit = Unit(program.lanes, guarding=program.depth == "run", texture_pointers=texture_pointers)
    with unit.entering(Frame()) as frame:
        body = statements.lines(unit, program.body)
    opening = [*unit.prologue, *frame.opening]
    if "lane" in frame.needs or any("[lane]" in line for line in unit.prologue):
        opening.insert(0, "int lane = __builtin_amdgcn_workitem_id_x();")
    head = f'extern "C" __global__ void kernel({", ".join(unit.interface.declarations)})'
    kernel = statements.braced(head, opening + body)
    text = "\n".join([*unit.declarations, *kernel, ""])
    for prefix in ("in", "out"):
        if len(tables := re.findall(rf"\*({prefix}_\w+)", head)) == 1:
            text = text.replace(tables[0], prefix)
    macros = [
        f"#define __{name}__ __attribute__(({name}))\n"
        for name in _ATTRIBUTES
        if f"__{name}__" in text
    ]
    return Printed("".join([*macros, text]), unit.interface, unit.runnable, unit.portable)
