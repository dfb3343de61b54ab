"""Where two runs do not match, look for a difference in an image call that is certain even so."""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

from ...corpus.verdict import Symptom
from .difference import instruction_of, mismatch
from .machine import Machine
from .proof import Proof
from .terms import Constant, Term, source


class Identity(NamedTuple):
    """All of an image call that is fixed when it is compiled. The names appear in signatures."""

    intrinsic: str
    dmask: Term
    unorm: Term | None
    texfailctrl: Term
    cachepolicy: Term


def image_difference(classic: Machine, cir: Machine) -> Symptom | None:
    """Another intrinsic or immediate, or else an operand of another origin."""
    ours, theirs = (
        [call for call in machine.image_calls if _identity(call)] for machine in (classic, cir)
    )
    if len(ours) != len(theirs):
        return None
    found = _other_call(ours, theirs) or _other_operand(classic, cir, ours, theirs)
    if not found:
        return None
    signature, first, second = found
    return mismatch(signature, instruction_of(classic, first), instruction_of(cir, second))


def _identity(call: Term) -> Identity | None:
    name, (_, *operands) = call.head.name, call.parts
    family = name.split(".")[3]
    if family not in ("load", "store", "sample", "gather4"):
        return None
    unorm = operands[-3] if family in ("sample", "gather4") else None
    identity = Identity(name, operands[family == "store"], unorm, *operands[-2:])
    return identity if all(isinstance(part, Constant | None) for part in identity[1:]) else None


def _other_call(ours: list[Term], theirs: list[Term]) -> tuple[str, Term, Term] | None:
    counts = Counter(map(_identity, ours)), Counter(map(_identity, theirs))
    missing, extra = counts[0] - counts[1], counts[1] - counts[0]
    for first, second in zip(ours, theirs, strict=True):
        one, other = _identity(first), _identity(second)
        if one and other and one in missing and other in extra:
            part = next(n for n, a, b in zip(one._fields, one, other, strict=True) if a != b)
            return f"an image call has another {part}", first, second
    return None


def _other_operand(
    classic: Machine, cir: Machine, ours: list[Term], theirs: list[Term]
) -> tuple[str, Term, Term] | None:
    def match(*pairs: tuple[Term, Term]) -> bool:
        return Proof(classic, cir).matches(pairs)

    # Each call after the first that differs may differ only through that one.
    proof = Proof(classic, cir)
    pair = next((p for p in zip(ours, theirs, strict=True) if not proof.matches([p])), None)
    if not pair or _identity(pair[0]) != _identity(pair[1]):
        return None
    operands = list(zip(pair[0].parts, pair[1].parts, strict=True))
    unmatched = [operand for operand in operands if not match(operand)]
    if operands[0] in unmatched:
        return None
    if any(match((a, d), (c, b)) for (a, b), (c, d) in combinations(unmatched, 2)):
        signature = "two operands of an image call change places"
    elif any(independent(classic, cir, *operand) for operand in unmatched):
        signature = "an operand of an image call has another origin"
    else:
        return None
    # The language leaves the order of some calls open.
    return None if any(match((call, pair[1])) for call in ours) else (signature, *pair)


def independent(classic: Machine, cir: Machine, ours: Term, theirs: Term) -> bool:
    """Whether some piece of each is an input, and the one can vary while the other does not."""
    if ours.bits != theirs.bits:
        return False
    for pair in zip(classic.cut(ours, theirs), cir.cut(theirs, ours), strict=True):
        (first, start), (second, other_start) = map(source, pair)
        kinds = {first.kind, second.kind}
        if pair[0].bits < 16:
            continue  # The high bits of a bool are known to be clear.
        if kinds == {"constant"}:
            differ = first != second
        elif kinds <= {"argument", "constant"}:
            differ = (first.head, start) != (second.head, other_start)
        elif kinds in ({"memory"}, {"call"}) and start != other_start:
            differ = Proof(classic, cir).matches([(first, second)])
        else:
            continue
        if differ:
            return True
    return False
