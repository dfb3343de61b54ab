"""Change a type throughout the program for a simpler one.

This goes on as far as the symptom allows, so that what is left of a type is to blame, and one fault
that shows with many types ends as one program.
"""

from collections.abc import Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ..tree import nodes, types
from ..tree.nodes import Tree
from ..tree.types import BOOL, FLOAT, INT, Array, Enum, Pointer, Record, Scalar, Type, Vector
from .edits import Edit, Retype
from .queries import every, types_in


def offer(program: Tree, _: Symptom) -> Iterator[Edit]:
    present = types_in(program)
    for changed in zip(*map(_together, present), strict=True):
        yield Retype(tuple((a, b) for a, b in zip(present, changed, strict=True) if a != b))
    for type in present:
        for simpler in dict.fromkeys(_simpler(type, program)):
            if simpler != type:
                yield Retype(((type, simpler),))


def _together(type: Type) -> Iterator[Type]:
    """What it becomes in each change of all types at once. A vector's mask must change with it."""
    if isinstance(type, Scalar) and type != BOOL:
        yield from (INT, FLOAT if type.is_float else types.integer(32, signed=type.signed))
    else:
        yield from (INT if isinstance(type, Enum) else type, type)
    yield from (type.element, Vector(type.element, 4)) if isinstance(type, Vector) else (type, type)
    for most in (1, 2):
        if isinstance(type, Pointer):
            yield structs.replace(type, extent=min(type.extent, most))
        else:
            yield Array(type.element, min(type.length, most)) if isinstance(type, Array) else type
    yield structs.replace(type, space="generic") if isinstance(type, Pointer) else type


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
            yield structs.replace(type, space="generic")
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
            cleared = {field: structs.replace(field, **{option: 0}) for field in chosen}
            yield structs.replace(record, fields=tuple(cleared.get(f, f) for f in record.fields))
    for special in record.specials:
        yield structs.replace(record, specials=tuple(s for s in record.specials if s != special))
    yield from (structs.replace(record, packed=False), structs.replace(record, alignment=0))
