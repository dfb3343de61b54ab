"""Float arithmetic and conversions, rounded to nearest even.

Every NaN that arithmetic gives is the default quiet one, and a signalling NaN counts as quiet:
which operand's payload survives is the compiler's free choice. Where hardware approximates
(rcp, sqrt, exp and the like), the result here is the nearest to the true one.
"""

import ctypes
from collections.abc import Callable
from functools import partial

import numpy as np

from ..memory import Array
from ..wave import DTYPES
from .integers import define_orderings, median
from .table import Function, define, uniform

_SMALLEST = {size: np.finfo(f"f{size}").smallest_normal for size in (2, 4, 8)}

# math.fma raises where hardware gives a NaN or an infinity, and numpy has no fma.
_fma = ctypes.CDLL("libm.so.6").fma
_fma.restype, _fma.argtypes = ctypes.c_double, [ctypes.c_double] * 3


def with_default_nan(compute: Callable[[], Array]) -> Array:
    result = compute()
    result[np.isnan(result)] = np.nan
    return result


def flush(a: Array) -> Array:
    return a * (np.abs(a) >= _SMALLEST[a.itemsize])


def fused(a: Array, b: Array, c: Array) -> Array:
    """a * b + c as a double, such that rounding it to the sources' type is the only rounding."""
    if a.itemsize == 8:
        return np.array(list(map(_fma, a.tolist(), b.tolist(), c.tolist(), strict=True)))
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    # What the sum lost, by Knuth's two-sum, moves it off any tie that it was rounded on to.
    share = total - product
    lost = (product - (total - share)) + (addend - share)
    inexact = (np.abs(lost) > 0).nonzero()[0]
    if len(inexact):
        bits = total.view(np.int64)
        bits[inexact] = bits[inexact] - (lost[inexact] * total[inexact] < 0) | 1
    return total


def _ordered(prefer: Function, on_tie: Function, a: Array, b: Array) -> Array:
    """The preferred of two numbers, where -0 is below +0 and a NaN loses to anything."""
    result = np.where(prefer(a, b) | (b != b), a, b)
    ties = (a == b).nonzero()[0]
    if len(ties):
        unsigned = f"u{a.itemsize}"
        result.view(unsigned)[ties] = on_tie(a.view(unsigned), b.view(unsigned))[ties]
    return result


lesser_number = partial(_ordered, np.less, np.bitwise_or)
greater_number = partial(_ordered, np.greater, np.bitwise_and)


def _keeping_nan(function: Function) -> Function:
    return lambda a, b: np.where((a != a) | (b != b), np.nan, function(a, b))


def _median(a: Array, b: Array, c: Array) -> Array:
    least = lesser_number(lesser_number(a, b), c)
    middle = median(a, b, c, lesser_number, greater_number)
    return np.where((a != a) | (b != b) | (c != c), least, middle)


def _fraction(a: Array) -> Array:
    return np.minimum(a - np.floor(a), np.nextafter(a.dtype.type(1), a.dtype.type(0)))


def _approximated(function: Function, flushes: bool) -> Function:
    if flushes:
        return lambda a: flush(function(flush(a).astype(np.float64)).astype(np.float32))
    return lambda a: function(a.astype(np.float64))


def _sine_of_turns(a: Array) -> Array:
    # Folding into a quarter turn first makes the zeros exact.
    turn = a - np.rint(a)
    folded = np.where(np.abs(turn) > 0.25, np.copysign(0.5, turn) - turn, turn)
    return np.where(a == 0, a, np.sin(2 * np.pi * folded))


def _to_integer(kind: str, rounding: Function = np.asarray) -> Function:
    """Saturating, with zero for NaN."""
    limits = np.iinfo(DTYPES[kind])
    low, high = np.array(float(limits.min)), np.array(float(limits.max))

    def convert(a: Array) -> Array:
        value = np.minimum(np.maximum(rounding(a), low), high)
        value[np.isnan(value)] = 0
        return value

    return convert


def _pack(low: Array, high: Array) -> Array:
    return high.view(np.uint16).astype(np.uint32) << 16 | low.view(np.uint16)


def _pack_integers(kind: str, low: Array, high: Array) -> Array:
    return _pack(*(_to_integer(kind)(each).astype(DTYPES[kind]) for each in (low, high)))


def _half_toward_zero(a: Array) -> Array:
    nearest = with_default_nan(partial(a.astype, np.float16))
    return (nearest.view(np.uint16) - (np.abs(nearest) > np.abs(a))).view(np.float16)


def _cube(part: int, x: Array, y: Array, z: Array) -> Array:
    """The face that a direction meets, its s and t there, and twice the major axis."""
    on_z = (np.abs(z) >= np.abs(x)) & (np.abs(z) >= np.abs(y))
    on_y = np.abs(y) >= np.abs(x)
    by_axis = (
        (4.0 + (z < 0), np.where(z < 0, -x, x), -y, 2 * z),
        (2.0 + (y < 0), x, np.where(y < 0, -z, z), 2 * y),
        (0.0 + (x < 0), np.where(x < 0, z, -z), -y, 2 * x),
    )
    return np.where(on_z, by_axis[0][part], np.where(on_y, by_axis[1][part], by_axis[2][part]))


_ROUNDINGS = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "rndne": np.rint}
_APPROXIMATIONS: dict[str, Function] = {
    "rcp": np.reciprocal,
    "rcp_iflag": np.reciprocal,
    "rsq": lambda a: 1 / np.sqrt(a),
    "sqrt": np.sqrt,
    "exp": np.exp2,
    "log": np.log2,
}


def _define_arithmetic(kind: str) -> None:
    one, two, three = (uniform(kind, count) for count in (1, 2, 3))
    exponent = "i16" if kind == "f16" else "i32"
    define(f"add_{kind}", two, np.add)
    define(f"sub_{kind}", two, np.subtract)
    define(f"subrev_{kind}", two, lambda a, b: b - a)
    define(f"mul_{kind}", two, np.multiply)
    for name in "fma", "fmac", "fmaak", "fmamk":
        define(f"{name}_{kind}", three, fused, implicit="result")
    define_orderings(kind, lesser_number, greater_number, ("min", "max"))
    define_orderings(
        kind, _keeping_nan(lesser_number), _keeping_nan(greater_number), ("minimum", "maximum")
    )
    define(f"med3_{kind}", three, _median)
    for name, function in _ROUNDINGS.items():
        define(f"{name}_{kind}", one, function)
    for name, function in _APPROXIMATIONS.items():
        define(f"{name}_{kind}", one, _approximated(function, flushes=kind == "f32"))
    define(f"sin_{kind}", one, _approximated(_sine_of_turns, flushes=False))
    define(f"cos_{kind}", one, _approximated(lambda a: _sine_of_turns(a % 1 + 0.25), flushes=False))
    define(f"fract_{kind}", one, _fraction)
    define(f"ldexp_{kind}", f"{kind} = {kind} {exponent}", np.ldexp)
    define(f"frexp_mant_{kind}", one, lambda a: np.frexp(a)[0])
    define(
        f"frexp_exp_{exponent}_{kind}",
        f"{exponent} = {kind}",
        lambda a: np.frexp(a)[1] * np.isfinite(a),
    )


def _define_conversions() -> None:
    for narrow, wide in ("f16", "f32"), ("f32", "f64"):
        define(
            f"cvt_{narrow}_{wide}", f"{narrow} = {wide}", lambda a, to=narrow: a.astype(DTYPES[to])
        )
        define(
            f"cvt_{wide}_{narrow}", f"{wide} = {narrow}", lambda a, to=wide: a.astype(DTYPES[to])
        )
    for kind, bits in ("f16", 16), ("f32", 32), ("f64", 32):
        for whole in f"i{bits}", f"u{bits}":
            define(f"cvt_{whole}_{kind}", f"{whole} = {kind}", _to_integer(whole))
            define(f"cvt_{kind}_{whole}", f"{kind} = {whole}", lambda a: a.astype(np.float64))
    for byte in range(4):
        define(
            f"cvt_f32_ubyte{byte}",
            "f32 = u32",
            lambda a, shift=8 * byte: (a >> shift).astype(np.uint8).astype(np.float32),
        )
    define("cvt_floor_i32_f32", "i32 = f32", _to_integer("i32", np.floor))
    define("cvt_nearest_i32_f32", "i32 = f32", _to_integer("i32", lambda a: np.floor(a + 0.5)))
    define("cvt_hi_f32_f16", "f32 = u32", lambda a: (a >> 16).astype("u2").view("f2").astype("f4"))
    for kind in "i16", "u16":
        define(f"cvt_pk_{kind}_f32", "u32 = f32 f32", partial(_pack_integers, kind))
    define("pack_b32_f16", "u32 = f16 f16", _pack)
    define(
        "cvt_pk_rtz_f16_f32", "u32 = f32 f32", lambda *pair: _pack(*map(_half_toward_zero, pair))
    )


for _kind in "f16", "f32", "f64":
    _define_arithmetic(_kind)
_define_conversions()
for _part, _name in enumerate(("cubeid", "cubesc", "cubetc", "cubema")):
    define(f"{_name}_f32", uniform("f32", 3), partial(_cube, _part))
define("mul_dx9_zero_f32", uniform("f32", 2), lambda a, b: np.where((a == 0) | (b == 0), 0, a * b))
