"""Edit classic's unoptimised IR so that each write to an object also fills the object's padding.

A compiler may do that, so whatever it changes in the outputs is not the program's to rely on. The
type is that through which the object is written, whatever its buffer was declared as.
"""

import operator
import re
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

from .debug_info import record_paddings
from .syntax import UnreadableError
from .types import NAMED_TYPE, Types

_NAME = r'[%@](?:"[^"]*"|[-\w.$]+)'
_POINTER = r"ptr(?: addrspace\(\d+\))?"
_OPERAND = rf"({_POINTER})(?: \w+| align \d+)* ({_NAME}|addrspacecast \(.*? to {_POINTER}\))"
_DEFINITION = re.compile(rf"^({NAMED_TYPE}) = type (.*)$", re.MULTILINE)
_OBJECT = re.compile(
    rf"\s*({_NAME}) = (?:alloca|[^%]* (?:constant|global)) ((?:\[\d+ x )*{NAMED_TYPE}\]*)"
)
_CAST = re.compile(rf"  ({_NAME}) = addrspacecast {_OPERAND}")
_ELEMENT = re.compile(rf"  ({_NAME}) = getelementptr (?:[a-z]+ )*?([%\[].*?|\w+), {_OPERAND}(.*)")
_STORE = re.compile(rf"  store (?:volatile )?(.*), {_OPERAND}, align")
_BLOCK = re.compile(
    rf"  call void @llvm\.mem(?:cpy|set)\S*\({_OPERAND}, (?:{_OPERAND}|i8 \S+), i\d+ (\d+),"
)
_WIDENING = re.compile(rf"  ({_NAME}) = shufflevector <3 x .*<i32 0, i32 1, i32 2, i32 poison>")
_VECTOR = re.compile(r"<([34]) x (\w+)> (.*)")
_MOST_FILLED_BITS = 8 << 10
"""Each byte takes instructions of its own, at each write."""


class _Object(NamedTuple):
    pointer_type: str
    pointer: str
    size: int
    padding: int
    """A mask of bits."""


def fill_padding(ir: str, byte: int) -> str:
    writes, fillers, lines = _Writes(ir), {}, []
    for line in ir.split("\n"):
        lines.append(line)
        for each in writes.written_by(line):
            if 0 < each.padding.bit_count() <= _MOST_FILLED_BITS:
                key = each.pointer_type, each.size, each.padding
                name = fillers.setdefault(key, f"@lowerdiff.fill.{len(fillers)}")
                lines.append(f"  call void {name}({each.pointer_type} {each.pointer})")
    for key, name in fillers.items():
        lines += _filler(name, byte, *key)
    return "\n".join(lines)


def _filler(name: str, byte: int, pointer: str, size: int, padding: int) -> Iterator[str]:
    yield f"define internal void {name}({pointer} %object) alwaysinline {{"
    for at, bits in enumerate(padding.to_bytes(size, "little")):
        if bits:
            yield f"  %at{at} = getelementptr i8, {pointer} %object, i32 {at}"
            yield f"  %old{at} = load i8, {pointer} %at{at}"
            yield f"  %frozen{at} = freeze i8 %old{at}"
            yield f"  %kept{at} = and i8 %frozen{at}, {0xFF ^ bits}"
            yield f"  %new{at} = or i8 %kept{at}, {byte & bits}"
            yield f"  store i8 %new{at}, {pointer} %at{at}"
    yield "  ret void\n}"


class _Writes:
    """Follows pointers through a module, a line at a time."""

    def __init__(self, ir: str) -> None:
        self._definitions = dict(_DEFINITION.findall(ir))
        self._types, self._records = Types(self._definitions), record_paddings(ir)
        self._layout = cache(self._read_layout)
        self._pointees: dict[str, str] = {}
        self._owners: dict[str, list[_Object]] = {}
        """The records that each pointer lies within."""
        self._widened: set[str] = set()

    def written_by(self, line: str) -> list[_Object]:
        if line.startswith("define "):
            self._pointees = {name: type for name, type in self._pointees.items() if name[0] == "@"}
            self._owners, self._widened = {}, set()
        elif found := _OBJECT.match(line):
            self._pointees[found[1]] = found[2]
        elif found := _CAST.match(line):
            self._pointees[found[1]] = self._pointee(found[3])
            self._owners[found[1]] = self._owners.get(found[3], [])
        elif found := _ELEMENT.match(line):
            self._step(*found.groups())
        elif found := _WIDENING.match(line):
            self._widened.add(found[1])
        elif found := _STORE.match(line):
            value, kind, pointer = found.groups()
            whole = _Object(kind, pointer, *self._stored_layout(value, pointer))
            return [whole, *self._owners.get(pointer, [])]
        elif found := _BLOCK.match(line):
            kind, pointer, _, source, size = found.groups()
            layouts = (self._layout(self._pointee(each)) for each in (pointer, source or ""))
            wholes = [_Object(kind, pointer, *each) for each in layouts if each[0] == int(size)]
            return [*wholes[:1], *self._owners.get(pointer, [])]
        return []

    def _step(self, result: str, type: str, kind: str, base: str, indices: str) -> None:
        owners = self._owners.get(base, [])
        # Steps through bytes may lead anywhere.
        self._owners[result] = [] if type == "i8" else owners
        if (count := len(re.findall(r", i\d+ ", indices))) == 1:
            self._pointees[result] = type
        elif count == 2 and type.startswith("["):
            self._pointees[result] = type[1:-1].partition(" x ")[2]
        elif indices.startswith(", i32 0, "):
            self._owners[result] = [*owners, _Object(kind, base, *self._layout(type))]

    def _pointee(self, pointer: str) -> str:
        name = re.search(_NAME, pointer)
        return self._pointees.get(name[0], "") if name else ""

    def _stored_layout(self, value: str, pointer: str) -> tuple[int, int]:
        vector = _VECTOR.match(value)
        if vector and (vector[1] == "3" or vector[3] in self._widened) and vector[2] != "i1":
            bits = self._types.parse(vector[2]).bits
            return bits // 2, (1 << bits) - 1 << 3 * bits
        return self._layout(self._pointee(pointer))

    def _read_layout(self, type: str) -> tuple[int, int]:
        """The size and the padding of a record or an array of them, and zeros for anything else."""
        if array := re.fullmatch(r"\[(\d+) x (.*)\]", type):
            size, padding = self._layout(array[2])
            count = int(array[1]) if padding else 0
            return count * size, int.from_bytes(padding.to_bytes(size) * count)
        if type not in self._definitions:
            return 0, 0
        try:
            record = self._types.parse(type)
        except UnreadableError:
            return 0, 0
        full_name = type.strip('%"')
        name = re.sub(r"\.\d+$", "", full_name).partition(".")[2].rpartition("::")[2]
        masks = self._records.get((name, record.size), [])
        # Instances of a template share a name. The IR's own gaps rule some out.
        gaps = sum((1 << length) - 1 << start for start, length in record.padding)
        fitting = [mask for mask in masks if mask & gaps == gaps] or masks
        padding = reduce(operator.and_, fitting) if fitting else 0
        if base := self._definitions.get(type.replace(full_name, f"{full_name}.base")):
            # A derived class may keep members of its own in the padding at the end.
            padding &= (1 << self._types.parse(base).bits) - 1
        return record.size, padding
