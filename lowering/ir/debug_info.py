"""Kernels' parameter types and records' padding, read from the debug information in classic's IR.

IR types alone do not tell a texture from an int8 or padding from an array of bytes, and do not say
what a pointer points at.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from .module import Module

SIGNATURE_FLAGS = ("-g", "-fstandalone-debug")

_SUBPROGRAM = re.compile(r" !dbg (!\d+)")
_NODE = re.compile(r"^(!\d+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,]*)')
_MAX_POINTER_DEPTH = 2
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_LARGEST_PADDED_BITS = 8 << 16


@dataclass(frozen=True)
class Shape:
    """A type, as far as making a value of it goes. Sizes and offsets are in bytes."""

    kind: Literal["int", "bool", "float", "texture", "sampler", "pointer", "record", "opaque"]
    size: int
    parts: tuple[tuple[int, Shape], ...] = ()
    """The members of a record by offset, or the one thing that a pointer points at."""
    repeat: int = 1
    """An array is a record whose only member repeats."""


def kernel_signatures(ir: str) -> dict[str, tuple[Shape, ...]]:
    types = _Types(ir)
    nodes = {kernel.name: _SUBPROGRAM.search(kernel.suffix) for kernel in Module(ir).kernels()}
    return {name: types.parameters(node[1]) for name, node in nodes.items() if node}


def record_paddings(ir: str) -> dict[tuple[str, int], list[int]]:
    """A mask of the padding bits of each record, by its bare name and its size in bytes.

    The name has no scope or template arguments, and is "anon" where the source gives none.
    """
    return _Types(ir).paddings()


class _Types:
    def __init__(self, ir: str) -> None:
        self._nodes = {name: body for name, _, body in _NODE.findall(ir)}
        self._shapes: dict[tuple[str, int], Shape] = {}

    def parameters(self, subprogram: str) -> tuple[Shape, ...]:
        types = self._list(self._fields(self._fields(subprogram).get("type")).get("types"))
        return tuple(self._shape(node, 0) for node in types[1:])

    def paddings(self) -> dict[tuple[str, int], list[int]]:
        found = defaultdict(list)
        for node in self._nodes:
            fields = self._fields(node)
            record = self._underlying(node)
            bits = int(record.get("size", 0))
            own_name = "name" not in record or fields == record
            if record.get("tag") in _RECORDS and own_name and bits <= _LARGEST_PADDED_BITS:
                name = fields.get("name", "anon").strip('"').partition("<")[0]
                found[name, bits // 8].append((1 << bits) - 1 & ~self._value_bits(record, bits))
        return found

    def _underlying(self, node: str | None) -> dict[str, str]:
        """The type behind typedefs and qualifiers."""
        fields = self._fields(node)
        aliases = ("typedef", "const_type", "volatile_type", "atomic_type", "template_alias")
        is_alias = fields.get("tag", "").endswith(aliases)
        return self._underlying(fields.get("baseType")) if is_alias else fields

    def _value_bits(self, fields: dict[str, str], bits: int) -> int:
        """A mask of the bits that hold a value in some member. In doubt, all of them do."""
        everything, mask = (1 << bits) - 1, 0
        parts = [self._fields(node) for node in self._list(fields.get("elements"))]
        if fields.get("tag") == "DW_TAG_array_type":
            element = self._underlying(fields.get("baseType"))
            step, counts = int(element.get("size", 0)), [part.get("count", "") for part in parts]
            if not step or not all(map(str.isdecimal, counts)):
                return everything
            starts = ((1 << step * math.prod(map(int, counts))) - 1) // ((1 << step) - 1)
            return starts * self._value_bits(element, step)
        if fields.get("tag") not in _RECORDS or "elements" not in fields:
            return everything
        for part in filter(_is_stored, parts):
            member = self._underlying(part.get("baseType"))
            size = int(part.get("size") or member.get("size", 0))
            # A flexible array may lie in the padding, and a virtual base has no fixed place.
            if not size or "Virtual" in part.get("flags", ""):
                return everything
            mask |= self._value_bits(member, size) << int(part.get("offset", 0))
        return mask

    def _fields(self, node: str | None) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(node or "", "")))

    def _list(self, node: str | None) -> list[str]:
        return re.findall(r"!\d+|null", self._nodes.get(node or "", ""))

    def _shape(self, node: str | None, depth: int) -> Shape:
        key = (node or "", depth)
        if key not in self._shapes:
            self._shapes[key] = self._read(self._fields(node), depth)
        return self._shapes[key]

    def _read(self, fields: dict[str, str], depth: int) -> Shape:
        tag = fields.get("tag", "").removeprefix("DW_TAG_")
        size = int(fields.get("size", 0)) // 8
        base = fields.get("baseType")
        if fields.get("name") == '"__amdgpu_texture_t"':
            return Shape("texture", 32)
        if encoding := fields.get("encoding"):
            kinds: dict[str, Literal["bool", "float"]] = {"boolean": "bool", "float": "float"}
            return Shape(kinds.get(encoding.removeprefix("DW_ATE_"), "int"), size)
        if tag.endswith(("pointer_type", "reference_type")):
            if size != 8 or depth >= _MAX_POINTER_DEPTH:
                return Shape("opaque", size)
            return Shape("pointer", size, ((0, self._shape(base, depth + 1)),))
        if tag in ("ptr_to_member_type", "unspecified_type"):
            return Shape("opaque", size or 8)  # nullptr_t is given no size.
        if tag == "array_type":
            ranges = map(self._fields, self._list(fields.get("elements")))
            counts = [each.get("count", "") for each in ranges]
            count = math.prod(int(each) if each.isdecimal() else 0 for each in counts)
            element = self._shape(base, depth)
            vector = "DIFlagVector" in fields.get("flags", "")
            if vector and count == 4 and element == Shape("int", 4):
                return Shape("sampler", size)
            return Shape("record", size, ((0, element),), count)
        if "elements" in fields and tag != "enumeration_type":
            members = self._members(fields["elements"], depth)
            return Shape("record", size, members[:1] if tag == "union_type" else members)
        return self._shape(base, depth) if base else Shape("opaque", size)

    def _members(self, elements: str, depth: int) -> tuple[tuple[int, Shape], ...]:
        members = []
        for fields in filter(_is_stored, map(self._fields, self._list(elements))):
            bit_field = "BitField" in fields.get("flags", "")
            shape = Shape("int", 1) if bit_field else self._shape(fields.get("baseType"), depth)
            members.append((int(fields.get("offset", 0)) // 8, shape))
        return tuple(members)


def _is_stored(element: dict[str, str]) -> bool:
    is_data = element.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance")
    return is_data and "Static" not in element.get("flags", "")
