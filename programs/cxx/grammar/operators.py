"""Arithmetic, comparisons, logic and `?:`."""

from functools import partial

from ..tree import types
from ..tree.nodes import COMPARISONS, Binary, Convert, Expression, Literal, Select, Unary
from ..tree.types import BOOL, INT, Scalar, Type, Vector, common, integer, promoted, scalar_of
from .builder import NUMBERS, VALUES, Builder, expression_rule
from .sources import any_number, literal, unusual_scalar

SCALARS = ("integer", "float", "bool")


def is_cheap_to_divide(type: Type) -> bool:
    """A GPU divides integers in software: some 30 instructions a lane, and 130 for 64 bits."""
    scalar, length = scalar_of(type), type.length if isinstance(type, Vector) else 1
    return scalar.bits * length <= (128 if scalar.is_float else 64)


def mixes(left: Scalar, right: Scalar) -> bool:
    """Conversions between floats and 128-bit integers take hundreds of instructions."""
    return not (max(left.bits, right.bits) > 64 and (left.is_float or right.is_float))


def _partner(builder: Builder, type: Type) -> Type:
    """The type of a second operand that leaves the result's type as it is."""
    if isinstance(type, Vector):
        return type.element if type.element != BOOL and builder.chance(0.25) else type
    assert isinstance(type, Scalar)
    other = any_number(builder, SCALARS) if builder.chance(0.4) else type
    fits = isinstance(other, Scalar) and common(type, other) == promoted(type)
    return other if fits and isinstance(other, Scalar) and mixes(type, other) else type


def _narrowed(builder: Builder, type: Type, result: Expression) -> Expression:
    return result if result.type == type else Convert(type, builder.vet(result), "implicit")


def _worked_in(type: Type) -> Type:
    return promoted(type) if isinstance(type, Scalar) else type


def _binary(builder: Builder, operator: str, type: Type, depth: int) -> Expression:
    first, second = type, _partner(builder, type)
    if builder.chance(0.5):
        first, second = second, first
    left, right = builder.operand(first, depth), builder.operand(second, depth)
    return _narrowed(builder, type, Binary(_worked_in(type), operator, left, right))


@expression_rule(NUMBERS, 14)
def _arithmetic(builder: Builder, type: Type, depth: int) -> Expression:
    scalar = scalar_of(type)
    operators = "+-*" if scalar.is_float else "^&|" if scalar == BOOL else "+-*^&|+-"
    return _binary(builder, builder.pick(operators), type, depth)


@expression_rule(NUMBERS, 2, "division")
def _division(builder: Builder, type: Type, depth: int) -> Expression | None:
    scalar = scalar_of(type)
    if scalar == BOOL or not is_cheap_to_divide(type):
        return None
    operator = "/" if scalar.is_float else builder.pick("/%")
    if scalar.is_float or builder.chance(0.5):
        return _binary(builder, operator, type, depth)
    divisor = Literal(scalar, builder.pick((3, 10, 7, 16)))
    quotient = Binary(_worked_in(type), operator, builder.operand(type, depth), divisor)
    return _narrowed(builder, type, quotient)


@expression_rule(("integer", "vector"), 3, "shifts")
def _shift(builder: Builder, type: Type, depth: int) -> Expression | None:
    if not scalar_of(type).is_integer:
        return None
    counter = (
        _partner(builder, type) if isinstance(type, Vector) else builder.some_type(("integer",))
    )
    left, count = builder.operand(type, depth), builder.operand(counter or INT, depth)
    return _narrowed(
        builder, type, Binary(_worked_in(type), builder.pick((">>", "<<")), left, count)
    )


@expression_rule(NUMBERS, 2)
def _unary(builder: Builder, type: Type, depth: int) -> Expression:
    scalar = scalar_of(type)
    operator = builder.pick("--+" if scalar.is_float else "~" if scalar == BOOL else "-~-~+")
    return _narrowed(builder, type, Unary(_worked_in(type), operator, builder.operand(type, depth)))


def operation(builder: Builder, type: Type, depth: int) -> Expression | None:
    """Any one operator on the type, with the dear and rare ones as likely as the rest."""
    feature, rule = builder.pick(
        (("", _arithmetic), ("division", _division), ("shifts", _shift), ("", _arithmetic))
    )
    return rule(builder, type, depth) if builder.wants(feature, 1) else None


def mask_of(vector: Vector) -> Vector:
    """The type of a comparison of two such vectors."""
    element = vector.element
    return vector if element == BOOL else Vector(integer(element.bits, signed=True), vector.length)


def _compared(builder: Builder, mask: Vector) -> Vector | None:
    fitting = [t for t in (mask, *builder.types) if isinstance(t, Vector) and mask_of(t) == mask]
    return builder.pick(fitting) if fitting else None


def _compare_vectors(builder: Builder, vector: Vector, depth: int) -> Expression:
    left, right = builder.operand(vector, depth), builder.operand(_partner(builder, vector), depth)
    operators = COMPARISONS[:2] if vector.element == BOOL else COMPARISONS
    return builder.vet(Binary(mask_of(vector), builder.pick(operators), left, right))


@expression_rule(("vector",), 4)
def _vector_comparison(builder: Builder, type: Vector, depth: int) -> Expression | None:
    compared = _compared(builder, type)
    return compared and _compare_vectors(builder, compared, depth)


@expression_rule(("bool",), 20)
def _comparison(builder: Builder, _: Type, depth: int) -> Expression:
    ordered = ("integer", "float", "enum")
    type = (any_number(builder, ordered) if builder.chance(0.6) else unusual_scalar(builder)) or INT
    other = _partner(builder, type) if isinstance(type, Scalar) else type
    left = builder.operand(type, depth)
    right = literal(builder, other) if builder.chance(0.3) else builder.operand(other, depth)
    return Binary(BOOL, builder.pick((*COMPARISONS, "<", ">")), left, right)


def condition(builder: Builder, depth: int) -> Expression:
    """A bool, or anything that C++ tests against zero."""
    if builder.chance(0.2):
        type = any_number(builder, ("integer", "float", "pointer")) or INT
        if not isinstance(type, types.Pointer) or not type.extent:
            return builder.operand(type, depth)
    return builder.expression(BOOL, max(depth, 1) if builder.chance(0.85) else 0)


@expression_rule(("bool",), 8, "logical-operators")
@expression_rule(("vector",), 1, "logical-operators")
def _logical(builder: Builder, type: Type, depth: int) -> Expression | None:
    tested = _compared(builder, type) if isinstance(type, Vector) else type
    if tested is None or (tested != BOOL and scalar_of(tested) == BOOL):
        return None
    operator = builder.pick(("&&", "||", "!"))
    if type == BOOL:
        left, *right = builder.in_order([partial(condition, builder, depth)] * len(operator))
    else:
        left, *right = (builder.operand(tested, depth) for _ in operator)
    return Binary(type, operator, left, *right) if right else Unary(type, operator, left)


@expression_rule((*VALUES, "reference"), 3, "conditionals")
def _conditional(builder: Builder, type: Type, depth: int) -> Expression:
    if isinstance(type, Scalar) and promoted(type) == type and builder.chance(0.1):
        return Select(type, builder.operand(type, depth), None, builder.operand(type, depth))
    arm = partial(builder.operand, type, depth)
    return Select(type, *builder.in_order([partial(condition, builder, depth), arm, arm]))


@expression_rule(("vector",), 2, "vector-conditionals")
def _vector_conditional(builder: Builder, type: Vector, depth: int) -> Expression:
    if builder.chance(0.9):
        mask = _compare_vectors(builder, type, depth)
    else:
        mask = builder.operand(mask_of(type), depth)
    return Select(type, mask, builder.operand(type, depth), builder.operand(type, depth))


@expression_rule(VALUES, 1, "discarded-values")
def _comma(builder: Builder, type: Type, depth: int) -> Expression:
    dropped = partial(builder.expression, any_number(builder, VALUES) or INT, max(depth, 1))
    return Binary(type, ",", *builder.in_order([dropped, partial(builder.operand, type, depth)]))
