"""The three helpers round which the compiler builds a correctly rounded division.

div_scale moves both operands away from the ends of the exponent range, div_fmas does the last
step and undoes any change in the quotient's scale, and div_fixup settles the special cases.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..memory import Array
from .floats import fused
from .table import define, uniform


class _Format(NamedTuple):
    fraction_bits: int
    bias: int
    scale: int
    """The power of two by which an operand is moved."""
    huge_quotient: int
    """The difference of exponents from which the quotient is scaled down."""
    tiny_numerator: int


_FORMATS = {4: _Format(23, 127, 64, 96, 23), 8: _Format(52, 1023, 128, 768, 53)}


def _exponent(a: Array) -> Array:
    """The biased exponent field."""
    form = _FORMATS[a.itemsize]
    return a.view(f"i{a.itemsize}") >> form.fraction_bits & 2 * form.bias + 1


def _scale(value: Array, denominator: Array, numerator: Array) -> tuple[Array, Array]:
    """`value` is one of the other two. The mask says where the quotient's scale has changed."""
    form, smallest = _FORMATS[value.itemsize], np.finfo(value.dtype).smallest_normal
    top, bottom = _exponent(numerator), _exponent(denominator)
    huge = top - bottom >= form.huge_quotient
    tiny = np.abs(numerator / denominator) < smallest
    vast_denominator = np.abs(denominator) > 1 / smallest
    is_denominator = value == denominator
    # The first case that holds decides, so they are written from the last.
    direction = (top <= form.tiny_numerator).astype(np.int32)
    direction[tiny] = ~is_denominator[tiny]
    direction[vast_denominator] = -1
    direction[vast_denominator & tiny & ~is_denominator] = 0
    direction[bottom == 0] = 1
    direction[huge] = is_denominator[huge]
    scaled = np.ldexp(value, direction * form.scale)
    scaled[(numerator == 0) | (denominator == 0)] = np.nan
    return scaled, huge | (tiny & (bottom != 0))


def _fused_and_scaled(a: Array, b: Array, c: Array, scaled: Array) -> Array:
    form, total = _FORMATS[a.itemsize], fused(a, b, c)
    for lane in (scaled & np.isfinite(total)).nonzero()[0].tolist():
        power = form.scale if abs(c[lane]) >= 2 else -form.scale
        if a.itemsize == 4 or power > 0:
            total[lane] *= 2.0**power
        else:  # A denormal double must be rounded once, from the exact value.
            exact = Fraction(a[lane]) * Fraction(b[lane]) + Fraction(c[lane])
            total[lane] = math.copysign(exact / 2**form.scale, total[lane])
    return total


def _fix_up(quotient: Array, denominator: Array, numerator: Array) -> Array:
    # Where IEEE division gives zero, infinity or NaN, so does this. Elsewhere it gives the sign.
    ieee = numerator / denominator
    return np.where(np.isfinite(ieee) & (ieee != 0), np.copysign(quotient, ieee), ieee)


for _kind in "f32", "f64":
    define(f"div_scale_{_kind}", f"{_kind} mask = {_kind} {_kind} {_kind}", _scale)
    define(
        f"div_fmas_{_kind}",
        uniform(_kind, 3) + "mask",
        _fused_and_scaled,
        implicit="vcc",
        keeps_denormals=True,
    )
for _kind in "f16", "f32", "f64":
    define(f"div_fixup_{_kind}", uniform(_kind, 3), _fix_up)
