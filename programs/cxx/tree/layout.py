"""Where the bytes of a value lie, by the Itanium C++ ABI."""

import struct
from functools import lru_cache
from itertools import cycle
from typing import NamedTuple

from .nodes import Address, Construct, Descriptor, Expression, Literal
from .types import Array, Pointer, Record, Sampling, Scalar, Texture, Type, Vector, scalar_of
from .values import all_items

_FLOAT_CODES = {16: "<e", 32: "<f", 64: "<d"}


class Layout(NamedTuple):
    size: int
    alignment: int
    offsets: tuple[int, ...] = ()
    """Of each element or field, in bits."""
    as_base: int = 0
    """The bytes that a record keeps to itself as a base class. What follows may use the rest."""


@lru_cache(maxsize=1024)
def layout(type: Type) -> Layout:
    if isinstance(type, Record):
        return _record_layout(type)
    if isinstance(type, Array):
        size, alignment, *_ = layout(type.element)
        return Layout(
            size * type.length, alignment, tuple(8 * size * n for n in range(type.length))
        )
    if isinstance(type, Vector):
        step = type.element.bits
        size = _whole_bytes(step * type.length)
        return Layout(size, size, tuple(range(0, step * type.length, step)))
    if isinstance(type, Pointer):
        size = 4 if type.space in ("shared", "private") else 8
    elif isinstance(type, Texture | Sampling):
        size = 32 if isinstance(type, Texture) else 16
    else:
        size = _whole_bytes(scalar_of(type).bits)
    return Layout(size, size)


def _whole_bytes(bits: int) -> int:
    return max(1, (1 << (bits - 1).bit_length()) // 8)


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def _record_layout(record: Record) -> Layout:
    data = end = 0  # in bits: an empty base may lie past the data
    alignment, offsets, taken = record.alignment or 1, [], set()
    for field in record.fields:
        size, needed, _, as_base = layout(field.type)
        if record.packed and not field.base:
            needed = 1
        offset = 0 if record.union else data
        straddles = offset % (8 * size) + field.bits > 8 * size and not record.packed
        if straddles or not field.bits:
            offset = _round_up(offset, 8 * needed)
        empty = field.base and isinstance(field.type, Record) and field.type.empty
        if empty and taken.isdisjoint(_empty_objects(field.type, 0)):
            offset = 0
        while not record.union and not taken.isdisjoint(_empty_objects(field.type, offset)):
            offset += 8 * needed
        taken |= _empty_objects(field.type, offset)
        offsets.append(offset)
        last = offset + (field.bits or 8 * (as_base if field.base and not empty else size))
        data, end = data if empty else max(data, last), max(end, last)
        alignment = max(alignment, needed)
    size = _round_up(end or 1, 8 * alignment) // 8
    pod = not any(
        held.ancestors or held.defaulted or {*held.specials} - {"default initialisers"}
        for held in record.records
    )
    return Layout(size, alignment, tuple(offsets), size if pod else -(-end // 8))


def _empty_objects(type: Type, offset: int) -> set[tuple[Type, int]]:
    """No two of one type may have one address."""
    if not any(held.empty for held in type.records):
        return set()
    own = {(type, offset)} if isinstance(type, Record) and type.empty else set()
    parts = zip(cycle(type.parts), layout(type).offsets)
    return own.union(*(_empty_objects(part, offset + start) for part, start in parts))


def is_dense(type: Type) -> bool:
    """Whether it is all integers, so that each bit has a value and each pattern is valid."""
    if isinstance(type, Record):
        plain = type.descriptions in (("struct",), ("packed struct",))
        filled = layout(type).size == sum(layout(part).size for part in type.parts)
        return plain and filled and all(map(is_dense, type.parts))
    if isinstance(type, Array):
        return is_dense(type.element)
    return is_plain_number(type) and scalar_of(type).is_integer


def is_plain_number(type: Type) -> bool:
    """Whether it is a scalar or a vector that fills its bytes, and so may cross a buffer."""
    return isinstance(type, Scalar | Vector) and not type.unusual


def encode(value: Expression) -> tuple[bytes, list[tuple[int, Descriptor | Address]]]:
    """The bytes of a constant, and the offset of each part that a device must fill in."""
    holes: list[tuple[int, Descriptor | Address]] = []

    def bits(part: Expression, offset: int, width: int = 0) -> int:
        if isinstance(part, Descriptor | Address):
            holes.append((offset // 8, part))
            return 0
        if isinstance(part, Construct):
            fields = part.type.fields if isinstance(part.type, Record) else None
            places = zip(all_items(part), layout(part.type).offsets, strict=False)
            return sum(
                bits(item, offset + start, fields[index].bits if fields else 0)
                for index, (item, start) in enumerate(places)
            )
        assert isinstance(part, Literal)
        return _literal_bits(part, width) << offset

    return bits(value, 0).to_bytes(layout(value.type).size, "little"), holes


def _literal_bits(literal: Literal, width: int) -> int:
    size = layout(literal.type).size
    if isinstance(literal.type, Pointer):
        return 0xFFFFFFFF if size == 4 else 0  # offset 0 is a real place in LDS and in scratch
    scalar = scalar_of(literal.type)
    if scalar.is_float:
        return int.from_bytes(struct.pack(_FLOAT_CODES[scalar.bits], literal.value), "little")
    return int(literal.value) % (1 << (width or (8 * size if scalar.is_integer else 1)))
