"""Atomic operations and fences: what each says, and how two that stand in one place differ."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from .terms import Constant, Term, constant

type Weight = Literal["mismatch", "hint", "doubt"]

# One order is at least as strong as another if it has all its letters.
_ORDERS = {
    **{"unordered": "", "monotonic": "m", "acquire": "ma", "release": "mr"},
    **{"acq_rel": "mar", "seq_cst": "mars"},
}
_SCOPES = ("singlethread", "wavefront", "workgroup", "cluster", "agent", "")
_ONE_SPACE = re.compile(r"-?one-as$")
_ASSUMPTION = re.compile(r"!(?:mmra|noalias\.addrspace|amdgpu\.(?:no|ignore)\.[\w.]+)")
_FENCED_SPACE = re.compile(r'!"amdgpu-synchronize-as", !"(\w+)"')
_UPDATES: dict[str, Callable[[Constant, Constant], int]] = {
    **{
        name: lambda old, given, name=name: getattr(operator, f"__{name}__")(old.value, given.value)
        for name in ("add", "sub", "and", "or", "xor")
    },
    "xchg": lambda _, given: given.value,
    "nand": lambda old, given: ~(old.value & given.value),
    "max": lambda old, given: max(old.signed, given.signed),
    "min": lambda old, given: min(old.signed, given.signed),
    "umax": lambda old, given: max(old.value, given.value),
    "umin": lambda old, given: min(old.value, given.value),
}

ORDER = "|".join(_ORDERS)


class Atomic(Struct, frozen=True, gc=False):
    """The head of an `atomic` effect, whose parts are the world, the place and the operands."""

    opcode: str
    operation: str
    type: str
    """The width alone, unless the operation is on floats."""
    orders: tuple[str, ...]
    scope: str
    volatile: bool
    weak: bool
    align: int
    metadata: frozenset[str] = frozenset()


def differences(
    ours: Atomic, theirs: Atomic, operands: tuple[Term, Term]
) -> Iterator[tuple[Weight, str]]:
    """CIR may synchronise more than classic does, and never less."""
    what = "a fence" if ours.opcode == "fence" else "an atomic"
    if ours.operation != theirs.operation:
        certain = _updates_differ(ours.operation, theirs.operation, *operands)
        yield "mismatch" if certain else "doubt", f"{what} has another operation"
    for first, second in zip(ours.orders, theirs.orders, strict=True):
        if not set(_ORDERS[first]) <= set(_ORDERS[second]):
            yield "mismatch", f"{what} has a weaker order"
        elif first != second:
            yield "hint", f"{what} has a stronger order"
    if ours.scope != theirs.scope:
        yield _scopes(what, ours, theirs)
    if ours.volatile != theirs.volatile:
        yield ("mismatch", f"{what} is not volatile") if ours.volatile else ("doubt", "volatile")
    if ours.weak != theirs.weak:
        yield ("hint", f"{what} is not weak") if ours.weak else ("mismatch", f"{what} is weak")
    if ours.align != theirs.align:
        yield "doubt", f"{what} has another alignment"
    yield from _metadata(what, ours.metadata, theirs.metadata)


def _updates_differ(ours: str, theirs: str, first: Term, second: Term) -> bool:
    """With constants they may agree, as adding 1 and subtracting -1 do."""
    if not (isinstance(first, Constant) and isinstance(second, Constant)):
        return True
    if not {ours, theirs} <= _UPDATES.keys():
        return False
    olds = [constant(first.bits, old) for old in (0, 1, 2, -1, first.value)]
    updated = [
        [constant(operand.bits, _UPDATES[name](old, operand)) for old in olds]
        for name, operand in ((ours, first), (theirs, second))
    ]
    return updated[0] != updated[1]


def _scopes(what: str, ours: Atomic, theirs: Atomic) -> tuple[Weight, str]:
    first, second = (_ONE_SPACE.sub("", each.scope) for each in (ours, theirs))
    if not {first, second} <= set(_SCOPES):
        return "doubt", f"{what} has an unknown scope"
    # A relaxed access orders no other, in whichever address space.
    orders_others = not set(ours.orders) <= {"unordered", "monotonic"}
    confined = orders_others and first == ours.scope and second != theirs.scope
    if confined or _SCOPES.index(second) < _SCOPES.index(first):
        return "mismatch", f"{what} has a narrower scope"
    return "hint", f"{what} has another scope that is wide enough"


def _metadata(
    what: str, ours: frozenset[str], theirs: frozenset[str]
) -> Iterator[tuple[Weight, str]]:
    first, second = (dict(each.split(" ", 1) for each in side) for side in (ours, theirs))
    for kind in sorted({each.partition(" ")[0] for each in ours ^ theirs}):
        spaces = [set(_FENCED_SPACE.findall(side.get(kind, ""))) for side in (first, second)]
        if not _ASSUMPTION.fullmatch(kind):
            yield "doubt", "other metadata or attributes"
        elif kind not in second:
            yield "hint", f"leaves {kind} off {what}"
        elif kind not in first:
            yield "mismatch", f"adds {kind} to {what}"
        elif spaces[1] and spaces[0] - spaces[1]:
            yield "mismatch", f"{what} leaves out an address space"
        else:
            yield "doubt", "other metadata or attributes"
