"""The tables of a little-endian ELF64 file, each unpacked in one call.

A batch has thousands of symbols, and pyelftools takes longer over each than a run does.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

_SYMTAB, _RELA, _NOTE, _NOBITS, _DYNSYM = 2, 4, 7, 8, 11
_WRITE, _ALLOC, _EXECUTE = 1, 2, 4
_PROGBITS = 1
_FUNCTION = 2


class Section(NamedTuple):
    name: str
    address: int
    data: bytes
    writable: bool


class Symbol(NamedTuple):
    name: str
    address: int
    size: int
    is_function: bool


class _Header(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


class Elf:
    """Raises ValueError, IndexError or struct.error on a damaged file."""

    def __init__(self, image: bytes) -> None:
        if not image.startswith(b"\x7fELF\x02\x01"):
            raise ValueError("not a 64-bit ELF file")
        self._image = image
        start, count, self._names = struct.unpack_from("<40xQ12xHH", image)
        self._headers = [
            _Header(*fields)
            for fields in struct.iter_unpack("<IIQQQQI20x", image[start : start + 64 * count])
        ]

    def sections(self, *, executable: bool) -> list[Section]:
        """The code or the data that a loader maps."""
        names = self._contents(self._headers[self._names])
        return [
            Section(name, header.address, self._contents(header), bool(header.flags & _WRITE))
            for header in self._headers
            if header.type in (_PROGBITS, _NOBITS)
            and header.flags & _ALLOC
            and bool(header.flags & _EXECUTE) == executable
            and (name := _string(names, header.name)) not in (".eh_frame", ".relro_padding")
        ]

    def with_code_only_at(self, addresses: Sequence[range]) -> bytes:
        """The file, with zeros for the rest of its code."""
        image = bytearray(self._image)
        for header in self._headers:
            if header.flags & _EXECUTE:
                image[header.offset : header.offset + header.size] = bytes(header.size)
                shift = header.offset - header.address
                for kept in addresses:
                    if 0 <= kept.start - header.address < header.size:
                        place = slice(kept.start + shift, kept.stop + shift)
                        image[place] = self._image[place]
        return bytes(image)

    def symbols(self) -> list[Symbol]:
        return self._symbols(next(iter(self._of_type(_SYMTAB) or self._of_type(_DYNSYM))))

    def relocations(self) -> dict[int, int]:
        """The address that the loader is to store at each place, both relative to the image."""
        stored = {}
        for header in self._of_type(_RELA):
            if header.flags & _ALLOC:
                symbols = self._symbols(self._headers[header.link])
                for place, symbol, addend in struct.iter_unpack("<Q4xIq", self._contents(header)):
                    stored[place] = symbols[symbol].address + addend
        return stored

    def note(self, kind: int) -> bytes:
        for header in self._of_type(_NOTE):
            notes, start = self._contents(header), 0
            while start < len(notes):
                owner_size, size, found = struct.unpack_from("<III", notes, start)
                start += 12 + owner_size + -owner_size % 4
                if found == kind:
                    return notes[start : start + size]
                start += size + -size % 4
        raise ValueError(f"no note of type {kind}")

    def _of_type(self, kind: int) -> list[_Header]:
        return [header for header in self._headers if header.type == kind]

    def _contents(self, header: _Header) -> bytes:
        if header.type == _NOBITS:
            return bytes(header.size)
        return self._image[header.offset : header.offset + header.size]

    def _symbols(self, table: _Header) -> list[Symbol]:
        names = self._contents(self._headers[table.link])
        return [
            Symbol(_string(names, name), address, size, info & 15 == _FUNCTION)
            for name, info, address, size in struct.iter_unpack("<IB3xQQ", self._contents(table))
        ]


def _string(table: bytes, start: int) -> str:
    return table[start : table.index(0, start)].decode(errors="replace")
