"""The instructions of a function, without what two right front ends may write differently.

A *shape* is an instruction with `%` for each value, and with no flags, attributes, alignment or
address spaces. Those are its *marks*. A shape can be spelled as a FileCheck pattern.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ...lowering.ir.module import Module
from ...lowering.ir.syntax import SYMBOL, UnreadableError

_VALUE = re.compile(r'%(?:"[^"]*"|[-\w.$]+)')
_LINE = re.compile(rf"^  (?:({_VALUE.pattern}) = )?([a-z].*)", re.MULTILINE)
_PARAMETER = re.compile(r" (%[^ ,()]+)[,)]")
_TRAILER = re.compile(r"(, ![\w.]+ !\d+| #\d+)+$")
_MARK = re.compile(
    r"\b(?:volatile|nsw|nuw|nusw|exact|disjoint|nneg|samesign|inbounds|fast|nnan|ninf|nsz|arcp"
    r"|contract|afn|reassoc|tail|notail|noundef|nonnull|signext|zeroext) "
    r"|,? align \d+| addrspace\(\d+\)|\b(?:range|nofpclass|dereferenceable)\([^)]*\) "
)
_FLAGGED = re.compile(r"f?(add|sub|mul|neg|rem)|[usf]div|shl|[al]shr|or|trunc|zext|fp(ext|trunc)")
_ALSO_FLAGGED = ("icmp", "fcmp", "select", "uitofp", "sitofp", "getelementptr", "load", "store")
_OPERAND = re.compile(r"(ptr %|ptr\b|%|@(?!llvm\.)[-\w.$]+)")


@dataclass(frozen=True)
class Instruction:
    result: str
    text: str

    @cached_property
    def shape(self) -> str:
        return _VALUE.sub("%", _MARK.sub("", self.text))

    @cached_property
    def marks(self) -> frozenset[str]:
        return frozenset(mark.strip(", ") for mark in _MARK.findall(self.text))

    @cached_property
    def operands(self) -> list[str]:
        return _VALUE.findall(self.text)

    @cached_property
    def operation(self) -> str:
        """The opcode, or for a call the callee."""
        opcode = self.shape.partition(" ")[0]
        callee = re.search(SYMBOL, self.text) if opcode == "call" else None
        return callee[1] if callee else opcode

    def pattern(self, captures: Mapping[int, str] = frozendict(), mark: str = "") -> str:
        """`captures` names operands by their place. A `mark` must be there, and others may."""
        opcode, _, rest = self.shape.partition(" ")
        flagged = _FLAGGED.fullmatch(opcode) or opcode in _ALSO_FLAGGED
        gap = "{{.*}}" if opcode == "call" else "{{[a-z ]*}}" if flagged else ""
        if opcode == "call":
            rest = rest[rest.find("@") :]
        pieces, place = [], 0
        for piece in _OPERAND.split(rest):
            if piece in ("%", "ptr %"):
                value = capture(captures[place]) if place in captures else "%{{[^,)]+}}"
                if piece == "ptr %":
                    value = "ptr {{[^,%]*}}" + value if place in captures else "ptr {{[^,]+}}"
                pieces.append(value)
                place += 1
            elif _OPERAND.fullmatch(piece):
                pieces.append("ptr{{( addrspace.[0-9]+.)?}}" if piece == "ptr" else "@{{[^ ,]+}}")
            else:
                pieces.append(literal(piece))
        body = "".join(pieces)
        if mark.startswith("align"):
            return f"{opcode} {gap}{body}, {mark}" + "{{(,|$)}}"
        # Without an end, `i32 1` would match `i32 16` too.
        end = "{{(,|$)}}" if rest[-1:].isdigit() and " to " not in rest else ""
        return f"{opcode} {gap}{f'{mark} {gap}' if mark else ''}{body}{end}"


@dataclass(frozen=True)
class Function:
    parameters: list[str]
    instructions: list[Instruction]
    attributes: str

    @cached_property
    def definitions(self) -> dict[str, Instruction]:
        return {each.result: each for each in self.instructions if each.result}


def functions(ir: str) -> dict[str, Function]:
    module, found = Module(ir), {}
    for name in filter(module.defines, module.functions):
        function, attributes = module.functions[name], ""
        with suppress(UnreadableError):  # Stored IR may have been edited.
            attributes = module.attributes(function)
        lines = _LINE.findall(function.body or "")
        instructions = [Instruction(result, _TRAILER.sub("", text)) for result, text in lines]
        found[name] = Function(_PARAMETER.findall(function.suffix), instructions, attributes)
    return found


def capture(name: str) -> str:
    return f"[[{name}:%[^ ,()]+]]"


def literal(text: str) -> str:
    """Text for FileCheck, to which doubled brackets would mean something."""
    return re.sub(r"([\[{])(?=\1|$)", r"{{[\1]}}", text)
