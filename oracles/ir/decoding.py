"""A module's functions, decoded into blocks when they are first needed."""

import re
from functools import cached_property
from itertools import accumulate, filterfalse
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct

from ...lowering.ir.body import split_body
from ...lowering.ir.loops import Loop, schedule
from ...lowering.ir.module import Function, Module
from ...lowering.ir.syntax import UnreadableError, words
from . import harmless
from .annotations import annotate
from .instructions import Instruction, decode
from .signature import Signature, read_signature

Step = tuple[Instruction, int]
"""With the place of its first hole among the function's names."""

_READS_ONLY = re.compile(r"memory\((?:(?:\w+: )?(?:read|none)(?:, )?)+\)")
_ATTACHMENT = re.compile(r", (![\w.]+ !\d+)")
_METADATA_OPERAND = re.compile(r'metadata (!\d+|!"[^"]*")')
# A weak one may stand for another function once it is linked.
_ALIAS = re.compile(r"(?:(?!weak |linkonce )\w+ )*alias .*, ptr (@[\w.$]+)")
_HOLES, _FAST_MATH = attrgetter("holes"), attrgetter("fast_math")
_CACHED_TEMPLATES = 1 << 15


class Block(Struct):
    phis: list[Step]
    steps: list[Step]
    ending: Step
    targets: list[str]


class DecodedFunction(NamedTuple):
    function: Function
    signature: Signature
    names: list[str]
    blocks: dict[str, Block]
    schedule: list[str | Loop]
    fast_math: set[str]
    """Its fast-math flags, wherever they stand."""


class _Instructions(dict[str, Instruction]):
    def __init__(self, module: Module) -> None:
        self._module = module
        found = ((name, _ALIAS.fullmatch(text)) for name, text in module.globals.items())
        self._aliases = {f"@{name}(": f"{alias[1]}(" for name, alias in found if alias}

    def __missing__(self, template: str) -> Instruction:
        if len(self) > _CACHED_TEMPLATES:
            self.clear()
        pieces = _ATTACHMENT.split(template) if "!" in template else [template]
        text = "".join(pieces[::2])
        if "metadata !" in text:
            text = _METADATA_OPERAND.sub(self._as_bytes, text)
        for alias, function in self._aliases.items():
            text = text.replace(alias, function)
        bare = decode(text, self._module.types)
        found = self[template] = annotate(bare, pieces[1::2], self._module)
        return found

    def _as_bytes(self, operand: re.Match[str]) -> str:
        """An operand that is metadata, as a constant that is its text."""
        text = self._module.spell_out(operand[1]).encode()
        return f'[{len(text)} x i8] c"{"".join(f"\\{byte:02X}" for byte in text)}"'


class DecodedModule:
    def __init__(self, text: str) -> None:
        self.module = Module(text)
        self.instructions = _Instructions(self.module)
        self._signatures: dict[str, Signature] = {}
        self._touches: dict[str, Literal["nothing", "reads", "all"]] = {}

    @cached_property
    def settings(self) -> set[str]:
        """What the module says of all its functions, but for what is harmless."""
        entries = (
            f"{name} {self.module.spell_out(entry)}"
            for name, entry in self.module.named_metadata()
            if not harmless.MODULE.fullmatch(f"{name} {entry}")
        )
        return {*self.module.directives, *filterfalse(harmless.MODULE.fullmatch, entries)}

    def signature(self, name: str) -> Signature:
        if name not in self._signatures:
            self._signatures[name] = read_signature(self.module.functions[name], self.module)
        return self._signatures[name]

    def is_convergent(self, name: str) -> bool:
        return "convergent" in words(self.module.attributes(self.module.functions[name]))

    def touches(self, name: str) -> Literal["nothing", "reads", "all"]:
        """How much of the world a call of a declared function may depend on or change."""
        if name not in self._touches:
            attributes = words(self.module.attributes(self.module.functions[name]))
            if "convergent" in attributes or not any(map(_READS_ONLY.fullmatch, attributes)):
                self._touches[name] = "all"
            else:
                self._touches[name] = "nothing" if "memory(none)" in attributes else "reads"
        return self._touches[name]

    def read(self, name: str) -> DecodedFunction:
        function = self.module.functions[name]
        signature = self.signature(name)
        templates, names = split_body(function.body or "", harmless.METADATA)
        instructions = list(map(self.instructions.__getitem__, templates[1:]))
        # An entry block with no label takes the first number that no parameter has.
        entry = str(sum(parameter.name.isdecimal() for parameter in signature.parameters))
        blocks = _blocks(instructions, names, entry)
        fast_math = set[str]().union(*set(map(_FAST_MATH, instructions)))
        order = schedule({label: block.targets for label, block in blocks.items()})
        return DecodedFunction(function, signature, names, blocks, order, fast_math)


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
