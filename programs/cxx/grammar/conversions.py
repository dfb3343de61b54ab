"""Casts between scalars, enums and vectors, by value and by bits."""

from ..tree import types
from ..tree.layout import is_dense, is_plain_number, layout
from ..tree.nodes import CastStyle, Convert, Expression
from ..tree.types import BOOL, FLOAT, HALF, INT, LONG, Enum, Type, Vector, scalar_of, shaped_like
from .builder import NUMBERS, Builder, expression_rule
from .operators import SCALARS, mixes
from .sources import any_number

_STYLES: tuple[CastStyle, ...] = ("implicit", "cast", "implicit", "static_cast")
_FLOAT_OF_WIDTH = {16: ("half", HALF), 32: ("", FLOAT), 64: ("double", types.DOUBLE)}


@expression_rule((*SCALARS, "enum"), 8)
@expression_rule(("enum",), 8, leaf=True)
def _scalar_conversion(builder: Builder, type: Type, depth: int) -> Expression | None:
    source = any_number(builder, ("integer",) if isinstance(type, Enum) else (*SCALARS, "enum"))
    if source is None or source == type or not mixes(scalar_of(source), scalar_of(type)):
        return None
    explicit = isinstance(type, Enum) or (isinstance(source, Enum) and source.scoped)
    return Convert(
        type, builder.operand(source, depth), "cast" if explicit else builder.pick(_STYLES)
    )


@expression_rule(("integer",), 3, leaf=True)
def _converted_variable(builder: Builder, type: Type, _: int) -> Expression | None:
    """No input has such a type, so without this its values would be mostly constants."""
    if is_plain_number(type):
        return None
    return Convert(
        type, builder.expression(LONG if scalar_of(type).bits > 32 else INT, 0), "implicit"
    )


@expression_rule(("integer", "float"), 3)
def _truth_value(builder: Builder, type: Type, depth: int) -> Expression:
    return Convert(type, builder.expression(BOOL, max(depth, 1)), builder.pick(_STYLES))


@expression_rule(("vector",), 5)
def _vector_conversion(builder: Builder, type: Vector, depth: int) -> Expression | None:
    source = any_number(builder, ("vector",))
    if not isinstance(source, Vector) or source.element == type.element:
        return None
    return Convert(type, builder.operand(Vector(source.element, type.length), depth))


@expression_rule(("vector",), 2)
@expression_rule(("vector",), 1, leaf=True)
def _splat(builder: Builder, type: Vector, depth: int) -> Expression:
    source = any_number(builder, SCALARS) if builder.chance(0.4) else None
    if not isinstance(source, types.Scalar) or source.bit_precise or source.bits > 64:
        source = type.element
    return Convert(type, builder.operand(source, depth), builder.pick(_STYLES[:2]))


def _same_bits(builder: Builder, type: Type) -> list[Type]:
    """Types with as many bits as this one, all of them meaningful."""
    if is_plain_number(type) and (scalar := scalar_of(type)).is_float:
        return [shaped_like(type, types.integer(scalar.bits, signed=False))]
    if not is_dense(type):
        return []
    size = layout(type).size
    values = [other for other in builder.types if not isinstance(other, types.Array)]
    found = [other for other in values if is_dense(other) and layout(other).size == size]
    if size in (8, 16):
        found.append(Vector(INT, size // 4))
    if is_plain_number(type):
        feature, same_width = _FLOAT_OF_WIDTH.get(scalar_of(type).bits, (None, None))
        if same_width and feature in builder.features:
            found.append(shaped_like(type, same_width))
    return [other for other in found if other != type]


@expression_rule((*NUMBERS, "struct"), 2, "bit-casts")
def _bit_cast(builder: Builder, type: Type, depth: int) -> Expression | None:
    sources = _same_bits(builder, type)
    return (
        Convert(type, builder.operand(builder.pick(sources), depth), "bit_cast")
        if sources
        else None
    )
