"""Read an instruction's operands from its template."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...lowering.ir.body import HOLE
from ...lowering.ir.floats import read_float
from ...lowering.ir.syntax import SYMBOL, UnreadableError, bracketed, split_list
from ...lowering.ir.types import Type, Types, cached_reader
from .abstract_machine import Deferred
from .terms import FALSE, TRUE, Constant, Term, Undefined, constant

Value = Term | Deferred | None
"""None is a register."""

_ATTRIBUTES = re.compile(
    r"(?:(?:noundef|signext|zeroext|nonnull|noalias|inreg|returned|immarg|readonly|writeonly"
    r"|writable|dead_on_unwind|dead_on_return(?:\(\d+\))?|nocapture|nofreeobj|align \d+"
    r"|(?:dereferenceable|dereferenceable_or_null|byref|byval|sret|elementtype|captures|nofpclass|range)\([^()]*\))"
    r"(?: |$))*"
)
_ATTRIBUTE = re.compile(r"align \d+|\w+(?:\([^()]*\))?")
_ALIGN = re.compile(r"\balign (\d+)")
_INTEGER = re.compile(r"-?\d+")
_GLOBAL = re.compile(SYMBOL)
_EXPRESSION = re.compile(r"([a-z]+(?: [a-z]+)*(?: inrange\([^()]*\))?) \((.*)\)")
_ESCAPE = re.compile(r"\\([0-9A-Fa-f]{2}|\\)")


class Operand(NamedTuple):
    type: Type
    attributes: str
    value: Value

    @property
    def align(self) -> int:
        return alignment(self.attributes)


def alignment(text: str) -> int:
    found = _ALIGN.search(text)
    return max(int(found[1]), 1) if found else 1


def attribute_words(text: str) -> frozenset[str]:
    return frozenset(_ATTRIBUTE.findall(text))


def split_attributes(text: str) -> tuple[str, str]:
    """The parameter attributes that the text starts with, and the text after them."""
    found = _ATTRIBUTES.match(text)
    return (found[0], text[found.end() :]) if found else ("", text)


@cached_reader
def read_operand(text: str, types: Types) -> Operand:
    type_, rest = types.read(text)
    attributes, rest = split_attributes(rest)
    return Operand(type_, attributes, read_value(rest, type_, types))


@cached_reader
def read_operands(text: str, types: Types) -> list[Operand]:
    return [read_operand(item, types) for item in split_list(text)]


def read_value(text: str, type_: Type, types: Types) -> Value:
    if text == HOLE:
        return None
    if text in ("undef", "poison"):
        return Undefined(type_.bits)
    if text == "zeroinitializer" or (text == "null" and type_.kind == "pointer"):
        return Constant(type_.bits, 0) if type_.bits else Undefined(0)
    if type_.name == "i1" and text in ("true", "false"):
        return TRUE if text == "true" else FALSE
    if type_.kind == "int" and _INTEGER.fullmatch(text):
        return constant(type_.bits, int(text))
    if type_.kind == "float":
        return constant(type_.bits, read_float(type_.name, type_.bits, text))
    if type_.kind == "pointer" and (symbol := _GLOBAL.fullmatch(text)):
        return lambda machine: machine.address_of(symbol[1].strip('"'))
    if type_.kind == "array" and text.startswith('c"') and text.endswith('"'):
        return constant(type_.bits, int.from_bytes(_unescape(text[2:-1]), "little"))
    if expression := _EXPRESSION.fullmatch(text):
        if expression[1] == "splat":
            return _aggregate(type_, [read_operand(expression[2], types)] * type_.count)
        return lambda machine: machine.evaluate(f"{expression[1]} {expression[2]}")
    if type_.members or type_.kind == "struct":
        inside, rest = bracketed(text)
        if not rest:
            fields = inside[1:-1] if text.startswith("<{") else inside
            return _aggregate(type_, read_operands(fields, types))
    raise UnreadableError("an unknown constant")


def _aggregate(type_: Type, members: list[Operand]) -> Value:
    if len(members) != type_.count:
        raise UnreadableError("an unknown constant")
    layout = list(_lay_out(type_, members))
    whole = end = 0
    for part in layout:
        if not isinstance(part, Constant):
            return lambda machine: machine.concat(map(machine.resolve, layout))
        whole |= part.value << end
        end += part.bits
    return Constant(end, whole) if end else Undefined(0)


def _lay_out(type_: Type, members: list[Operand]) -> Iterator[Term | Deferred]:
    end = 0
    for index, member in enumerate(members):
        offset, expected = type_.member(index)
        if member.value is None or member.type.bits != expected.bits:
            raise UnreadableError("an unknown constant")
        if offset > end:
            yield Undefined(offset - end)
        yield member.value
        end = offset + expected.bits
    if end < type_.bits:
        yield Undefined(type_.bits - end)


def _unescape(text: str) -> bytes:
    plain = _ESCAPE.sub(lambda code: "\\" if code[1] == "\\" else chr(int(code[1], 16)), text)
    return plain.encode("latin-1")
