"""What SPIR-V's exactly specified operations compute.

A *value* is a bool, an int (its bits, unsigned), a float, or a tuple of values. None stands for a
value that is undefined, or that drivers may disagree on: NaNs, infinities, denormals and inexact
conversions. It spreads through arithmetic, and does harm only where it is observed.
"""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from ...lowering.spirv.types import Record, Scalar, Type, Vector, members, scalar_of

Value = Any
Rule = Callable[..., Value]


class Undefined(Exception):
    """The program's behaviour is not defined on these inputs."""


class Unsupported(Exception):
    """The program uses something that is not modelled. The message names it."""


_FLOATS = {16: (struct.Struct("<e"), 2.0**-14), 32: (struct.Struct("<f"), 2.0**-126)}
_FLOATS[64] = struct.Struct("<d"), 2.0**-1022


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def to_bits(scalar: Scalar, value: Value) -> int:
    if scalar.kind == "float":
        return int.from_bytes(_FLOATS[scalar.bits][0].pack(value), "little")
    return int(value)


def from_bits(scalar: Scalar, bits: int) -> Value:
    bits &= (1 << scalar.bits) - 1
    if scalar.kind == "float":
        [bits] = _FLOATS[scalar.bits][0].unpack(bits.to_bytes(scalar.bits // 8, "little"))
    return fit(scalar, bits)


def fit(scalar: Scalar, number: Value) -> Value:
    """The value of this type that an exact result wraps or rounds to."""
    if number is None:
        return None
    if scalar.kind != "float":
        return number & ((1 << scalar.bits) - 1) if scalar.kind == "int" else bool(number)
    layout, smallest = _FLOATS[scalar.bits]
    try:
        [rounded] = layout.unpack(layout.pack(number))
    except OverflowError:
        return None
    return rounded if number == 0 or smallest <= abs(rounded) < math.inf else None


def undefined(type_: Type) -> Value:
    return tuple(map(undefined, members(type_))) or None


def observed(value: Value) -> Value:
    if value is None:
        raise Undefined("an undefined value is used")
    return value


def extract(value: Value, path: Sequence[Value]) -> Value:
    for index in path:
        if observed(index) >= len(value):
            raise Undefined("an index is out of bounds")
        value = value[index]
    return value


def insert(value: Value, path: Sequence[Value], part: Value) -> Value:
    if not path:
        return part
    inner = insert(extract(value, path[:1]), path[1:], part)
    return (*value[: path[0]], inner, *value[path[0] + 1 :])


def _quotient(a: int, b: int, bits: int = 0) -> int:
    if b == 0 or (b == -1 and a == -(1 << bits - 1)):
        raise Undefined("a division by zero, or one that overflows")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _signed_modulo(bits: int, a: int, b: int) -> int:
    _quotient(a, b, bits)
    return a % b


def _insert_field(bits: int, base: int, part: int, offset: int, count: int) -> int | None:
    if offset + count > bits:
        return None
    mask = ((1 << count) - 1) << offset
    return base & ~mask | part << offset & mask


def _extract_field(bits: int, base: int, offset: int, count: int) -> int | None:
    return base >> offset & ((1 << count) - 1) if offset + count <= bits else None


def _extract_signed_field(bits: int, base: int, offset: int, count: int) -> int | None:
    field = _extract_field(bits, base, offset, count)
    return field and signed(field, count)


def _clamp(value: Value, low: Value, high: Value) -> Value:
    return min(max(value, low), high) if low <= high else None


def _whatever_the_zero(rule: Rule) -> Rule:
    """Drivers differ on where -0.0 stands among the zeros, so it gives no result."""
    return lambda *xs: None if any(x == 0 > math.copysign(1, x) for x in xs) else rule(*xs)


def _whole(rounding: Callable[[float], int]) -> Rule:
    return lambda x: math.copysign(rounding(x), x)


def _any_width(rules: dict[str, Rule]) -> dict[str, Rule]:
    return {name: lambda _, *values, rule=rule: rule(*values) for name, rule in rules.items()}


def _on_signed(rules: dict[str, Rule]) -> dict[str, Rule]:
    return {
        name: lambda bits, *values, rule=rule: rule(bits, *[signed(x, bits) for x in values])
        for name, rule in rules.items()
    }


ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
RELATIONS = {"Equal": operator.eq, "NotEqual": operator.ne, **ORDERINGS}

_COMPONENTWISE: dict[str, Rule] = {
    **_any_width(
        {
            **{f"U{name}": rule for name, rule in ORDERINGS.items()},
            **{
                f"F{nan}{name}": rule
                for name, rule in RELATIONS.items()
                for nan in ("Ord", "Unord")
            },
            **dict.fromkeys(("IEqual", "LogicalEqual"), operator.eq),
            **dict.fromkeys(("INotEqual", "LogicalNotEqual"), operator.ne),
            **dict.fromkeys(("IAdd", "FAdd"), operator.add),
            **dict.fromkeys(("ISub", "FSub"), operator.sub),
            **dict.fromkeys(("IMul", "FMul", "VectorTimesScalar"), operator.mul),
            **dict.fromkeys(("SNegate", "FNegate"), operator.neg),
            **dict.fromkeys(("BitwiseAnd", "LogicalAnd"), operator.and_),
            **dict.fromkeys(("BitwiseOr", "LogicalOr"), operator.or_),
            **dict.fromkeys(("IsNan", "IsInf"), lambda _: False),
            "BitwiseXor": operator.xor,
            "Not": operator.invert,
            "LogicalNot": operator.not_,
            "UDiv": _quotient,
            "UMod": lambda a, b: a - b * _quotient(a, b),
            "FDiv": lambda a, b: a / b if b else None,
            "BitCount": int.bit_count,
            "UConvert": operator.pos,
            "GL.FindUMsb": lambda a: a.bit_length() - 1,
            "GL.FindILsb": lambda a: (a & -a).bit_length() - 1,
            "GL.FAbs": abs,
            "GL.UMin": min,
            "GL.UMax": max,
            "GL.UClamp": _clamp,
            "GL.FMin": _whatever_the_zero(min),
            "GL.FMax": _whatever_the_zero(max),
            "GL.FClamp": _whatever_the_zero(_clamp),
            "GL.FSign": _whatever_the_zero(lambda x: x and math.copysign(1, x)),
            "GL.Floor": _whole(math.floor),
            "GL.Ceil": _whole(math.ceil),
            "GL.Trunc": _whole(math.trunc),
            "GL.RoundEven": _whole(round),
        }
    ),
    **_on_signed(
        {
            **_any_width(
                {
                    **{f"S{name}": rule for name, rule in ORDERINGS.items()},
                    "SConvert": operator.pos,
                    "GL.SAbs": abs,
                    "GL.SSign": lambda a: (a > 0) - (a < 0),
                    "GL.SMin": min,
                    "GL.SMax": max,
                    "GL.SClamp": _clamp,
                    "GL.FindSMsb": lambda a: max(a, ~a).bit_length() - 1,
                }
            ),
            "SDiv": lambda bits, a, b: _quotient(a, b, bits),
            "SRem": lambda bits, a, b: a - b * _quotient(a, b, bits),
            "SMod": _signed_modulo,
        }
    ),
    "ShiftLeftLogical": lambda bits, a, by: a << by if by < bits else None,
    "ShiftRightLogical": lambda bits, a, by: a >> by if by < bits else None,
    "ShiftRightArithmetic": lambda bits, a, by: signed(a, bits) >> by if by < bits else None,
    "BitReverse": lambda bits, a: int(f"{a:0{bits}b}"[::-1], 2),
    "BitFieldInsert": _insert_field,
    "BitFieldUExtract": _extract_field,
    "BitFieldSExtract": _extract_signed_field,
}
"""Each takes the width of its first operand, and then one component of every operand."""

_DIVISIONS = frozenset({"UDiv", "UMod", "SDiv", "SRem", "SMod"})
_CONVERSIONS: dict[str, Callable[[Scalar, Scalar, Value], Value]] = {
    "ConvertSToF": lambda to, of, a: _exactly(to, signed(a, of.bits)),
    "ConvertUToF": lambda to, _, a: _exactly(to, a),
    "FConvert": lambda to, _, x: _exactly(to, x),
    "ConvertFToS": lambda to, _, x: int(x) if abs(x) < 1 << to.bits - 1 else None,
    "ConvertFToU": lambda to, _, x: int(x) if 0 <= x < 1 << to.bits else None,
}
_TWO_RESULTS: dict[str, Callable[[int, int, int], tuple[int, int]]] = {
    "IAddCarry": lambda bits, a, b: (a + b, (a + b) >> bits),
    "ISubBorrow": lambda _, a, b: (a - b, a < b),
    "UMulExtended": lambda bits, a, b: (a * b, a * b >> bits),
    "SMulExtended": lambda bits, a, b: (a * b, signed(a, bits) * signed(b, bits) >> bits),
}


def _exactly(scalar: Scalar, number: Value) -> Value:
    return number if fit(scalar, float(number)) == number else None


def compute(
    name: str, result: Type, first: Type, values: Sequence[Value], literals: Sequence[int] = ()
) -> Value:
    """The result of an operation without side effects. `first` is its first operand's type."""
    if rule := _COMPONENTWISE.get(name):
        if name in _DIVISIONS and None in [x for value in values for x in _components(value)]:
            raise Undefined("a division of undefined values")
        return _each(result, rule, [scalar_of(first).bits], values)
    if conversion := _CONVERSIONS.get(name):
        return _each(result, conversion, [scalar_of(result), scalar_of(first)], values)
    if name in _TWO_RESULTS:
        pair = _TWO_RESULTS[name]
        assert isinstance(result, Record)
        return tuple(
            _each(
                half, lambda *operands, at=at: pair(*operands)[at], [scalar_of(half).bits], values
            )
            for at, half in enumerate(result.fields)
        )
    match name, values:
        case "Select", [tuple(conditions), yes, no]:
            rows = zip(conditions, yes, no, strict=True)
            return tuple(compute(name, scalar_of(result), first, row) for row in rows)
        case "Select", [condition, yes, no]:
            return undefined(result) if condition is None else yes if condition else no
        case "CompositeExtract", [composite]:
            return extract(composite, literals)
        case "CompositeInsert", [part, composite]:
            return insert(composite, literals, part)
        case "VectorExtractDynamic", [vector, index]:
            return extract(vector, [index])
        case "VectorInsertDynamic", [vector, part, index]:
            return insert(vector, [index], part)
        case "CompositeConstruct", _ if isinstance(result, Vector):
            return tuple(x for value in values for x in _components(value))
        case "CompositeConstruct", _:
            return tuple(values)
        case "VectorShuffle", [one, other]:
            both = one + other
            return tuple(both[at] if at < len(both) else None for at in literals)
        case "Any" | "All", [vector]:
            return None if None in vector else (any if name == "Any" else all)(vector)
        case "Transpose", [matrix]:
            return tuple(zip(*matrix, strict=True))
        case "Bitcast", [value]:
            return _reinterpret(result, scalar_of(first), _components(value))
        case "CopyObject", [value]:
            return value
        case "Undef", _:
            return undefined(result)
    raise Unsupported(name)


def _components(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else (value,)


def _each(result: Type, rule: Rule, context: Sequence[object], values: Sequence[Value]) -> Value:
    if isinstance(result, Scalar):
        return None if None in values else fit(result, rule(*context, *values))
    assert isinstance(result, Vector)
    columns = [x if isinstance(x, tuple) else (x,) * result.count for x in values]
    return tuple(_each(result.element, rule, context, row) for row in zip(*columns, strict=True))


def _reinterpret(result: Type, source: Scalar, components: Sequence[Value]) -> Value:
    if None in components:
        return undefined(result)
    bits = sum(to_bits(source, x) << at * source.bits for at, x in enumerate(components))
    if isinstance(result, Vector):
        width = result.element.bits
        return tuple(from_bits(result.element, bits >> at * width) for at in range(result.count))
    return from_bits(scalar_of(result), bits)
