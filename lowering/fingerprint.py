"""Tell that two kernels are the same machine code, wherever each lies, without disassembly.

Code names an address in one way: `s_getpc_b64`, then an add and an add with carry of two
literals. Those literals are blanked, and what they point at is hashed in their place.
"""

import bisect
import hashlib
import re
import struct
from collections.abc import Mapping, Sequence
from functools import cached_property

from .elf import Section, Symbol
from .targets import target_of

_GETPC_OPCODES = {"gfx9": b"\x1c", "gfx10.3": b"\x1f", "gfx11": b"\x47", "gfx12": b"\x47"}
# Up to three instructions may stand before the add, and two before the add with carry.
_ADDS = re.compile(
    rb"(?:....){0,3}?(.)\xff\1\x80(....)(?:....){0,2}?(.)\xff\3\x82(....)", re.DOTALL
)


class UnknownReferenceError(Exception):
    """Code names an address in a way that cannot be followed."""


class Fingerprints:
    def __init__(
        self,
        target: str,
        *,
        code: Sequence[Section],
        data: Sequence[Section],
        symbols: Sequence[Symbol],
        relocations: Mapping[int, int],
    ) -> None:
        opcode = _GETPC_OPCODES[target_of(target).generation]
        self._getpc = re.compile(b"\0" + re.escape(opcode) + rb"[\x80-\xff]\xbe")
        self._code, self._data, self._relocations = code, data, relocations
        self._descriptors = [symbol for symbol in symbols if symbol.name.endswith(".kd")]
        self._sizes = {symbol.address: symbol.size for symbol in symbols if symbol.is_function}
        self._starts = sorted(self._sizes)

    def of(self, entry: int, salt: bytes) -> bytes:
        try:
            _, parts = self._reached_from([entry])
        except UnknownReferenceError:
            parts = [repr((entry, self._code, self._data, self._relocations)).encode()]
        return _digest([salt, *parts])

    def names_data(self, entry: int) -> bool:
        try:
            return self._all_data in self._reached_from([entry])[1]
        except UnknownReferenceError:
            return True

    def functions(self, entries: Sequence[int]) -> list[range]:
        """The addresses of each function that can be reached from `entries`."""
        return [
            range(start, start + self._sizes[start]) for start in self._reached_from(entries)[0]
        ]

    def _reached_from(self, entries: Sequence[int]) -> tuple[list[int], list[bytes]]:
        """The functions in the order in which they are met, and all that is to be hashed."""
        functions, parts, reads_data = list(entries), [], False

        def describe(address: int) -> bytes:
            nonlocal reads_data
            start = self._starts[bisect.bisect_right(self._starts, address) - 1]
            if 0 <= address - start < self._sizes[start]:
                if start not in functions:
                    functions.append(start)
                return b"function %d+%d" % (functions.index(start), address - start)
            section = _section_at(self._data, address)
            if not reads_data:
                reads_data = True
                parts.append(self._all_data)
                for place, stored in self._relocations.items():
                    parts.extend((describe(place), describe(stored)))
            return b"%s+%d" % (section.name.encode(), address - section.address)

        for start in functions:
            body, references = self._function(start)
            parts.append(body)
            for address in references:
                parts.append(describe(address))
        return functions, parts

    def _function(self, start: int) -> tuple[bytes, list[int]]:
        """A function's code with its references blanked, and the addresses that they name."""
        if start not in self._sizes:
            raise UnknownReferenceError
        section = _section_at(self._code, start)
        offset = start - section.address
        body = section.data[offset : offset + self._sizes[start]]
        blanked, references = bytearray(body), []
        for getpc in self._getpc.finditer(body):
            if getpc.start() % 4:
                continue
            adds = _ADDS.match(body, getpc.end())
            if not adds:
                raise UnknownReferenceError
            references.append(start + getpc.end() + struct.unpack("<q", adds[2] + adds[4])[0])
            blanked[slice(*adds.span(2))] = blanked[slice(*adds.span(4))] = bytes(4)
        return bytes(blanked), references

    @cached_property
    def _all_data(self) -> bytes:
        # Constants often have no symbol, and an address may lie outside the object that it is
        # used to reach, so code that names any data is taken to reach all of it.
        parts = []
        for section in self._data:
            contents = bytearray(section.data)
            for descriptor in self._descriptors:
                if 0 <= (offset := descriptor.address - section.address) < len(contents):
                    contents[offset : offset + descriptor.size] = bytes(descriptor.size)
            parts += section.name.encode(), bytes(contents)
        return _digest(parts)


def _section_at(sections: Sequence[Section], address: int) -> Section:
    for section in reversed(sections):
        if 0 <= address - section.address <= len(section.data):
            return section
    raise UnknownReferenceError


def _digest(parts: Sequence[bytes]) -> bytes:
    return hashlib.sha256(b"".join(b"%d:%s" % (len(part), part) for part in parts)).digest()
