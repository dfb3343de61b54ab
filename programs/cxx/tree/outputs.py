"""How a value of any type reaches a buffer, which holds only numbers that fill their bytes."""

from collections.abc import Iterator

from .layout import is_plain_number
from .nodes import Binary, Convert, Element, Expression, Literal, Member, Place, Pointee, Read
from .types import BOOL, INT, LONG, Array, Enum, Pointer, Record, Scalar, Type, Vector


def is_one_number(type: Type) -> bool:
    if isinstance(type, Vector):
        return type.length != 3
    return not type.extent if isinstance(type, Pointer) else isinstance(type, Scalar | Enum)


def leaves(place: Place) -> Iterator[Place]:
    """Each part, or part of what it points at, that one output can show."""
    type = place.type
    if is_one_number(type):
        yield place
    elif isinstance(type, Record):
        for field in type.initialised:
            yield from leaves(Member(field.type, place, field.name))
    elif isinstance(type, Array | Vector):
        for at in range(type.length):
            yield from leaves(Element(type.element, place, Literal(INT, at)))
    elif isinstance(type, Pointer):
        yield from leaves(Pointee(type.target, Read(type, place)))


def as_number(value: Expression) -> Expression:
    type = value.type
    if is_plain_number(type):
        return value
    if isinstance(type, Pointer):
        return Binary(BOOL, "==", value, Literal(type, 0))
    return Convert(Vector(INT, type.length) if isinstance(type, Vector) else LONG, value)
