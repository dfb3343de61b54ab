"""A module's functions, decoded into blocks when they are first needed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ...lowering.ir.body import split_body
from ...lowering.ir.loops import Loop, schedule
from ...lowering.ir.module import Function, Module
from ...lowering.ir.syntax import UnreadableError, words
from .instructions import Instruction, decode
from .operands import Value
from .signature import Signature, read_signature

Use = str | Value
"""A register's name, or a constant."""
Step = tuple[Callable[..., Any], Any, str | None, Sequence[Use]]
"""What to run, with which detail, into which register, on which operands."""

_READS_ONLY = re.compile(r"memory\((?:(?:\w+: )?(?:read|none)(?:, )?)+\)")
_CACHED_TEMPLATES = 1 << 15


@dataclass(slots=True)
class Block:
    steps: list[Step] = field(default_factory=list)
    phis: list[tuple[str, dict[Use, Use]]] = field(default_factory=list)
    """The register, and its value for each predecessor."""
    ending: str = ""
    tested: Use = None
    """The value that is returned, or that picks the target."""
    targets: Sequence[Any] = ()
    cases: Any = None


class Program(NamedTuple):
    function: Function
    signature: Signature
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
        instructions = list(map(self.instructions.__getitem__, templates))
        # An entry block with no label takes the first number that no parameter has.
        entry = str(sum(parameter.name.isdecimal() for parameter in signature.parameters))
        blocks = _blocks(instructions, names, entry)
        notes.update(*{instruction.flags for instruction in instructions})
        order = schedule({label: block.targets for label, block in blocks.items()})
        return Program(function, signature, blocks, order, notes)


def _blocks(instructions: list[Instruction], names: list[str], entry: str) -> dict[str, Block]:
    block = Block()
    blocks = {entry: block}
    steps, end = block.steps, 0
    for role, run, detail, operands, named, holes, _ in instructions:
        start, end = end, end + holes
        uses: Any = names[start + named : end]
        if operands:
            registers = iter(uses)
            uses = [next(registers) if value is None else value for value in operands]
        if role == "step" and not block.ending:
            steps.append((run, detail, names[start] if named else None, uses))
        elif role == "label":
            if not (block.ending or steps):
                blocks.clear()
            block = blocks[detail] = Block()
            steps = block.steps
        elif role == "blank":
            continue
        elif block.ending:
            raise UnreadableError("an instruction outside any block")
        elif role == "phi":
            block.phis.append((names[start], dict(zip(uses[1::2], uses[::2], strict=True))))
        elif role == "br" and len(uses) == 1:
            block.ending, block.targets = "jump", uses
        else:
            block.ending, block.tested, block.targets = role, uses[0], uses[1:]
            block.cases = detail
    if not all(block.ending for block in blocks.values()):
        raise UnreadableError("a block with no end")
    return blocks
