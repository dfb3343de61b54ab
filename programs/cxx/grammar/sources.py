"""The leaves of expressions: variables, inputs, constants, and memory that is not local."""

import math

from .. import inputs as resources
from ..tree import nodes, types
from ..tree.layout import is_plain_number
from ..tree.nodes import Address, Descriptor, Expression, Input, Lane, Literal, Read, Storage
from ..tree.types import BOOL, FLOAT, INT, Array, Enum, Pointer, Sampling, Scalar, Texture, Type
from ..tree.values import item_types
from .builder import NUMBERS, RECORDS, VALUES, Builder, expression_rule
from .places import candidates, enter, reaches, some_part
from .scope import Binding

_FLOATS = (1.0, 0.5, 2.0, 0.25, -1.5, 3.0, 0.1, 0.0, -0.0, -0.75, 7.25, 1000.0, 6e-05, math.inf)
_SMALL = (1, 2, 3, 0, 5, 7, 13, 100)
_DATA = (*NUMBERS, *RECORDS, "bool", "enum")
_STORED = (*_DATA, "pointer")
_MOST_NON_LOCALS = 3


def literal(builder: Builder, type: Type) -> Literal:
    scalar = types.scalar_of(type)
    if scalar.is_float:
        return Literal(type, builder.pick(_FLOATS))
    if scalar == BOOL:
        return Literal(type, builder.below(2))
    low, high = scalar.limits
    low, high = max(low, -1 << 63), min(high, (1 << 63) - 1 if low else (1 << 64) - 1)
    if builder.chance(0.3):
        return Literal(
            type, builder.pick((high, low, high // 3, low and -1, high // 2 + 1, low // 5))
        )
    return Literal(type, min(builder.pick(_SMALL), high))


def listed_types(builder: Builder, type: Type) -> list[Type]:
    """The items that an initialiser list gives. A long array is mostly left to its filler."""
    wanted = item_types(type)
    if type.zeroable and (len(wanted) > 8 or builder.chance(0.2)):
        del wanted[builder.below(min(len(wanted), 4) + 1) :]
    return wanted


def constant(builder: Builder, type: Type) -> Expression:
    """For a type that some storage `can_hold`."""
    if isinstance(type, Scalar | Enum):
        return literal(builder, type)
    if isinstance(type, Texture):
        mipmapped = builder.wants("mipmaps", 1)
        return Descriptor(type, resources.draw_image(builder.choices, type, mipmapped=mipmapped))
    if isinstance(type, Sampling):
        return Descriptor(type, resources.draw_sampler(builder.choices, type))
    if isinstance(type, Pointer):
        if not type.extent:
            return builder.vet(Literal(type, 0))
        buffer = Array(type.target, type.extent) if type.extent > 1 else type.target
        return Address(type, builder.variable(buffer, "buffer", constant(builder, buffer)))
    items = tuple(constant(builder, item) for item in listed_types(builder, type))
    return builder.vet(nodes.Construct(type, items))


@expression_rule(_DATA, 3, leaf=True)
def _constant(builder: Builder, type: Type, _: int) -> Expression | None:
    return None if type.has_handle else constant(builder, type)


def read(builder: Builder, binding: Binding, type: Type, depth: int) -> Read:
    if binding.variable.type == type:
        binding.unread = False
    return Read(type, enter(builder, binding, type, "read", depth))


@expression_rule(VALUES, 16, leaf=True)
def _variable(builder: Builder, type: Type, depth: int) -> Expression | None:
    found = candidates(builder, type, "read")
    if not found:
        return None
    unread = [binding for binding in found if binding.unread]
    return read(
        builder, builder.pick(unread if unread and builder.chance(0.7) else found), type, depth
    )


@expression_rule((*NUMBERS, "bool"), 5, leaf=True)
def _input(builder: Builder, type: Type, _: int) -> Expression | None:
    if not is_plain_number(type):
        return None
    return Read(type, Input(type, resources.draw_input(builder.choices, type)))


@expression_rule(("integer",), 1, leaf=True)
def _lane(_: Builder, type: Type, __: int) -> Expression | None:
    return Lane(INT) if type == INT else None


def can_hold(storage: Storage, type: Type) -> bool:
    passed = storage in ("argument", "buffer")
    if not type.trivial or not all(_can_start_as(held, passed=passed) for held in type.within):
        return False
    if passed:
        return not isinstance(type, Array) and type.kind != "empty struct"
    if storage == "constexpr":
        return not any(field.volatile for record in type.records for field in record.fields)
    if storage in ("global", "shared") and isinstance(type, Array):
        # Each element is set by a statement of its own.
        return type.length <= 4 and not isinstance(type.element, Array)
    return True


def _can_start_as(type: Type, *, passed: bool) -> bool:
    if isinstance(type, Pointer) and type.extent:
        # All lanes get the same buffer, so none may write it.
        shareable = type.qualifier == "const" and type.space in ("generic", "global", "constant")
        return (
            passed and shareable and not type.target.has_pointer and can_hold("buffer", type.target)
        )
    return passed or not isinstance(type, Texture | Sampling)


def non_local(builder: Builder, type: Type, storage: Storage) -> Binding:
    """A new variable, which any function may use from now on."""
    writable = storage in ("argument", "global", "shared")
    builder.fuel -= {"global": 1, "shared": 2, "static": 1}.get(storage, 0)  # to set it up
    volatile = storage in ("global", "shared") and isinstance(type, Scalar | types.Vector)
    qualifier = "volatile" if volatile and builder.wants("volatile", 0.4) else ""
    variable: nodes.Variable = builder.variable(
        type, storage, constant(builder, type), "const" if storage == "static" else qualifier
    )
    return builder.scope.bind(variable, writable=writable)


def _is_crowded(builder: Builder) -> bool:
    data = [each for each in builder.scope.globals if each.variable.type.sort in _STORED]
    return len(data) >= _MOST_NON_LOCALS


def _stored(
    feature: str, storages: tuple[Storage, ...], sorts: tuple[str, ...], weight: int
) -> None:
    @expression_rule(sorts, weight, feature, leaf=True)
    def rule(builder: Builder, type: Type, depth: int) -> Expression | None:
        storage, holder = builder.pick(storages), builder.pick(list(builder.types))
        if not (reaches(holder, type, "read") and can_hold(storage, holder)):
            holder = type
        if not can_hold(storage, holder) or (feature and _is_crowded(builder)):
            return None
        return read(builder, non_local(builder, holder, storage), type, depth)


_stored("", ("buffer", "buffer", "argument"), ("texture", "sampler"), 8)
_stored("kernel-arguments", ("argument", "argument", "buffer"), _STORED, 2)
_stored("device-memory", ("device", "global"), _STORED, 1)
_stored("constant-memory", ("constant", "constexpr", "static"), _STORED, 1)
_stored("shared-memory", ("shared",), _STORED, 1)


def any_number(builder: Builder, sorts: tuple[str, ...]) -> Type | None:
    """A type of one of the sorts, by preference one that an unread variable can supply."""
    unread = [binding for binding in builder.scope.locals if binding.unread]
    if unread and builder.chance(0.7):
        part = some_part(builder, builder.pick(unread).variable.type, "read")
        if part.sort in sorts:
            return part
    return builder.some_type(sorts)


def unusual_scalar(builder: Builder) -> Type | None:
    """One that would get few of the operations if left to chance, unlike those of coordinates."""
    found = [t for t in builder.types if isinstance(t, Scalar) and t not in (INT, FLOAT, BOOL)]
    return builder.pick(found) if found else None
