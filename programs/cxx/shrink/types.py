"""Change a type throughout the program for a simpler one.

This goes on as far as the symptom allows, so that what is left of a type is to blame, and one fault
that shows with many types ends as one program.
"""

from collections.abc import Callable, Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ..tree import nodes, types
from ..tree.nodes import Tree
from ..tree.types import BOOL, FLOAT, INT, Array, Enum, Pointer, Record, Scalar, Type, Vector
from .edits import Edit, Retype
from .queries import every, types_in

Change = Callable[[Type], Type]


def offer(program: Tree, _: Symptom) -> Iterator[Edit]:
    present = types_in(program)
    for change in _ALL_AT_ONCE:
        yield Retype(tuple((type, change(type)) for type in present if change(type) != type))
    for type in present:
        for simpler in dict.fromkeys(_simpler(type, program)):
            if simpler != type:
                yield Retype(((type, simpler),))


def _to_int(type: Type) -> Type:
    return INT if isinstance(type, Scalar | Enum) and type != BOOL else type


def _to_32_bits(type: Type) -> Type:
    if not isinstance(type, Scalar) or type == BOOL:
        return type
    return FLOAT if type.is_float else types.integer(32, signed=type.signed)


def _to_scalar(type: Type) -> Type:
    return type.element if isinstance(type, Vector) else type


def _to_four_lanes(type: Type) -> Type:
    return Vector(type.element, 4) if isinstance(type, Vector) else type


def _at_most(length: int) -> Change:
    def change(type: Type) -> Type:
        if isinstance(type, Pointer):
            return structs.replace(type, extent=min(type.extent, length))
        return Array(type.element, min(type.length, length)) if isinstance(type, Array) else type

    return change


def _to_generic(type: Type) -> Type:
    return structs.replace(type, space="generic") if isinstance(type, Pointer) else type


_ALL_AT_ONCE = _to_int, _to_32_bits, _to_scalar, _to_four_lanes, *map(_at_most, (1, 2)), _to_generic
"""Operands must often change together, as a vector and its mask do."""


def _simpler(type: Type, program: Tree) -> Iterator[Type]:
    yield INT
    match type:
        case Scalar() if type != BOOL:
            yield FLOAT if type.is_float else types.UINT
            if type.is_integer:
                yield from (types.LONG, types.integer(type.bits, signed=True))
        case Enum():
            yield from (type.base, Enum(type.base))
        case Vector() | Array():
            yield type.element
        case Pointer():
            yield _to_generic(type)
            if type.qualifier == "volatile":
                yield structs.replace(type, qualifier="")
        case Record():
            yield from _simpler_records(type, program)


def _simpler_records(record: Record, program: Tree) -> Iterator[Type]:
    # An array cannot be copied, as the record could.
    yield from (part for part in record.parts if not isinstance(part, Array))
    named = {each.name for each in every(nodes.Member, program) if each.base.type == record}
    live = record.fields[:1] if record.union else ()
    needed = tuple(field for field in record.fields if field.name in named or field in live)
    yield structs.replace(record, fields=needed or record.fields[:1])
    for dropped in record.fields:
        if dropped not in needed and len(record.fields) > 1:
            yield structs.replace(record, fields=tuple(f for f in record.fields if f != dropped))
    yield Record(tuple(types.Field(f.name, f.type, default=f.default) for f in record.fields))
    for option in ("volatile", "bits", "base", "accessor"):
        marked = [field for field in record.fields if getattr(field, option)]
        for chosen in (marked, *([field] for field in marked)):
            fields = (
                structs.replace(f, **{option: 0}) if f in chosen else f for f in record.fields
            )
            yield structs.replace(record, fields=tuple(fields))
    for special in record.specials:
        yield structs.replace(record, specials=tuple(s for s in record.specials if s != special))
    yield from (structs.replace(record, packed=False), structs.replace(record, alignment=0))
