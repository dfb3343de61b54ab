"""IR types, laid out as the AMDGPU data layout has them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from .syntax import UnreadableError, bracketed, split_list

NAMED_TYPE = r'%(?:"[^"]*"|(?:struct|class|union)\.[-\w.$]+)'
MAX_BYTES = 1 << 20


_CACHED_TEXTS = 1 << 14
_NAMED = re.compile(NAMED_TYPE)
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_POINTER_BITS = {0: 64, 1: 64, 2: 32, 3: 32, 4: 64, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}
_SIMPLE = re.compile(
    rf"(?:i([1-9]\d{{0,3}})|half|bfloat|float|double|void)(?![\w.])"
    rf"|ptr(?: addrspace\((\d)\))?(?![\w.])|{NAMED_TYPE}|<\d\d? x \w+>"
)
_SEQUENCE = re.compile(r"(\d+) x (.+)")


@dataclass(frozen=True, eq=False)
class Type:
    kind: Literal["void", "int", "float", "pointer", "vector", "array", "struct"]
    name: str
    bits: int
    """Of a value. That of an array or a struct includes its padding."""
    size: int
    """Bytes from one to the next in an array."""
    align: int
    members: tuple[Type, ...] = ()
    """The fields, or the one element type."""
    offsets: tuple[int, ...] = ()
    count: int = 1
    space: int = 0

    @property
    def lane(self) -> Type:
        return self.members[0] if self.kind == "vector" else self

    def member(self, index: int) -> tuple[int, Type]:
        """The offset in bits and the type of a field, an element or a lane."""
        if self.kind == "struct":
            return 8 * self.offsets[index], self.members[index]
        element = self.members[0]
        return index * (element.bits if self.kind == "vector" else 8 * element.size), element

    @cached_property
    def padding(self) -> tuple[tuple[int, int], ...]:
        """The offset and length, in bits, of each gap that a value of this type does not carry."""
        if self.kind not in ("array", "struct"):
            return ()
        gaps, end = [], 0
        for offset, member in map(self.member, range(self.count)):
            gaps.append((end, offset - end))
            gaps += [(offset + start, length) for start, length in member.padding]
            end = offset + member.bits
        return tuple(gap for gap in (*gaps, (end, self.bits - end)) if gap[1])


class Types:
    """The types of one module, given the text that defines each of its named ones."""

    def __init__(self, definitions: Mapping[str, str]) -> None:
        self._definitions = definitions
        self._named: dict[str, Type] = {}

    def read(self, text: str) -> tuple[Type, str]:
        """The type that the text starts with, and the text after it."""
        if simple := _SIMPLE.match(text):
            name, rest = simple[0], text[simple.end() :]
            if name not in self._named:
                self._named[name] = self._simple(simple)
            return self._named[name], rest.lstrip()
        if not text.startswith(("<", "[", "{")):
            raise UnreadableError("an unknown type")
        inside, rest = bracketed(text)
        name = text[: len(inside) + 2]
        if text.startswith("<{"):
            found = self._struct(name, inside[1:-1], packed=True)
        elif text.startswith("{"):
            found = self._struct(name, inside, packed=False)
        else:
            found = self._sequence(name, inside)
        if found.size > MAX_BYTES:
            raise UnreadableError("too large a type")
        return found, rest.lstrip()

    def parse(self, text: str) -> Type:
        found, rest = self.read(text)
        if rest:
            raise UnreadableError("an unknown type")
        return found

    def _simple(self, simple: re.Match[str]) -> Type:
        name = simple[0]
        if name.startswith("%"):
            return self.parse(self._definitions.get(name, ""))
        if name.startswith("<"):
            return self._sequence(name, name[1:-1])
        if name == "void":
            return Type("void", name, 0, 0, 1)
        if simple[1]:
            bits = int(simple[1])
            align = min(_power_of_two(bits), 8)
            return Type("int", name, bits, _round_up((bits + 7) // 8, align), align)
        if bits := _FLOAT_BITS.get(name):
            return Type("float", name, bits, bits // 8, bits // 8)
        space = int(simple[2] or 0)
        bits = _POINTER_BITS[space]
        size = _power_of_two(bits)
        return Type("pointer", name, bits, size, size, space=space)

    def _sequence(self, name: str, inside: str) -> Type:
        shape = _SEQUENCE.fullmatch(inside)
        if not shape:
            raise UnreadableError("an unknown type")
        count, element = int(shape[1]), self.parse(shape[2])
        if name.startswith("["):
            size = count * element.size
            return Type("array", name, 8 * size, size, element.align, (element,), count=count)
        size = _power_of_two(count * element.bits)
        return Type("vector", name, count * element.bits, size, size, (element,), count=count)

    def _struct(self, name: str, inside: str, *, packed: bool) -> Type:
        fields = tuple(map(self.parse, split_list(inside)))
        offsets, end = [], 0
        for field in fields:
            offsets.append(end if packed else _round_up(end, field.align))
            end = offsets[-1] + field.size
        align = 1 if packed else max((field.align for field in fields), default=1)
        size = _round_up(end, align)
        return Type("struct", name, 8 * size, size, align, fields, tuple(offsets), len(fields))


_NONE_NAMED = Types({})


def cached_reader[Read](read: Callable[[str, Types], Read]) -> Callable[[str, Types], Read]:
    """Remember what is read from text that names no type, and so means the same in any module."""
    anywhere = lru_cache(maxsize=_CACHED_TEXTS)(lambda text: read(text, _NONE_NAMED))

    def reader(text: str, types: Types) -> Read:
        return read(text, types) if "%" in text and _NAMED.search(text) else anywhere(text)

    return reader


def _power_of_two(bits: int) -> int:
    """The least power of two of bytes that holds so many bits."""
    return 1 << (max(bits - 1, 0) // 8).bit_length()


def _round_up(size: int, align: int) -> int:
    return -(-size // align) * align
