"""A module's functions, decoded into blocks when they are first needed."""

import re
from itertools import accumulate
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct

from ...lowering.ir.body import split_body
from ...lowering.ir.loops import Loop, schedule
from ...lowering.ir.module import Function, Module
from ...lowering.ir.syntax import UnreadableError, words
from .instructions import Instruction, decode
from .signature import Signature, read_signature

Step = tuple[Instruction, int]
"""With the place of its first hole among the function's names."""

_READS_ONLY = re.compile(r"memory\((?:(?:\w+: )?(?:read|none)(?:, )?)+\)")
_HOLES, _NOTES = attrgetter("holes"), attrgetter("notes")
_CACHED_TEMPLATES = 1 << 15


class Block(Struct):
    phis: list[Step]
    steps: list[Step]
    ending: Step
    targets: list[str]


class Program(NamedTuple):
    function: Function
    signature: Signature
    names: list[str]
    blocks: dict[str, Block]
    schedule: list[str | Loop]
    notes: set[str]
    """Its fast-math flags and kinds of metadata, wherever they stand."""


class _Instructions(dict[str, Instruction]):
    def __init__(self, module: Module) -> None:
        self._types = module.types

    def __missing__(self, template: str) -> Instruction:
        if len(self) > _CACHED_TEMPLATES:
            self.clear()
        found = self[template] = decode(template, self._types)
        return found


class Programs:
    def __init__(self, text: str) -> None:
        self.module = Module(text)
        self.instructions = _Instructions(self.module)
        self._touches: dict[str, Literal["nothing", "reads", "all"]] = {}

    def touches(self, name: str) -> Literal["nothing", "reads", "all"]:
        """How much of the world a call of a declared function may depend on or change."""
        if name not in self._touches:
            attributes = words(self.module.attributes(self.module.functions[name]))
            if "convergent" in attributes or not any(map(_READS_ONLY.fullmatch, attributes)):
                self._touches[name] = "all"
            else:
                self._touches[name] = "nothing" if "memory(none)" in attributes else "reads"
        return self._touches[name]

    def read(self, name: str) -> Program:
        function = self.module.functions[name]
        signature = read_signature(function, self.module)
        templates, names, notes = split_body(function.body or "")
        instructions = list(map(self.instructions.__getitem__, templates[1:]))
        # An entry block with no label takes the first number that no parameter has.
        entry = str(sum(parameter.name.isdecimal() for parameter in signature.parameters))
        blocks = _blocks(instructions, names, entry)
        notes.update(*set(map(_NOTES, instructions)))
        order = schedule({label: block.targets for label, block in blocks.items()})
        return Program(function, signature, names, blocks, order, notes)


def _blocks(instructions: list[Instruction], names: list[str], entry: str) -> dict[str, Block]:
    # Most lines are plain steps, and this spends no Python on them.
    steps = list(zip(instructions, accumulate(map(_HOLES, instructions), initial=0), strict=False))
    blocks: dict[str, Block] = {}
    label, start, phis = entry, 0, []
    for line in [line for line, each in enumerate(instructions) if each.role != "step"]:
        instruction, at = step = steps[line]
        role = instruction.role
        if role in ("label", "blank", "phi"):
            if line != start or (label and blocks and role != "phi"):
                raise UnreadableError("a block with no end")
            if role == "phi":
                phis.append(step)
            else:
                label = instruction.detail
        elif not label:
            raise UnreadableError("an instruction outside any block")
        else:
            tests = instruction.shape[0] == "r" and (role != "br" or instruction.holes > 1)
            targets = names[at + tests : at + instruction.holes]
            blocks[label] = Block(phis, steps[start:line], step, targets)
            label, phis = "", []
        start = line + 1
    if label or start != len(steps):
        raise UnreadableError("a block with no end")
    return blocks
