"""Integer and bit operations."""

from functools import partial

import numpy as np

from ..memory import Array
from ..wave import DTYPES
from .table import Function, define, uniform

# numpy takes an array of no dimensions in half the time that it takes a Python integer.
_31, _LOW_24, _EIGHT = (np.array(value, np.uint32) for value in (31, 0xFF_FFFF, 8))
_32 = np.array(32, np.uint64)
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def _wide(a: Array) -> Array:
    return a.astype(np.int64)


def _joined(high: Array, low: Array) -> Array:
    return high.astype(np.uint64) << _32 | low


def _parts(a: Array, dtype: str) -> Array:
    """A row for each lane, of its bytes or halves."""
    return a.copy().view(dtype).reshape(len(a), -1)


def _saturated(kind: str, function: Function) -> Function:
    limits = np.iinfo(DTYPES[kind])
    return lambda *sources: np.clip(function(*map(_wide, sources)), limits.min, limits.max)


def _signed_24(a: Array) -> Array:
    return (a << _EIGHT).view(np.int32) >> 8


def _leading_zeros(a: Array) -> Array:
    return np.where(a == 0, -1, 32 - np.frexp(a)[1])


def _extract_signed(a: Array, offset: Array, width: Array) -> Array:
    unused = (32 - (width & _31)).view(np.int32)
    field = (a >> (offset & _31).view(np.int32)) << unused >> unused
    return field * (unused != 32)


def _permute(a: Array, b: Array, selectors: Array) -> Array:
    """Each selector picks one of the 8 bytes, the sign of an odd one, 0x00 or 0xff."""
    choices = np.empty((len(a), 16), np.uint8)
    words = choices.view(np.uint32)
    words[:, 0], words[:, 1], words[:, 3] = b, a, 0xFFFF_FF00
    choices[:, 8:12] = choices[:, 1:8:2].view(np.int8) >> 7
    chosen = np.minimum(_parts(selectors, "u1"), 13) + np.arange(0, choices.size, 16)[:, None]
    return choices.take(chosen).view(np.uint32)[:, 0]


def _add_with_carry(a: Array, b: Array, carry: Array) -> tuple[Array, Array]:
    partial_sum = a + b
    total = partial_sum + carry
    return total, (partial_sum < a) | (total < partial_sum)


def _subtract_with_borrow(a: Array, b: Array, borrow: Array) -> tuple[Array, Array]:
    difference = a - b
    return difference - borrow, (a < b) | (difference < borrow)


def _multiply_add_unsigned(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    total = a.astype(np.uint64) * b + c
    return total, total < c


def _multiply_add_signed(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    product = _wide(a) * b
    total = product + c
    # The mask is bit 64 of the exact sum.
    return total, np.where((product < 0) == (c < 0), c < 0, total < 0)


def _dot(first: str, second: str, a: Array, b: Array, c: Array) -> Array:
    return (_wide(_parts(a, first)) * _parts(b, second)).sum(axis=1) + c


def _distance(dtype: str, a: Array, b: Array, c: Array) -> Array:
    return np.abs(_wide(_parts(a, dtype)) - _parts(b, dtype)).sum(axis=1) + c


def _define_bitwise(size: int) -> None:
    b, u = f"b{size}", f"u{size}"
    define(f"mov_{b}", uniform(u, 1), np.asarray)
    define(f"not_{b}", uniform(u, 1), np.invert)
    define(f"and_{b}", uniform(u, 2), np.bitwise_and)
    define(f"or_{b}", uniform(u, 2), np.bitwise_or)
    define(f"xor_{b}", uniform(u, 2), np.bitwise_xor)
    define(f"xnor_{b}", uniform(u, 2), lambda a, b: ~(a ^ b))
    define(f"cndmask_{b}", f"{u} = {u} {u} mask", lambda a, b, m: np.where(m, b, a), implicit="vcc")


def _define_shifts(size: int) -> None:
    u, i, count = f"u{size}", f"i{size}", min(size, 32)
    unsigned, signed = (np.array(size - 1, DTYPES[f"{sign}{count}"]) for sign in "ui")
    define(f"lshlrev_b{size}", f"{u} = u{count} {u}", lambda n, a: a << (n & unsigned))
    define(f"lshrrev_b{size}", f"{u} = u{count} {u}", lambda n, a: a >> (n & unsigned))
    define(f"ashrrev_{i}", f"{i} = i{count} {i}", lambda n, a: a >> (n & signed))


def define_orderings(kind: str, least: Function, most: Function, names: tuple[str, str]) -> None:
    low, high = names
    two, three = uniform(kind, 2), uniform(kind, 3)
    define(f"{low}_{kind}", two, least)
    define(f"{high}_{kind}", two, most)
    define(f"{low}3_{kind}", three, lambda a, b, c: least(least(a, b), c))
    define(f"{high}3_{kind}", three, lambda a, b, c: most(most(a, b), c))
    define(f"{low}{high}_{kind}", three, lambda a, b, c: most(least(a, b), c))
    define(f"{high}{low}_{kind}", three, lambda a, b, c: least(most(a, b), c))


def median(a: Array, b: Array, c: Array, least: Function, most: Function) -> Array:
    return most(least(a, b), least(most(a, b), c))


def _define_arithmetic(kind: str) -> None:
    for name, count, function in (
        ("add_nc", 2, np.add),
        ("sub_nc", 2, np.subtract),
        ("subrev_nc", 2, lambda a, b: b - a),
        ("mul_lo", 2, np.multiply),
        ("mad", 3, lambda a, b, c: a * b + c),
    ):
        saturating = _saturated(kind, function)
        define(f"{name}_{kind}", uniform(kind, count), function, saturating=saturating)
    define_orderings(kind, np.minimum, np.maximum, ("min", "max"))
    define(f"med3_{kind}", uniform(kind, 3), partial(median, least=np.minimum, most=np.maximum))


def _define_carries() -> None:
    two, three = "u32 mask = u32 u32", "u32 mask = u32 u32 mask"
    define("add_co_u32", two, lambda a, b: (total := a + b, total < a))
    define("sub_co_u32", two, lambda a, b: (a - b, a < b))
    define("subrev_co_u32", two, lambda a, b: (b - a, b < a))
    define("add_co_ci_u32", three, _add_with_carry)
    define("sub_co_ci_u32", three, _subtract_with_borrow)
    define("subrev_co_ci_u32", three, lambda a, b, borrow: _subtract_with_borrow(b, a, borrow))
    define("mad_u64_u32", "u64 mask = u32 u32 u64", _multiply_add_unsigned)
    define("mad_i64_i32", "i64 mask = i32 i32 i64", _multiply_add_signed)


def _define_products() -> None:
    two, three = uniform("u32", 2), uniform("u32", 3)
    define("mul_hi_u32", two, lambda a, b: a.astype(np.uint64) * b >> _32)
    define("mul_hi_i32", uniform("i32", 2), lambda a, b: _wide(a) * b >> 32)
    define("mul_u32_u24", two, lambda a, b: (a & _LOW_24) * (b & _LOW_24))
    define("mul_i32_i24", two, lambda a, b: _signed_24(a) * _signed_24(b))
    define("mul_hi_u32_u24", two, lambda a, b: _wide(a & _LOW_24) * (b & _LOW_24) >> 32)
    define("mul_hi_i32_i24", two, lambda a, b: _wide(_signed_24(a)) * _signed_24(b) >> 32)
    define("mad_u32_u24", three, lambda a, b, c: (a & _LOW_24) * (b & _LOW_24) + c)
    define("mad_i32_i24", three, lambda a, b, c: _signed_24(a) * _signed_24(b) + c)
    define("mad_u32_u16", "u32 = u16 u16 u32", lambda a, b, c: _wide(a) * b + c)
    define("mad_i32_i16", "i32 = i16 i16 i32", lambda a, b, c: _wide(a) * b + c)
    for name, first, second in (
        ("dot4_u32_u8", "u1", "u1"),
        ("dot4_i32_i8", "i1", "i1"),
        ("dot4c_i32_i8", "i1", "i1"),
        ("dot4_i32_i8_u8", "i1", "u1"),
        ("dot4_i32_u8_i8", "u1", "i1"),
        ("dot2_u32_u16", "u2", "u2"),
        ("dot2_i32_i16", "i2", "i2"),
    ):
        define(name, three, partial(_dot, first, second), implicit="result")


def _define_words() -> None:
    one, two, three = (uniform("u32", count) for count in (1, 2, 3))
    define("add3_u32", three, lambda a, b, c: a + b + c)
    define("or3_b32", three, lambda a, b, c: a | b | c)
    define("xor3_b32", three, lambda a, b, c: a ^ b ^ c)
    define("and_or_b32", three, lambda a, b, c: a & b | c)
    define("xad_u32", three, lambda a, b, c: (a ^ b) + c)
    define("lshl_add_u32", three, lambda a, n, c: (a << (n & _31)) + c)
    define("lshl_or_b32", three, lambda a, n, c: a << (n & _31) | c)
    define("add_lshl_u32", three, lambda a, b, n: a + b << (n & _31))
    define(
        "bfe_u32",
        three,
        lambda a, at, n: (rest := a >> (at & _31)) ^ rest >> (n & _31) << (n & _31),
    )
    define("bfe_i32", "i32 = i32 u32 u32", _extract_signed)
    define("bfi_b32", three, lambda mask, a, b: mask & (a ^ b) ^ b)
    define("bfm_b32", two, lambda n, at: (1 << (n & _31)) - 1 << (at & _31))
    define("bfrev_b32", one, lambda a: _REVERSED_BYTES[_parts(a, "u1")].view(">u4")[:, 0])
    define("alignbit_b32", three, lambda a, b, n: _joined(a, b) >> (n & _31))
    define("alignbyte_b32", three, lambda a, b, n: _joined(a, b) >> (n * _EIGHT & _31))
    define("perm_b32", three, _permute)
    define("bcnt_u32_b32", two, lambda a, b: np.bitwise_count(a) + b)
    define("clz_i32_u32", one, _leading_zeros)
    define("cls_i32", "u32 = i32", lambda a: _leading_zeros(a ^ a >> 31))
    define("ctz_i32_b32", one, lambda a: np.frexp(a & -a)[1] - 1)
    define("sad_u8", three, partial(_distance, "u1"))
    define("sad_u16", three, partial(_distance, "u2"))
    define("sad_u32", three, partial(_distance, "u4"))
    define("cvt_u32_u16", "u32 = u16", np.asarray)
    define("cvt_i32_i16", "i32 = i16", np.asarray)
    define("cvt_pk_u16_u32", two, partial(_narrowed, "u16"))
    define("cvt_pk_i16_i32", uniform("i32", 2), partial(_narrowed, "i16"))
    define("sat_pk_u8_i16", "u16 = u32", lambda a: _narrowed("u8", *_parts(a, "i2").T))


def _narrowed(kind: str, low: Array, high: Array) -> Array:
    """Two values, saturated to `kind`, side by side."""
    saturate, bits = _saturated(kind, np.asarray), int(kind[1:])
    return saturate(low) & (1 << bits) - 1 | saturate(high) << bits


for _size in 16, 32:
    _define_bitwise(_size)
for _size in 16, 32, 64:
    _define_shifts(_size)
for _kind in "u16", "i16", "u32", "i32":
    _define_arithmetic(_kind)
_define_carries()
_define_products()
_define_words()
