"""Declarations, assignments and increments: as statements, and inside expressions."""

from collections.abc import Callable

from msgspec import structs

from ..tree import nodes
from ..tree.nodes import Assign, Declare, Evaluate, Expression, Increment, Member, Place, Statement
from ..tree.types import BOOL, INT, Array, Pointer, Qualifier, Scalar, Type, Vector, scalar_of
from .builder import NUMBERS, VALUES, Builder, expression_rule, statement_rule
from .operators import SCALARS, is_cheap_to_divide, mixes, operation
from .places import Use, candidates, enter, reaches, some_part
from .pointers import bound, referent
from .scope import Binding
from .sources import unusual_scalar

Change = Callable[[Builder, Place, int], Expression]
DEPTH = 2
"""How deep the expression of a statement nests."""


def declare(builder: Builder, value: Expression) -> Declare:
    inner = type = value.type
    while isinstance(inner, Array):
        inner = inner.element
    qualifier: Qualifier = ""
    if isinstance(inner, Scalar | Vector) and builder.wants("volatile", 0.15):
        qualifier = "volatile"
    elif type.sort != "reference" and type.trivial and builder.wants("const", 0.15):
        qualifier = "const"
    statement = builder.vet(Declare(value, builder.variable(type, qualifier=qualifier)))
    builder.scope.bind(statement.variable)
    return statement


@statement_rule(20)
def _declaration(builder: Builder) -> Statement:
    types = list(builder.types)
    type = builder.pick(types[4:] if types[4:] and builder.chance(0.7) else types)
    return declare(builder, builder.expression(type, DEPTH))


@statement_rule(13)
def _calculation(builder: Builder) -> Statement | None:
    type = unusual_scalar(builder)
    value = type and operation(builder, type, DEPTH - 1)
    return value and declare(builder, builder.vet(value))


def some_reference(builder: Builder) -> Pointer | None:
    """The type of a reference that something in scope can be bound to."""
    if not builder.scope.locals:
        return None
    target = some_part(builder, builder.pick(builder.scope.locals).variable.type, "address")
    if target.sort == "reference":
        return None
    return Pointer(target, qualifier="const" if builder.wants("const", 0.4) else "", reference=True)


@statement_rule(3, "references")
def _reference(builder: Builder) -> Statement | None:
    type = some_reference(builder)
    return type and declare(builder, bound(builder, type, DEPTH))


def _use_for_writing(builder: Builder, binding: Binding) -> Use | None:
    scope = builder.scope
    if scope.context.pure:
        return "write within" if binding.writable and scope.owns(binding) else None
    return "write" if binding.writable else None


def _target(builder: Builder, sorts: tuple[str, ...]) -> Place | None:
    """A place for a whole statement to change."""
    scope = builder.scope
    if not (visible := scope.visible()):
        return None
    binding = builder.pick(visible)
    if not (use := _use_for_writing(builder, binding)):
        return None
    type = some_part(builder, binding.variable.type, use)
    if type.sort not in sorts:
        return None
    if type.has_pointer:
        if not (scope.owns(binding) and reaches(binding.variable.type, type, "write within")):
            return None
        scope.horizon, use = binding.depth, "write within"
    elif use == "write" and builder.wants("references", 0.12):
        return referent(builder, type, 1)
    place = enter(builder, binding, type, use, 1)
    binding.unread = binding.unread or isinstance(place.whole, nodes.Variable)
    return place


def _private_target(builder: Builder, type: Type) -> Place | None:
    """A place that may change in the middle of an expression."""
    scope = builder.scope
    found = [
        each
        for each in candidates(builder, type, "write within")
        if each.writable and each.role != "exposed" and scope.owns(each) and each not in scope.named
    ]
    if not found or type.has_pointer:
        return None
    binding = builder.pick(found)
    binding.role, binding.unread = "private", True
    scope.locked |= {binding}
    return enter(builder, binding, type, "write within", 0)


def _assign(builder: Builder, place: Place, depth: int) -> Expression:
    return Assign(place.type, place, builder.expression(place.type, depth))


def _operators(builder: Builder, place: Place) -> list[str]:
    scalar, features = scalar_of(place.type), builder.features
    divides = "division" in features and is_cheap_to_divide(place.type)
    if scalar.is_float:
        return ["+", "-", "*", *["/"] * divides]
    operators = ["^", "|", "&"]
    if scalar == BOOL:
        return operators
    if not (scalar.signed and isinstance(place.type, Vector)):
        operators += ["+", "-", "*", "+"]
    if "shifts" in features:
        # A bit-field promotes to a signed int.
        unsigned = not scalar.signed and not (isinstance(place, Member) and place.bits)
        operators += [">>", *["<<"] * unsigned]
    return operators + ["/", "%"] * divides


def _update(builder: Builder, place: Place, depth: int) -> Expression:
    type = other = place.type
    scalar, operator = scalar_of(type), builder.pick(_operators(builder, place))
    if isinstance(type, Vector):
        other = scalar if scalar != BOOL and builder.chance(0.3) else type
    elif not scalar.bit_precise and operator not in "/%" and builder.chance(0.4):
        drawn = scalar_of(builder.some_type(SCALARS if scalar.is_float else ("integer",)) or INT)
        other = drawn if mixes(scalar, drawn) and not drawn.bit_precise else type
    return Assign(type, place, builder.expression(other, depth), operator)


def _increment(builder: Builder, place: Place, _: int) -> Expression:
    return Increment(place.type, place, builder.pick(("++", "--")), builder.chance(0.5))


def _can_chain(place: Place) -> bool:
    """Behind a reference, the guards that a bit-field needs would be lost."""
    plain = not place.volatile and not (isinstance(place, Member) and place.bits)
    return plain and place.type.sort in ("integer", "float")


def _changed_first(builder: Builder, place: Place) -> Place:
    """The result of an assignment is a place again, as in `(x += a) *= b`."""
    first = builder.pick((_assign, _update, _increment))(builder, place, 0)
    if isinstance(first, Increment):
        first = structs.replace(first, postfix=False)
    reference = structs.replace(first, type=Pointer(place.type, reference=True))
    return nodes.Pointee(place.type, builder.vet(reference))


def _register(change: Change, sorts: tuple[str, ...], weight: int, feature: str) -> None:
    @statement_rule(weight, feature)
    def statement(builder: Builder) -> Statement | None:
        place = _target(builder, sorts)
        if place and _can_chain(place) and builder.wants("nested-effects", 0.12):
            place = _changed_first(builder, place)
        return place and Evaluate(builder.vet(change(builder, place, DEPTH)))

    @expression_rule(sorts, 4, "nested-effects")
    def nested(builder: Builder, type: Type, depth: int) -> Expression | None:
        place = _private_target(builder, type) if builder.wants(feature, 1) else None
        return place and change(builder, place, depth)


_register(_assign, VALUES, 12, "")
_register(_update, (*NUMBERS, "bool"), 12, "compound-assignment")
_register(_increment, ("integer", "float"), 3, "increments")


@statement_rule(2, "discarded-values")
def _discard(builder: Builder) -> Statement:
    return Evaluate(builder.expression(builder.some_type(VALUES) or INT, DEPTH))
