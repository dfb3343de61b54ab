"""Operations on terms, each brought to one form among the spellings that mean the same."""

import math
import re
from collections.abc import Callable, Iterable

from ...lowering.ir.floats import float_value
from ...lowering.ir.types import Type
from . import bit_fields
from .bit_fields import sign_extend, truncate, zero_extend
from .folding import fold_binary, fold_cast, fold_intrinsic
from .pointers import compare_pointers, distance
from .terms import FALSE, TRUE, Constant, Operation, Term, Terms, constant, pieces

_COMMUTATIVE = frozenset(
    {"add", "mul", "and", "or", "xor", "fadd", "fmul", "icmp eq", "fcmp oeq", "fcmp one"}
)
_FOLDED = re.compile(r"(?:[su](?:min|max|add\.sat|sub\.sat)|(?:min|max)(?:num|imum|imumnum))\.")
_LOGIC: dict[str, Callable[[Terms, Term, Term], Term]] = {
    "and": Terms.both,
    "or": Terms.either,
    "xor": lambda terms, left, right: terms.choose(left, terms.negate(right), right),
}


def lanes(terms: Terms, term: Term, count: int) -> list[Term]:
    bits = term.bits // count
    return [terms.slice(term, index * bits, bits) for index in range(count)]


def binary(terms: Terms, typed: tuple[Operation, Type], left: Term, right: Term) -> Term:
    operation, type_ = typed
    name = operation.name
    if isinstance(left, Constant):
        if isinstance(right, Constant):
            if folded := _fold(operation, type_, type_.lane.bits, left, right):
                return folded
        elif name in _COMMUTATIVE:
            left, right = right, left
    if type_.bits == 1 and name in _LOGIC:
        return _LOGIC[name](terms, left, right)
    rule = bit_fields.RULES.get(name) if type_.kind == "int" and not operation.flags else None
    if rule and (moved := rule(terms, left, right)):
        return moved
    if (
        type_.count > 1
        and name in _LOGIC
        and _is_widened(left, type_)
        and _is_widened(right, type_)
    ):
        narrow = Operation(name, f"<{type_.count} x i1>")
        inner = terms.node("operation", type_.count, narrow, (*left.parts, *right.parts))
        return terms.node("operation", type_.bits, left.head, (inner,))
    if name == "sub" and (apart := distance(terms, left, right)):
        return apart
    if name in ("sub", "fsub") and isinstance(right, Constant) and "nuw" not in operation.flags:
        # One path writes a decrement as a subtraction, and the other as an addition.
        if name == "fsub":
            opposite = cast(terms, (Operation("fneg"), type_, type_), right)
        else:
            opposite = _fold(operation, type_, type_.lane.bits, Constant(right.bits, 0), right)
        if opposite:
            addition = Operation(name.replace("sub", "add"), operation.type, operation.flags)
            return terms.value("operation", type_.bits, addition, (left, opposite))
    return terms.value("operation", type_.bits, operation, (left, right))


def comparison(terms: Terms, operation: Operation, type_: Type, left: Term, right: Term) -> Term:
    """One bit for each lane."""
    name = operation.name
    if isinstance(left, Constant):
        if isinstance(right, Constant) and (folded := _fold(operation, type_, 1, left, right)):
            return folded
        if name in _COMMUTATIVE:
            left, right = right, left
    if name == "icmp slt" and right == Constant(type_.bits, 0) and _is_mask(left, type_):
        is_zero = Operation("icmp eq", operation.type, operation.flags)
        return invert(terms, comparison(terms, is_zero, type_, left, right))
    if type_.kind == "pointer" and (known := compare_pointers(terms, name, left, right)):
        return known
    if name == "icmp eq" and type_.kind != "vector" and isinstance(right, Constant):
        return equals(terms, left, right)
    return terms.value("operation", type_.count, operation, (left, right))


def _is_mask(term: Term, type_: Type, depth: int = 8) -> bool:
    """Whether each lane of a vector is all ones or all zeros, as a comparison leaves it."""
    if isinstance(term, Constant):
        return all(lane.signed in (0, -1) for lane in _split(term, type_))
    if term.kind != "operation" or not depth:
        return False
    if term.head.name in _LOGIC:
        return all(_is_mask(part, type_, depth - 1) for part in term.parts)
    return _is_widened(term, type_)


def _is_widened(term: Term, type_: Type) -> bool:
    """From a vector of bits."""
    extended = term.kind == "operation" and term.head.name == "sext"
    return extended and term.parts[0].bits == type_.count > 1


def intrinsic(terms: Terms, operation: Operation, result: Type, operands: tuple[Term, ...]) -> Term:
    """A call that touches no memory."""
    name = operation.name.removeprefix("llvm.") if operation.name.startswith("llvm.") else ""
    if _FOLDED.match(name) and isinstance(left := operands[0], Constant):
        if isinstance(right := operands[1], Constant):
            pairs = zip(_split(left, result), _split(right, result), strict=True)
            values = (fold_intrinsic(name, result.lane, *pair) for pair in pairs)
            folded = _pack(values, result.lane.bits)
            if folded and _allowed(operation, result, left, right):
                return folded
        elif "sub" not in name:
            operands = right, left
    elif name.startswith(("fshl.i", "fshr.i")):
        operands = (*operands[:2], _rotation(operands[2]))
        if operands[2] == Constant(result.bits, 0):
            return operands[name.startswith("fshr")]
    return terms.value("operation", result.bits, operation, operands)


def _rotation(amount: Term) -> Term:
    """A funnel shift takes its amount modulo the width, which only one path spells out."""
    if isinstance(amount, Constant):
        return Constant(amount.bits, amount.value % amount.bits)
    modulo = ("urem", Constant(amount.bits, amount.bits))
    spelled = amount.kind == "operation" and (amount.head.name, *amount.parts[1:]) == modulo
    return amount.parts[0] if spelled else amount


def invert(terms: Terms, bits: Term) -> Term:
    if isinstance(bits, Constant):
        return constant(bits.bits, ~bits.value)
    if bits.kind == "not":
        return bits.parts[0]
    return terms.negate(bits) if bits.bits == 1 else terms.node("not", bits.bits, None, (bits,))


def equals(terms: Terms, term: Term, wanted: Term) -> Term:
    """The condition that a term has a constant's value, whatever it was widened to first."""
    if term.kind == "concat":
        condition = TRUE
        for piece, part in zip(pieces(term), terms.cut(wanted, term), strict=True):
            condition = terms.both(condition, equals(terms, piece, part))
        return condition
    if term.literal:
        return terms.map_leaves(term, _same, wanted)
    return terms.value("operation", 1, Operation("icmp eq", f"i{term.bits}"), (term, wanted))


def _same(_terms: Terms, leaf: Term, wanted: Term) -> Term:
    return TRUE if leaf == wanted else FALSE


def cast(terms: Terms, typed: tuple[Operation, Type, Type], term: Term) -> Term:
    """A conversion between numbers, or a negation."""
    operation, given, wanted = typed
    name = operation.name
    if isinstance(term, Constant):
        values = (fold_cast(name, given.lane, wanted.lane, lane) for lane in _split(term, given))
        folded = _pack(values, wanted.lane.bits)
        if folded and _allowed(operation, given, term) and _allowed(operation, wanted, folded):
            return folded
    if given.kind == "int" and not operation.flags:
        if name == "trunc":
            return truncate(terms, term, wanted.bits)
        if name == "zext":
            return zero_extend(terms, term, wanted.bits)
        if name == "sext":
            return sign_extend(terms, term, wanted.bits)
    return terms.value("operation", wanted.bits, operation, (term,))


def _fold(
    operation: Operation, type_: Type, bits: int, left: Constant, right: Constant
) -> Constant | None:
    pairs = zip(_split(left, type_), _split(right, type_), strict=True)
    folded = _pack((fold_binary(operation, type_.lane, *pair) for pair in pairs), bits)
    numbers = (left, right, folded) if folded and folded.bits == left.bits else (left, right)
    return folded if _allowed(operation, type_, *numbers) else None


def _allowed(operation: Operation, type_: Type, *numbers: Constant) -> bool:
    """Whether these are sure to keep a promise that there is no NaN or no infinity."""
    if type_.lane.kind != "float" or operation.flags.isdisjoint(("nnan", "ninf")):
        return True
    values = (lane.value for number in numbers for lane in _split(number, type_))
    return all(math.isfinite(float_value(type_.lane.name, value)) for value in values)


def _split(vector: Constant, type_: Type) -> list[Constant]:
    bits = type_.lane.bits
    return [constant(bits, vector.value >> start) for start in range(0, vector.bits, bits)]


def _pack(values: Iterable[int | None], bits: int) -> Constant | None:
    total = width = 0
    for value in values:
        if value is None:
            return None
        total |= (value & ((1 << bits) - 1)) << width
        width += bits
    return Constant(width, total)
