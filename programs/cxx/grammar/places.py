"""Find a place of a wanted type: a variable in scope, and a path from it to a part or a pointee."""

from functools import lru_cache
from typing import Literal as OneOf

from ..tree import nodes
from ..tree.layout import is_dense, layout
from ..tree.nodes import Element, Literal, Member, Place, Pointee, Read, Swizzle
from ..tree.types import BOOL, INT, Array, Field, Pointer, Record, Scalar, Type, Vector
from .builder import Builder
from .scope import Binding

Use = OneOf["read", "write", "write within", "address"]
"""To write within is to follow no pointer, so that only the variable itself can change."""

_HALVES = {"lo": (0, 1), "hi": (1, 1), "even": (0, 2), "odd": (1, 2)}


def _fields(record: Record, use: Use, wanted: Type | None = None) -> tuple[Field, ...]:
    if use == "address":
        plain = (field for field in record.initialised if not (field.bits or field.volatile))
        return () if record.packed else tuple(plain)
    if not record.union or use != "read" or not isinstance(wanted, Scalar | Vector):
        return record.initialised
    live, *others = record.fields
    covered = layout(live.type).size if is_dense(live.type) else 0
    return live, *(
        each for each in others if is_dense(each.type) and layout(each.type).size <= covered
    )


def _follows(pointer: Pointer, use: Use) -> bool:
    if not pointer.extent or use == "write within":
        return False
    if use == "address":
        return pointer.space == "generic" and not pointer.qualifier
    return use == "read" or pointer.qualifier != "const"


@lru_cache(maxsize=4096)
def reaches(type: Type, wanted: Type, use: Use) -> bool:
    return type == wanted or _leads_to(type, wanted, use)


def _leads_to(type: Type, wanted: Type, use: Use) -> bool:
    if isinstance(type, Vector):
        swizzled = isinstance(wanted, Vector) and wanted.element == type.element != BOOL
        if swizzled and use != "read":
            swizzled = isinstance(wanted, Vector) and wanted.length <= type.length
        return use != "address" and (swizzled or wanted == type.element)
    if isinstance(type, Array):
        return reaches(type.element, wanted, use)
    if isinstance(type, Record):
        return any(reaches(field.type, wanted, use) for field in _fields(type, use, wanted))
    return isinstance(type, Pointer) and _follows(type, use) and reaches(type.target, wanted, use)


def descend(builder: Builder, place: Place, wanted: Type, use: Use, depth: int) -> Place:
    """From a place that `reaches` the wanted type."""
    while (type := place.type) != wanted:
        if isinstance(type, Record):
            fields = [
                each for each in _fields(type, use, wanted) if reaches(each.type, wanted, use)
            ]
            field = builder.pick(fields)
            pointable = field in _fields(type, "address") and not field.base
            place = Member(
                field.type, place, field.name, pointable and builder.wants("member-pointers", 0.3)
            )
        elif isinstance(type, Pointer):
            subscript = index(builder, type.extent, depth) if type.extent > 1 else None
            place = Pointee(type.target, builder.vet(Read(type, place)), subscript)
        elif isinstance(type, Vector):
            place = _within_vector(builder, place, wanted, use, depth)
        else:
            assert isinstance(type, Array)
            place = Element(type.element, place, index(builder, type.length, depth))
        builder.vet(place)
    return place


def index(builder: Builder, length: int, depth: int) -> nodes.Expression:
    if builder.chance(0.75):
        return Literal(INT, builder.below(length))
    return builder.operand(builder.some_type(("integer",)) or INT, depth)


def _within_vector(builder: Builder, place: Place, wanted: Type, use: Use, depth: int) -> Place:
    vector = place.type
    assert isinstance(vector, Vector)
    if isinstance(wanted, Vector):
        builder.used.append("swizzles")
        return swizzle(builder, place, wanted.length, distinct=use != "read")
    if vector.element == BOOL or not builder.wants("swizzles", 0.6):
        return Element(wanted, place, index(builder, vector.length, depth))
    if vector.length > 3 and builder.chance(0.1):
        return swizzle(builder, place, vector.length // 2, distinct=True)
    return swizzle(builder, place, 1, distinct=True)


def swizzle(builder: Builder, place: Place, length: int, *, distinct: bool) -> Swizzle:
    vector = place.type
    assert isinstance(vector, Vector)
    type = Vector(vector.element, length) if length > 1 else vector.element
    if 2 * length == vector.length and builder.chance(0.5):
        spelling = builder.pick(list(_HALVES))
        start, step = _HALVES[spelling]
        start *= length if step == 1 else 1
        return Swizzle(type, place, tuple(range(start, start + step * length, step)), spelling)
    free = list(range(vector.length))
    take = free.pop if distinct else free.__getitem__
    return Swizzle(type, place, tuple(take(builder.below(len(free))) for _ in range(length)))


def candidates(builder: Builder, wanted: Type, use: Use) -> list[Binding]:
    scope = builder.scope
    found = [each for each in scope.visible() if reaches(each.variable.type, wanted, use)]
    if isinstance(wanted, Vector) and "swizzles" not in builder.features:
        found = [each for each in found if wanted in each.variable.type.within]
    if wanted.has_pointer or use == "address":
        return [each for each in found if each.depth <= scope.horizon]
    return found


def enter(builder: Builder, binding: Binding, wanted: Type, use: Use, depth: int) -> Place:
    builder.scope.named.add(binding)
    return descend(builder, binding.variable, wanted, use, depth)


def some_part(builder: Builder, type: Type, use: Use) -> Type:
    """A type that can be reached from this one, and is a value."""
    while True:
        whole = not isinstance(type, Array) and type.sort != "reference"
        if whole and builder.chance(0.45):
            return type
        if isinstance(type, Record) and (fields := _fields(type, use)):
            type = builder.pick(fields).type
        elif isinstance(type, Pointer) and _follows(type, use):
            type = type.target
        elif isinstance(type, Array):
            type = type.element
        elif isinstance(type, Vector) and use != "address":
            halved = type.length > 2 and type.element != BOOL and builder.wants("swizzles", 0.3)
            return Vector(type.element, 2) if halved else type.element
        else:
            return type
