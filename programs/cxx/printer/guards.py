"""Guards: what is wrapped round an operand so that an operation on it is defined.

Each names its operand once, so effects inside it still happen once. A guard is left out where the
operand is plainly safe, which keeps reduced programs clean.
"""

import math
from collections.abc import Callable
from functools import lru_cache

from ..tree.nodes import Binary, Convert, Expression, Input, Lane, Literal, Read
from ..tree.types import FLOAT, INT, Scalar, Type, Vector, scalar_of
from .types import spell
from .unit import Loose, Prefixed, Unit, tight

LARGEST_HALF = 65504
_NONZERO = "template <class T> static __device__ T nonzero(T x) { return x != T{} ? x : (T)1; }"
_WITHIN = """template <class T> static __device__ T within(T x, float low, float high) {
  return (x > (T)low) & (x < (T)high) ? x : T{};
}"""


def cast(unit: Unit, type: Type, text: str) -> str:
    return Prefixed(f"({spell(unit, type)}){tight(text)}")


def _apply(unit: Unit, value: Expression, operation: str) -> str:
    """`operation` formats the operand. The result keeps its type, whatever C++ would promote."""
    text = Loose(operation.format(unit.operand(value)))
    type = value.type
    if isinstance(type, Scalar) and not type.is_float and (type.bits < 32 or type.bit_precise):
        return cast(unit, type, text)
    return text


def _magnitude(value: Expression) -> int:
    """A number of bits n such that -2**n <= value < 2**n."""
    if isinstance(value, Literal):
        return int(value.value).bit_length()
    if isinstance(value, Lane):
        return 10
    scalar = scalar_of(value.type)
    own = scalar.bits - scalar.signed
    if isinstance(value, Convert) and value.style != "bit_cast":
        source = scalar_of(value.operand.type)
        if not source.is_float and (scalar.signed or not source.signed):
            return min(own, _magnitude(value.operand))
    elif (mask := _mask(value)) is not None:
        return min(own, mask.bit_length())
    return own


def _mask(value: Expression) -> int | None:
    """The m of an expression `x & m`, which lies between 0 and m."""
    if isinstance(value, Binary) and value.operator == "&" and isinstance(value.right, Literal):
        return int(value.right.value) if value.right.value >= 0 else None
    return None


def summand(unit: Unit, value: Expression, result: Scalar) -> str:
    if _magnitude(value) < result.bits - 1:
        return unit.text(value)
    one = cast(unit, value.type, "1") if isinstance(value.type, Vector) else "1"
    return _apply(unit, value, f"{{}} >> {one}")


def factor(unit: Unit, value: Expression, result: Scalar) -> str:
    room = result.bits // 2 - 1
    if _magnitude(value) <= room:
        return unit.text(value)
    if value.type == INT == result:
        return Prefixed(f"(short){unit.operand(value)}")
    return below(unit, value, 1 << room)


def divisor(unit: Unit, value: Expression) -> str:
    """Neither 0 nor -1."""
    if isinstance(value, Literal) and value.value > 0:
        return unit.text(value)
    return _apply(unit, value, "({} & ~2) | 1" if scalar_of(value.type).signed else "{} | 1")


def odd(unit: Unit, value: Expression) -> str:
    """Neither 0 nor the least value of its type."""
    if isinstance(value, Literal) and value.value > 0:
        return unit.text(value)
    return _apply(unit, value, "{} | 1")


def below(unit: Unit, value: Expression, limit: int) -> str:
    """From 0 to `limit - 1`."""
    limit = min(limit, scalar_of(value.type).limits[1] + 1)
    if isinstance(value, Literal):
        return unit.text(Literal(value.type, int(value.value) % limit))
    if (mask := _mask(value)) is not None and mask < limit:
        return unit.text(value)
    if limit & (limit - 1):
        return _apply(unit, value, f"(unsigned){{}} % {limit}")
    return _apply(unit, value, f"{{}} & {limit - 1 if limit <= 64 else hex(limit - 1)}")


def shift_count(unit: Unit, value: Expression, bits: int) -> str:
    return below(unit, value, 1 << (bits.bit_length() - 1))


def within(unit: Unit, value: Expression, low: float, high: float) -> str:
    """A float strictly between the bounds, and so no NaN. Any other becomes 0."""
    if isinstance(value, Literal) and low < value.value < high:
        return unit.text(value)
    if scalar_of(value.type).bits == 16:
        low, high = max(low, -LARGEST_HALF), min(high, LARGEST_HALF)
    unit.declare("within", _WITHIN)
    return f"within({unit.text(value)}, {_bound(low)}, {_bound(high)})"


def _bound(value: float) -> str:
    return str(int(value)) if abs(value) < 1 << 17 else value.hex().replace(".0000000000000", "")


def finite(unit: Unit, value: Expression) -> str:
    """No NaN, whose sign and payload are not specified, and no infinity."""
    return unit.text(value) if _is_finite(value) else within(unit, value, -65536, 65536)


def _is_finite(value: Expression) -> bool:
    if isinstance(value, Literal):
        return math.isfinite(value.value)
    if value.type != FLOAT:
        return False
    if isinstance(value, Convert):
        return value.style != "bit_cast" and not scalar_of(value.operand.type).is_float
    if isinstance(value, Binary) and value.operator in ("+", "*"):
        small = isinstance(value.right, Literal) and abs(value.right.value) <= 1
        return small and _is_finite(value.left)
    return (
        isinstance(value, Read) and isinstance(value.place, Input) and _all_finite(value.place.data)
    )


@lru_cache(maxsize=256)
def _all_finite(floats: bytes) -> bool:
    return all(map(math.isfinite, memoryview(floats).cast("f")))


def convertible(unit: Unit, value: Expression, target: Scalar) -> str:
    """A float that the integer type can hold."""
    high = float(1 << min(target.bits - target.signed, 64))
    return within(unit, value, -high if target.signed else -1, high)


def float_bits(unit: Unit, value: Expression, target: Scalar) -> str:
    """An integer whose bits are no NaN, since a signalling one may or may not be quieted."""
    lowest_exponent_bit = {16: "0x400", 32: "0x800000", 64: "0x10000000000000"}[target.bits]
    return _apply(unit, value, f"{{}} & ~{lowest_exponent_bit}")


def _orderable(unit: Unit, value: Expression) -> str:
    """A minimum or a maximum that is zero may have either sign, and adding 0 is folded away."""
    plain = isinstance(value, Literal) and value.value
    if plain or not (unit.guarding and scalar_of(value.type).is_float):
        return unit.text(value)
    return f"{unit.declare('nonzero', _NONZERO)}({unit.text(value)})"


NAMED: dict[str, Callable[[Unit, Expression], str]] = {
    "": Unit.text,
    "finite": finite,
    "orderable": _orderable,
    "negatable": odd,
    "nonzero": lambda unit, value: _apply(unit, value, "{} | 64"),
}
"""Those that a builtin's parameter may name."""
