"""The scalar ALU, on Python integers.

A *signature* gives the kind of the result, then those of the sources, as in "u32 = u32 i32". The
operands are those in the text, unless a source is written `kind:operand`: that one is implicit,
and `0` stands for the result's own register.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ..stops import UnknownOperands
from ..wave import DTYPES, Cell, Step, Wave, span

_Function = Callable[..., Any]
_Flag = Callable[[int, int], bool]
"""SCC, from the exact result and what is left of it in the register."""

_BUILDERS: dict[str, Callable[[Wave, str], tuple[Step, ...]]] = {}
builder = _BUILDERS.get


def _nonzero(exact: int, kept: int) -> bool:
    return kept != 0


_carry: _Flag = operator.ne


def _overflow(exact: int, kept: int) -> bool:
    return not -(2**31) <= exact < 2**31


def _define(name: str, signature: str, function: _Function, flag: _Flag | None = None) -> None:
    result, _, *sources = signature.split()
    parts = [source.partition(":") for source in sources]
    _BUILDERS[f"s_{name}"] = partial(_build, result, parts, function, flag)


def _build(
    result: str,
    sources: list[tuple[str, str, str]],
    function: _Function,
    flag: _Flag | None,
    wave: Wave,
    text: str,
) -> tuple[Step, ...]:
    operands = text.split(", ")
    name, kind = ("scc", "u32") if result == "scc" else (operands.pop(0), result)
    cells = [
        wave.cell(name if implicit == "0" else implicit or operands.pop(0), source)
        for source, _, implicit in sources
    ]
    if operands:
        raise UnknownOperands(text)
    target, scc = wave.result_cell(name, kind), wave.scc
    mask, compute = (1 << 8 * DTYPES[kind].itemsize) - 1, _bind(function, cells)

    def plain() -> None:
        target[0] = compute() & mask

    def flagged() -> None:
        exact = compute()
        target[0] = kept = exact & mask
        scc[0] = flag(exact, kept)  # pyright: ignore[reportOptionalCall]

    return (flagged if flag else plain,)


def _bind(function: _Function, cells: list[Cell]) -> Callable[[], int]:
    match cells:
        case [a]:
            return lambda: function(a[0])
        case [a, b]:
            return lambda: function(a[0], b[0])
        case _:
            a, b, c = cells
            return lambda: function(a[0], b[0], c[0])


def _move(kind: str, wave: Wave, text: str) -> tuple[Step, ...]:
    name, operand = text.split(", ")
    target, source = wave.result_cell(name, kind), wave.cell(operand, kind)

    def step() -> None:
        target[0] = source[0]

    return (step,)


def _with_exec(kind: str, function: _Function, saves: bool, wave: Wave, text: str) -> tuple[Step]:
    """EXEC becomes `function(source, EXEC)`. The result is the old EXEC if `saves`, or the new."""
    name, operand = text.split(", ")
    target, source = wave.result_cell(name, kind), wave.cell(operand, kind)
    exec_, scc, mask = wave.cell("exec", kind), wave.scc, (1 << int(kind[1:])) - 1

    def step() -> None:
        old = exec_[0]
        exec_[0] = new = function(source[0], old) & mask
        target[0], scc[0] = old if saves else new, new != 0

    return (step,)


def _move_relative(size: int, to_indexed: bool, wave: Wave, text: str) -> tuple[Step, ...]:
    name, operand = text.split(", ")
    kind, m0 = f"u{size}", wave.cell("m0", "u32")
    first = span(name if to_indexed else operand).start
    fixed = wave.cell(operand if to_indexed else name, kind)

    def step() -> None:
        number = first + m0[0]
        inside = number + size // 32 <= 106
        if to_indexed:
            wave.cell(f"s{number}" if inside else "sink", kind)[0] = fixed[0]
        else:
            fixed[0] = wave.cell(f"s{number}" if inside else "s0", kind)[0]

    return (step,)


def _extract(size: int, signed: bool, value: int, field: int) -> int:
    width = field >> 16 & 127
    bits = value >> field % size & (1 << width) - 1
    return bits - (bits >> width - 1 << width) if signed and width else bits


def _leading_zeros(size: int, value: int) -> int:
    return size - value.bit_length() if value else -1


def _choose(function: Callable[[int, int], bool]) -> _Function:
    """min and max set SCC where they choose the first source. It travels above the result."""
    return lambda a, b: a % 2**32 | 1 << 32 if function(a, b) else b % 2**32


_LOGIC: dict[str, _Function] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "and_not0": lambda a, b: ~a & b,
    "and_not1": lambda a, b: a & ~b,
    "or_not0": lambda a, b: ~a | b,
    "or_not1": lambda a, b: a | ~b,
}
_RELATIONS = {
    "eq": operator.eq, "lg": operator.ne, "gt": operator.gt,
    "ge": operator.ge, "lt": operator.lt, "le": operator.le,
}  # fmt: skip


def _define_bitwise(size: int) -> None:
    b, u, i = f"b{size}", f"u{size}", f"i{size}"
    _BUILDERS[f"s_mov_{b}"] = partial(_move, u)
    _BUILDERS[f"s_movrels_{b}"] = partial(_move_relative, size, False)
    _BUILDERS[f"s_movreld_{b}"] = partial(_move_relative, size, True)
    for name, function in _LOGIC.items():
        _define(f"{name}_{b}", f"{u} = {u} {u}", function, _nonzero)
        _BUILDERS[f"s_{name}_saveexec_{b}"] = partial(_with_exec, u, function, True)
        _BUILDERS[f"s_{name}_wrexec_{b}"] = partial(_with_exec, u, function, False)
    _define(f"not_{b}", f"{u} = {u}", operator.invert, _nonzero)
    _define(f"cselect_{b}", f"{u} = {u} {u} u32:scc", lambda a, b, scc: a if scc else b)
    _define(f"cmov_{b}", f"{u} = {u} {u}:0 u32:scc", lambda a, b, scc: a if scc else b)
    _define(f"lshl_{b}", f"{u} = {u} u32", lambda a, n: a << n % size, _nonzero)
    _define(f"lshr_{b}", f"{u} = {u} u32", lambda a, n: a >> n % size, _nonzero)
    _define(f"ashr_{i}", f"{u} = {i} u32", lambda a, n: a >> n % size, _nonzero)
    _define(f"bfe_{u}", f"{u} = {u} u32", partial(_extract, size, False), _nonzero)
    _define(f"bfe_{i}", f"{u} = {i} u32", partial(_extract, size, True), _nonzero)
    _define(f"bfm_{b}", f"{u} = u32 u32", lambda n, at: (1 << n % size) - 1 << at % size)
    _define(f"brev_{b}", f"{u} = {u}", lambda a: int(f"{a:0{size}b}"[::-1], 2))
    _define(f"bcnt0_i32_{b}", f"u32 = {u}", lambda a: size - a.bit_count(), _nonzero)
    _define(f"bcnt1_i32_{b}", f"u32 = {u}", int.bit_count, _nonzero)
    _define(f"ctz_i32_{b}", f"u32 = {u}", lambda a: (a & -a).bit_length() - 1)
    _define(f"clz_i32_{u}", f"u32 = {u}", partial(_leading_zeros, size))
    signs = "cls_i32" if size == 32 else "cls_i32_i64"
    _define(signs, f"u32 = {i}", lambda a: _leading_zeros(size, max(a, ~a)))
    _define(f"bitset0_{b}", f"{u} = u32 {u}:0", lambda n, a: a & ~(1 << n % size))
    _define(f"bitset1_{b}", f"{u} = u32 {u}:0", lambda n, a: a | 1 << n % size)
    _define(f"bitcmp0_{b}", f"scc = {u} u32", lambda a, n: ~a >> n % size & 1)
    _define(f"bitcmp1_{b}", f"scc = {u} u32", lambda a, n: a >> n % size & 1)


def _define_arithmetic() -> None:
    _define("add_u32", "u32 = u32 u32", operator.add, _carry)
    _define("sub_u32", "u32 = u32 u32", operator.sub, _carry)
    _define("addc_u32", "u32 = u32 u32 u32:scc", lambda a, b, carry: a + b + carry, _carry)
    _define("subb_u32", "u32 = u32 u32 u32:scc", lambda a, b, borrow: a - b - borrow, _carry)
    _define("add_i32", "u32 = i32 i32", operator.add, _overflow)
    _define("sub_i32", "u32 = i32 i32", operator.sub, _overflow)
    _define("addk_i32", "u32 = i16 i32:0", operator.add, _overflow)
    _define("add_nc_u64", "u64 = u64 u64", operator.add)
    _define("sub_nc_u64", "u64 = u64 u64", operator.sub)
    _define("mul_i32", "u32 = u32 u32", operator.mul)
    _define("mulk_i32", "u32 = i16 u32:0", operator.mul)
    _define("mul_u64", "u64 = u64 u64", operator.mul)
    _define("movk_i32", "u32 = i16", int)
    _define("cmovk_i32", "u32 = i16 u32:0 u32:scc", lambda a, b, scc: a if scc else b)
    _define("sext_i32_i8", "u32 = i8", int)
    _define("sext_i32_i16", "u32 = i16", int)
    _define("abs_i32", "u32 = i32", abs, _nonzero)
    _define(
        "absdiff_i32", "u32 = i32 i32", lambda a, b: abs((a - b + 2**31) % 2**32 - 2**31), _nonzero
    )
    _define("pack_ll_b32_b16", "u32 = u32 u32", lambda a, b: a & 0xFFFF | b << 16)
    _define("pack_lh_b32_b16", "u32 = u32 u32", lambda a, b: a & 0xFFFF | b & ~0xFFFF)
    _define("pack_hl_b32_b16", "u32 = u32 u32", lambda a, b: a >> 16 | b << 16)
    _define("pack_hh_b32_b16", "u32 = u32 u32", lambda a, b: a >> 16 | b & ~0xFFFF)
    for shift in 1, 2, 3, 4:
        _define(f"lshl{shift}_add_u32", "u32 = u32 u32", lambda a, b, n=shift: (a << n) + b, _carry)
    for kind in "i32", "u32":
        _define(f"mul_hi_{kind}", f"u32 = {kind} {kind}", lambda a, b: a * b >> 32)
        _define(f"min_{kind}", f"u32 = {kind} {kind}", _choose(operator.lt), _carry)
        _define(f"max_{kind}", f"u32 = {kind} {kind}", _choose(operator.gt), _carry)
        for name, relation in _RELATIONS.items():
            _define(f"cmp_{name}_{kind}", f"scc = {kind} {kind}", relation)
            _define(f"cmpk_{name}_{kind}", f"scc = {kind} {kind[0]}16", relation)
    _define("cmp_eq_u64", "scc = u64 u64", operator.eq)
    _define("cmp_lg_u64", "scc = u64 u64", operator.ne)


_define_bitwise(32)
_define_bitwise(64)
_define_arithmetic()
