"""What a SPIR-V pointer points at: part of a variable, or bytes of a buffer."""

from collections.abc import Sequence
from typing import NamedTuple

from ...lowering.spirv.binary import ARRAY_STRIDE, OFFSET, Module
from ...lowering.spirv.types import Array, Record, Scalar, Type, Vector, members
from .operations import Undefined, Unsupported, Value, extract, from_bits, insert, observed, to_bits


class Variable(NamedTuple):
    cell: list[Value]
    """Holds the whole variable's value."""
    path: tuple[Value, ...] = ()

    def part(self, index: Value) -> Variable:
        return Variable(self.cell, (*self.path, index))

    def load(self) -> Value:
        return extract(self.cell[0], self.path)

    def store(self, value: Value) -> None:
        self.cell[0] = insert(self.cell[0], self.path, value)


class Layout:
    """Where the members of each type lie, by the type's id."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._operands = {
            operands[0]: operands[1:]
            for name, operands in module.declarations
            if name.startswith("Type")
        }
        self._offsets = {
            (record, member): values[0]
            for record, member, decoration, *values in module.declared("MemberDecorate")
            if decoration == OFFSET
        }

    def target(self, pointer: int) -> int:
        return self._operands[pointer][1]

    def member(self, type_: int, index: int) -> tuple[int, int]:
        """The member's type and offset."""
        operands = self._operands[type_]
        match self.module.type(type_):
            case Record() if (type_, index) in self._offsets:
                return operands[index], self._offsets[type_, index]
            case Array(_, count) | Vector(_, count) if 0 < count <= index:
                raise Undefined("an index is out of bounds")
            case Array() if stride := self.module.decorations.get((type_, ARRAY_STRIDE)):
                return operands[0], index * stride[0]
            case Vector(element):
                return operands[0], index * element.bits // 8
        raise Unsupported("a buffer's layout")


class Stored(NamedTuple):
    data: bytearray
    layout: Layout
    type_id: int
    offset: int = 0

    def part(self, index: Value) -> Stored:
        type_id, offset = self.layout.member(self.type_id, observed(index))
        return Stored(self.data, self.layout, type_id, self.offset + offset)

    def load(self) -> Value:
        if isinstance(type_ := self._type(), Scalar):
            return from_bits(type_, int.from_bytes(self.data[self._span(type_)], "little"))
        return tuple(part.load() for part in self._parts())

    def store(self, value: Value) -> None:
        if isinstance(type_ := self._type(), Scalar):
            bits = to_bits(type_, observed(value))
            self.data[self._span(type_)] = bits.to_bytes(type_.bits // 8, "little")
            return
        for part, each in zip(self._parts(), value, strict=True):
            part.store(each)

    def _type(self) -> Type:
        return self.layout.module.type(self.type_id)

    def _parts(self) -> Sequence[Stored]:
        if not (count := len(members(self._type()))):
            raise Unsupported("a buffer's layout")
        return [self.part(at) for at in range(count)]

    def _span(self, scalar: Scalar) -> slice:
        end = self.offset + scalar.bits // 8
        if end > len(self.data):
            raise Undefined("an access outside a buffer")
        return slice(self.offset, end)
