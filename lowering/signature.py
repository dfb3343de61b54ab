"""The parameter types of each kernel, read from the debug information in classic's IR.

IR types alone do not tell a texture from an int8, or say what a pointer points at.
"""

import math
import re
from dataclasses import dataclass
from typing import Literal

SIGNATURE_FLAGS = ("-g", "-fstandalone-debug")

_KERNEL = re.compile(r'^define .*amdgpu_kernel .*?@"?([^"(]+)"?\(.* !dbg (!\d+)', re.MULTILINE)
_NODE = re.compile(r"^(!\d+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,]*)')
_MAX_POINTER_DEPTH = 2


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
    return {name: types.parameters(node) for name, node in _KERNEL.findall(ir)}


class _Types:
    def __init__(self, ir: str) -> None:
        self._nodes = {name: body for name, _, body in _NODE.findall(ir)}
        self._shapes: dict[tuple[str, int], Shape] = {}

    def parameters(self, subprogram: str) -> tuple[Shape, ...]:
        types = self._list(self._fields(self._fields(subprogram).get("type")).get("types"))
        return tuple(self._shape(node, 0) for node in types[1:])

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
        for fields in map(self._fields, self._list(elements)):
            flags = fields.get("flags", "")
            if (
                fields.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance")
                and "Static" not in flags
            ):
                shape = self._shape(fields.get("baseType"), depth)
                offset = int(fields.get("offset", 0)) // 8
                members.append((offset, Shape("int", 1) if "BitField" in flags else shape))
        return tuple(members)
