"""Producers for the exactly specified operations on scalars and vectors."""

from ....devices.spirv.operations import ORDERINGS, RELATIONS, fit, signed
from ....lowering.spirv.types import (
    BOOL,
    I32,
    Record,
    Scalar,
    Type,
    Vector,
    members,
    scalar_of,
    shaped_like,
)
from ..tree import Expr, constant
from .scope import Scope, producer, splat
from .values import draw_value

_BINARY = {
    "int": "IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor GL.SMin GL.SMax GL.UMin GL.UMax",
    "float": "FAdd FSub FMul GL.FMin GL.FMax",
    "bool": "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual",
}
_UNARY = {
    "int": "SNegate Not GL.SAbs GL.SSign",
    "float": "FNegate GL.FAbs GL.FSign GL.Floor GL.Ceil GL.Trunc GL.RoundEven",
    "bool": "LogicalNot",
}
_ON_WORDS = "BitCount BitReverse GL.FindILsb GL.FindSMsb GL.FindUMsb"
"""Vulkan has these, and the bit-field operations, for 32 bits only."""
_COMPARISONS = {
    "int": ["IEqual", "INotEqual", *(sign + name for name in ORDERINGS for sign in "SU")],
    "float": [f"F{nan}{name}" for name in RELATIONS for nan in ("Ord", "Unord")],
}


def _usable(type_: Type, signed_ops: str, unsigned_ops: str) -> list[str]:
    """SPIR-V denies a signed result type to the operations that are unsigned."""
    return signed_ops.split() + ([] if scalar_of(type_).sign == "s" else unsigned_ops.split())


@producer("int float bool", weight=4)
def _binary(scope: Scope, type_: Type, depth: int) -> Expr | None:
    op = scope.operation(_BINARY[scalar_of(type_).kind].split())
    return Expr(op, type_, scope.operands(type_, depth)) if op else None


@producer("int float bool", weight=2)
def _unary(scope: Scope, type_: Type, depth: int) -> Expr | None:
    scalar = scalar_of(type_)
    on_words = _ON_WORDS.split() if scalar == I32 else []
    op = scope.operation(_UNARY[scalar.kind].split() + on_words)
    return Expr(op, type_, (scope.operand(type_, depth),)) if op else None


@producer("bool", weight=8)
def _comparison(scope: Scope, type_: Type, depth: int) -> Expr:
    scalar = scope.choices.pick(scope.palette.ints + scope.palette.floats)
    operands = scope.operands(shaped_like(type_, scalar), depth)
    return Expr(scope.choices.pick(_COMPARISONS[scalar.kind]), type_, operands)


@producer("bool", "reductions")
def _reduction(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if type_ != BOOL or "vectors" not in scope.features:
        return None
    vector = scope.value(Vector(BOOL, scope.choices.between(2, 4)), depth)
    return Expr(scope.choices.pick(("Any", "All")), type_, (vector,))


@producer("int", "division", weight=3)
def _division(scope: Scope, type_: Type, depth: int) -> Expr:
    op = scope.choices.pick(_usable(type_, "SDiv SRem SMod", "UDiv UMod"))
    dividend, divisor = scope.operands(type_, depth)
    harmful = {0, fit(scalar_of(type_), -1)}
    numbers = divisor.data if isinstance(divisor.data, tuple) else [divisor.data]
    if divisor.op != "constant" or harmful.intersection(numbers):
        # Ending in the bits 01, it is neither 0 nor -1.
        cleared = Expr("BitwiseAnd", type_, (divisor, splat(type_, ~2)))
        divisor = Expr("BitwiseOr", type_, (cleared, splat(type_, 1)))
    return Expr(op, type_, (dividend, divisor))


@producer("int", "shifts", weight=2)
def _shift(scope: Scope, type_: Type, depth: int) -> Expr:
    op = scope.choices.pick(("ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"))
    counted_in = shaped_like(type_, scope.choices.pick(scope.palette.ints))
    amount = scope.below(scalar_of(type_).bits, counted_in, depth)
    return Expr(op, type_, (scope.operand(type_, depth), amount))


@producer("int", "bit-fields", weight=2)
def _bit_field(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if scalar_of(type_).bits != 32:
        return None
    choices = scope.choices
    offset_type, count_type = choices.pick(scope.palette.ints), choices.pick(scope.palette.ints)
    if choices.chance(0.5):
        field = scope.below(17, offset_type, depth), scope.below(17, count_type, depth)
    else:
        count = choices.pick((1, 0, 32, 31, choices.below(32)))
        offset = choices.pick((0, 32 - count, choices.between(0, 32 - count)))
        field = constant(offset_type, offset), constant(count_type, count)
    op = choices.pick(("BitFieldUExtract", "BitFieldSExtract", "BitFieldInsert"))
    bases = (
        scope.operands(type_, depth) if op == "BitFieldInsert" else [scope.operand(type_, depth)]
    )
    return Expr(op, type_, (*bases, *field))


@producer("int float", "other-glsl")
def _clamp(scope: Scope, type_: Type, depth: int) -> Expr:
    scalar = scalar_of(type_)
    kind = "F" if scalar.kind == "float" else scope.choices.pick("SU")
    drawn = [draw_value(scope.choices, scalar) for _ in "ab"]
    bounds = sorted(signed(each, scalar.bits) if kind == "S" else each for each in drawn)
    limits = (splat(type_, each) for each in bounds)
    return Expr(f"GL.{kind}Clamp", type_, (scope.operand(type_, depth), *limits))


@producer("int", "extended-arithmetic", weight=2)
def _two_results(scope: Scope, type_: Type, depth: int) -> Expr:
    op = scope.choices.pick(_usable(type_, "SMulExtended", "UMulExtended IAddCarry ISubBorrow"))
    pair = Expr(op, Record((type_, type_)), scope.operands(type_, depth))
    return Expr("CompositeExtract", type_, (pair,), (scope.choices.below(2),))


@producer("int", weight=2)
def _to_int(scope: Scope, type_: Type, depth: int) -> Expr | None:
    source = scope.choices.pick(scope.palette.ints + scope.palette.floats)
    if source == scalar_of(type_):
        return None
    return convert(scope, scope.operand(shaped_like(type_, source), depth), type_)


@producer("float", weight=3)
def _to_float(scope: Scope, type_: Type, depth: int) -> Expr:
    source = scope.choices.pick(scope.palette.ints + scope.palette.floats)
    if source.kind == "float" and source != scalar_of(type_):
        return Expr("FConvert", type_, (scope.operand(shaped_like(type_, source), depth),))
    whole = shaped_like(type_, source if source.kind == "int" else I32)
    small = scope.below(32, whole, depth)
    if scope.choices.chance(0.5):
        return Expr("ConvertUToF", type_, (small,))
    return Expr("ConvertSToF", type_, (Expr("ISub", whole, (small, splat(whole, 12))),))


@producer("float", "vectors")
def _scaled(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if not isinstance(type_, Vector):
        return None
    operands = scope.operand(type_, depth), scope.operand(type_.element, depth)
    return Expr("VectorTimesScalar", type_, operands)


@producer("int", "vectors")
def _regrouped(scope: Scope, type_: Type, depth: int) -> Expr | None:
    """The same bits, in components of another width."""
    scalar, other = scalar_of(type_), scope.choices.pick(scope.palette.ints)
    count, spare = divmod(scalar.bits * (len(members(type_)) or 1), other.bits)
    if spare or count > 4 or other.bits == scalar.bits:
        return None
    source = Vector(other, count) if count > 1 else other
    return Expr("Bitcast", type_, (scope.operand(source, depth),))


def convert(scope: Scope, value: Expr, type_: Type) -> Expr:
    """Numbers as integers of another type."""
    source: Scalar = scalar_of(value.type)
    if value.type == type_:
        return value
    if source.kind == "float":
        # The sign of a zero is the driver's to choose, so a float's bits are never looked at.
        if value.op == "name" and scalar_of(type_).sign != "s" and scope.choices.chance(0.3):
            return Expr("ConvertFToU", type_, (Expr("FMul", value.type, (value, value)),))
        scaled = Expr("FMul", value.type, (value, splat(value.type, 4.0)))
        return Expr("ConvertFToS", type_, (scaled,))
    if source.bits == scalar_of(type_).bits:
        return Expr("Bitcast", type_, (value,))
    return Expr(scope.choices.pick(_usable(type_, "SConvert", "UConvert")), type_, (value,))
