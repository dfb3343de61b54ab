"""Weigh the effects that a whole proof has paired although they differ."""

from collections import Counter
from collections.abc import Iterator

from ...corpus.verdict import Symptom
from . import atomics
from .atomics import Weight
from .difference import family, hint, line_of, mismatch
from .operand_pairs import differing_inputs, shape, swapped
from .promises import Doubt
from .proof import Pair, Proof
from .terms import Term, may_be_undefined


def differences(proof: Proof) -> Iterator[Symptom | Doubt]:
    if _reordered(proof.differences):
        yield "other effects, or another order"
        return
    for ours, theirs in proof.differences:
        other = "no freeze" if ours.kind == "freeze" else line_of(proof.cir, theirs)
        lines = line_of(proof.classic, ours), other
        for weight, signature in _weigh(ours, theirs):
            if weight == "mismatch":
                yield mismatch(signature, *lines, names_cause=True)
            else:
                yield hint(signature, *lines) if weight == "hint" else signature


def _reordered(pairs: list[Pair]) -> bool:
    """Whether one side's may be the other's in another order, which the language often allows."""
    ours, theirs = (Counter(shape(pair[side], 2) for pair in pairs) for side in (0, 1))
    return len(pairs) > 1 and ours == theirs


def _weigh(ours: Term, theirs: Term) -> Iterator[tuple[Weight, str]]:
    if ours.kind == "freeze":
        yield "mismatch" if may_be_undefined(theirs) else "doubt", "a freeze is lost"
        return
    if ours.kind == "symbol":
        yield "mismatch", "a global has another initial value"
        return
    if ours.kind == "atomic":
        what = "an atomic"
        yield from atomics.differences(ours.head, theirs.head, (ours.parts[-1], theirs.parts[-1]))
    else:
        what = _callee(ours)
        yield from _calls(what, ours, theirs)
    if ours.kind == "operation":
        return
    # Adding 1 is subtracting -1, so operands tell nothing where the operation differs too.
    alike = ours.kind == "call" or ours.head.operation == theirs.head.operation
    if swapped(ours, theirs):
        yield "mismatch", f"two operands of {what} change places"
    elif differing_inputs(ours, theirs):
        yield "mismatch" if alike else "doubt", f"{what} has another operand"


def _callee(call: Term) -> str:
    name = call.head.name
    return family(name) if name.startswith("llvm.") else "assembly" if name == "asm" else "a call"


def _calls(what: str, ours: Term, theirs: Term) -> Iterator[tuple[Weight, str]]:
    first, second = ours.head, theirs.head
    if first.name != second.name:
        yield "mismatch", f"{what} becomes {_callee(theirs)}"
    for flag in sorted(first.flags ^ second.flags):
        if flag not in ("convergent", "sideeffect"):
            yield "doubt", "a call has other flags"
        elif flag in second.flags:
            yield "hint", f"adds {flag} to {what}"
        elif flag == "convergent" and first.type.startswith('"",'):
            yield "hint", "leaves convergent off empty assembly"
        else:
            yield "mismatch", f"leaves {flag} off {what}"
