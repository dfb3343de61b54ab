"""The simplest value of each type."""

from ....corpus.launch import Sampler
from ..inputs import plain_image
from .nodes import Address, Construct, Descriptor, Expression, Literal, Storage, Variable
from .types import Array, Enum, Pointer, Record, Sampling, Scalar, Space, Texture, Type, Vector

SPARE = 0
"""The number of variables that exist only to be pointed at."""

STORAGE_IN: dict[Space, Storage] = {"global": "global", "shared": "shared", "constant": "constant"}
STORAGE_IN |= {"generic": "local", "private": "local"}


def simplest(type: Type) -> Expression:
    """Valid anywhere. For `void` it does nothing."""
    if isinstance(type, Scalar | Enum) or (isinstance(type, Pointer) and not type.extent):
        return Literal(type, 0)
    if isinstance(type, Pointer):
        target = type.target if type.extent == 1 else Array(type.target, type.extent)
        return Address(type, Variable(target, SPARE, STORAGE_IN[type.space]))
    if isinstance(type, Texture):
        return Descriptor(type, plain_image(type))
    if isinstance(type, Sampling):
        return Descriptor(type, Sampler())
    return Construct(type)


def item_types(type: Type) -> list[Type]:
    """The type of each item in a full initialiser list."""
    if isinstance(type, Vector | Array):
        return [type.element] * type.length
    return [field.type for field in type.initialised] if isinstance(type, Record) else []


def all_items(value: Construct) -> list[Expression]:
    left_off = item_types(value.type)[len(value.items) :]
    return [*value.items, *map(simplest, left_off)]
