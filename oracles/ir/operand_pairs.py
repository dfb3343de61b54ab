"""How the operands of two calls or atomics differ at a glance. Their first part is the world."""

from collections.abc import Hashable

from .terms import Constant, Operation, Term, source

_DEPTH = 5


def shape(term: Term, depth: int = _DEPTH) -> Hashable:
    """The top of a term, in a form that the two sides can share."""
    if isinstance(term, Constant):
        return term
    if not term.bits and term.kind not in ("base", "place", "symbol", "call", "atomic"):
        return None
    head = term.head
    if term.kind == "operation" and isinstance(head, Operation):
        head = head.name
    parts = term.parts[1:] if term.kind in ("call", "atomic", "memory") else term.parts
    return term.kind, head, *(shape(part, depth - 1) for part in parts if depth)


def swapped(ours: Term, theirs: Term) -> tuple[int, int] | None:
    """The two places, if each seems to hold what the other does on the other side."""
    if len(ours.parts) < 3:
        return None
    first, second = ([shape(part) for part in node.parts[1:]] for node in (ours, theirs))
    match [at for at, each in enumerate(first) if each != second[at]]:
        case [one, other] if (first[one], first[other]) == (second[other], second[one]):
            return one + 1, other + 1
        case _:
            return None


def differing_inputs(ours: Term, theirs: Term) -> list[int]:
    """The places where each has a constant or an argument, and not the same."""
    return [
        at
        for at, pair in enumerate(zip(ours.parts, theirs.parts, strict=True))
        if all(source(part)[0].kind in ("constant", "argument") for part in pair)
        and pair[0].bits == pair[1].bits
        and shape(pair[0]) != shape(pair[1])
    ]
