"""Work out an operation on constant lanes, since the two front ends fold in different places.

Each gives None where the result is poison or a NaN, and the operation then stays symbolic.
"""

import math
import operator
import sys
from collections.abc import Callable

from ...lowering.ir.floats import float_bits, float_value
from ...lowering.ir.types import Type
from .terms import Constant, Operation


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _float_quotient(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


INTEGER: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": operator.rshift,
    "ashr": operator.rshift,
    "udiv": operator.floordiv,
    "urem": operator.mod,
    "sdiv": _quotient,
    "srem": lambda left, right: left - right * _quotient(left, right),
    "icmp eq": operator.eq,
    "icmp ult": operator.lt,
    "icmp slt": operator.lt,
}
# A double holds over twice the digits of a float, so rounding twice changes nothing.
FLOATING: dict[str, Callable[[float, float], float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _float_quotient,
    "fcmp oeq": operator.eq,
    "fcmp olt": operator.lt,
    "fcmp ole": operator.le,
    "fcmp one": lambda left, right: left < right or left > right,
    "fcmp ord": lambda left, right: not (math.isnan(left) or math.isnan(right)),
}
_SIGNED = frozenset({"ashr", "sdiv", "srem", "icmp slt"})


def fold_binary(operation: Operation, lane: Type, left: Constant, right: Constant) -> int | None:
    name = operation.name
    if floating := FLOATING.get(name):
        result = floating(float_value(lane.name, left.value), float_value(lane.name, right.value))
        return result if isinstance(result, bool) else _unless_nan(lane, result)
    if name not in INTEGER:
        return None
    if name in ("shl", "lshr", "ashr") and right.value >= lane.bits:
        return None
    if name.endswith(("div", "rem")) and not right.value:
        return None
    signed = name in _SIGNED or "nsw" in operation.flags
    result = INTEGER[name](*(term.signed if signed else term.value for term in (left, right)))
    if signed and name != "icmp slt" and not _fits(result, lane.bits, signed=True):
        return None
    if "nuw" in operation.flags and INTEGER[name](left.value, right.value) >> lane.bits:
        return None
    return result


def fold_intrinsic(name: str, lane: Type, left: Constant, right: Constant) -> int | None:
    """A minimum, a maximum or a saturating sum. `name` is what follows `llvm.`."""
    pick = min if "min" in name[:4] else max
    if lane.kind == "float":
        values = [float_value(lane.name, term.value) for term in (left, right)]
        open_to_choice = any(map(math.isnan, values)) or (not any(values) and left != right)
        return None if open_to_choice else float_bits(lane.name, pick(values))
    signed = name.startswith("s")
    values = [term.signed if signed else term.value for term in (left, right)]
    if ".sat." not in name:
        return pick(values)
    lowest = -signed << (lane.bits - 1)
    return min(max(INTEGER[name[1:4]](*values), lowest), lowest + (1 << lane.bits) - 1)


def fold_cast(name: str, given: Type, wanted: Type, lane: Constant) -> int | None:
    if name in ("trunc", "zext"):
        return lane.value
    if name == "sext":
        return lane.signed
    if name == "fneg":
        return lane.value ^ 1 << (lane.bits - 1)
    if name in ("sitofp", "uitofp"):
        number = lane.signed if name == "sitofp" else lane.value
        if number.bit_length() >= sys.float_info.max_exp:
            return None
        return float_bits(wanted.name, float(number if wanted.bits == 64 else _to_odd(number)))
    value = float_value(given.name, lane.value)
    if name in ("fpext", "fptrunc"):
        return _unless_nan(wanted, value)
    fits = math.isfinite(value) and _fits(int(value), wanted.bits, signed=name == "fptosi")
    return int(value) if fits else None


def _fits(number: int, bits: int, *, signed: bool) -> bool:
    return not (number + (signed << (bits - 1))) >> bits


def _to_odd(number: int) -> int:
    """Cut to what a double holds, in the way that leaves a second rounding right."""
    excess = max(abs(number).bit_length() - 53, 0)
    kept = abs(number) >> excess
    kept |= kept << excess != abs(number)
    return (kept << excess) * (-1 if number < 0 else 1)


def _unless_nan(lane: Type, value: float) -> int | None:
    return None if math.isnan(value) else float_bits(lane.name, value)
