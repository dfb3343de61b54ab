"""Match the terms of two runs, node by node.

A pair that is already being matched is taken to match, which is induction over the trips of a loop.
Where classic's value is undefined, any will do. Two nodes that differ only in their flags, or in
which arithmetic they do, are paired all the same and noted: once all else matches, each such pair
is a difference that nothing makes up for. So are two effects that differ in one plain way.
"""

import re
from collections.abc import Iterable

from .difference import family
from .machine import Machine
from .operand_pairs import differing_inputs, swapped
from .terms import Constant, Operation, Term, source

Pair = tuple[Term, Term]

_ALTERNATIVES = ({"fadd", "fsub", "fmul", "fdiv"}, {"add", "sub", "mul"})
_CAUTIONS = frozenset({"convergent", "sideeffect", "alignstack", "inteldialect", "unwind"})
"""Flags that are no promises."""
_OF_THE_TARGET = re.compile(r"llvm\.amdgcn\.(?!image\.)")
_REASONS = {
    "annotation": "other metadata or attributes",
    "object": "the address of a local variable escapes",
    "choice": "other conditions",
    "carried": "other loops",
    **dict.fromkeys(
        ("store", "start", "volatile", "atomic", "marker", "lifetime", "stop"),
        "other effects, or another order",
    ),
}


class Proof:
    def __init__(self, classic: Machine, cir: Machine) -> None:
        self.classic, self.cir = classic, cir
        self.near_misses: list[Pair] = []
        self.differences: list[Pair] = []
        """Effects, for `effects` to weigh."""
        self.bases: list[Pair] = []
        self.obstacle: Pair | None = None
        self._unmarked: list[Term] = []
        """Classic's variables for which CIR lacks a marker."""
        self._assumed: set[Pair] = set()
        self._proved: set[Pair] = set()
        self._partners: dict[Term, Term] = {}

    @property
    def reason(self) -> str:
        kinds = {source(term)[0].kind for term in self.obstacle or ()}
        return next((_REASONS[kind] for kind in _REASONS if kind in kinds), "other operations")

    @property
    def escapes(self) -> bool:
        """Whether it failed at the address of a variable."""
        return any(term.kind == "object" for term in self.obstacle or ())

    def matches(self, pairs: Iterable[Pair]) -> bool:
        """After a failure, the proof rests on a false assumption and is of no more use."""
        pending, assumed = list(pairs), self._assumed
        while pending:
            pair = pending.pop()
            if pair not in assumed and pair not in self._proved:
                assumed.add(pair)
                needs = self._needs(*pair)
                if needs is None:
                    self.obstacle = pair
                    return False
                pending += needs
        # With no marker at all a variable is always alive, but with only some it may not be.
        for ours in self._unmarked:
            if (theirs := self._partners.get(ours)) and theirs in self.cir.marked:
                self.obstacle = ours, theirs
                return False
        return True

    def extends_to(self, pairs: Iterable[Pair]) -> bool:
        """Whether these match too, after a success. A failure does this proof no harm."""
        more = Proof(self.classic, self.cir)
        more._proved, more._partners = self._assumed, dict(self._partners)
        return (
            more.matches(pairs)
            and not more.differences
            and all(a.head.name == b.head.name for a, b in more.near_misses)
        )

    def _needs(self, ours: Term, theirs: Term) -> Iterable[Pair] | None:
        """The pairs on which this one rests, or None if it cannot match."""
        kind = ours.kind
        if ours.bits != theirs.bits or kind == "object":
            return None
        if kind != theirs.kind or kind == "concat":
            return self._unlike(ours, theirs)
        if kind == "carried" or (kind == "slice" and ours.parts[0].kind == "carried"):
            return self._induction(ours, theirs)
        if kind == "constant":
            return () if ours == theirs else None
        if len(ours.parts) != len(theirs.parts):
            return None
        if kind in ("call", "atomic") and _comparable(ours, theirs):
            return self._effect(ours, theirs)
        if ours.head != theirs.head:
            if _nearly_alike(ours, theirs):
                self.near_misses.append((ours, theirs))
            elif kind == "operation" and _other_intrinsic(ours, theirs):
                self.differences.append((ours, theirs))
            else:
                return None
        elif kind == "store":
            # Only one path may write the padding at the end.
            *places, values = zip(ours.parts, theirs.parts, strict=True)
            bits = max(value.bits for value in values)
            return *places, (
                self.classic.stretch(values[0], bits),
                self.cir.stretch(values[1], bits),
            )
        elif kind == "base":
            self.bases.append((ours, theirs))
        elif kind == "symbol" and self._start_unlike(ours, theirs):
            self.differences.append((ours, theirs))
            return ()
        elif kind in ("loop", "escaped", "freeze"):
            # Two loops may go round alike, and yet one has ended while the other runs.
            # Two variables may look alike too.
            partners = (
                self._partners.setdefault(ours, theirs),
                self._partners.setdefault(theirs, ours),
            )
            if partners != (theirs, ours):
                return None
        return zip(ours.parts, theirs.parts, strict=True)

    def _effect(self, ours: Term, theirs: Term) -> Iterable[Pair] | None:
        parts = list(theirs.parts)
        if places := swapped(ours, theirs):
            parts[places[0]], parts[places[1]] = parts[places[1]], parts[places[0]]
        excused = () if places else differing_inputs(ours, theirs)
        if places or excused or (ours.head != theirs.head and not _nearly_alike(ours, theirs)):
            self.differences.append((ours, theirs))
        elif ours.head != theirs.head:
            self.near_misses.append((ours, theirs))
        return [
            pair for at, pair in enumerate(zip(ours.parts, parts, strict=True)) if at not in excused
        ]

    def _start_unlike(self, ours: Term, theirs: Term) -> bool:
        """Whether two globals are sure to, in some bit."""
        return any(
            isinstance(a, Constant) and isinstance(b, Constant) and a != b
            for first, second in zip(ours.parts, theirs.parts, strict=True)
            if first.bits == second.bits
            for a, b in zip(
                self.classic.cut(first, second), self.cir.cut(second, first), strict=True
            )
        )

    def _unlike(self, ours: Term, theirs: Term) -> Iterable[Pair] | None:
        if ours.kind == "undefined":
            return ()
        if "concat" in (ours.kind, theirs.kind):
            return zip(self.classic.cut(ours, theirs), self.cir.cut(theirs, ours), strict=True)
        if ours.kind == "marker" and ours.parts[1].kind == "escaped":
            self._unmarked.append(ours.parts[1])
            return [(ours.parts[0], theirs)]
        if theirs.kind == "freeze":
            return [(ours, theirs.parts[0])]
        if ours.kind == "freeze":
            self.differences.append((ours, theirs))
            return [(ours.parts[0], theirs)]
        if ours.kind == "choice":
            return [(arm, theirs) for arm in ours.parts[1:]]
        return self._induction(ours, theirs)

    def _induction(self, ours: Term, theirs: Term) -> Iterable[Pair] | None:
        sides = []
        for machine, term in ((self.classic, ours), (self.cir, theirs)):
            node, offset = source(term)
            if node not in machine.recurrences:
                return None
            loop, *values = machine.recurrences[node]
            sides.append([loop, *(machine.slice(v, offset, term.bits) for v in values)])
        return zip(*sides, strict=True)


def _comparable(ours: Term, theirs: Term) -> bool:
    """Whether two effects are so alike that any difference between them can be weighed."""
    first, second = ours.head, theirs.head
    if first.type != second.type:
        return False
    if ours.kind == "atomic":
        return first.opcode == second.opcode
    # Images have `origins`, and some operands of LLVM's own intrinsics are mere advice.
    if first.name.startswith("llvm.") and not _OF_THE_TARGET.match(first.name):
        return False
    return first.name == second.name or _other_intrinsic(ours, theirs)


def _other_intrinsic(ours: Term, theirs: Term) -> bool:
    names = ours.head.name, theirs.head.name
    # Of a constant, two functions may have the same value.
    varied = ours.kind == "call" or not any(isinstance(part, Constant) for part in ours.parts)
    return varied and all(map(_OF_THE_TARGET.match, names)) and len(set(map(family, names))) > 1


def _nearly_alike(ours: Term, theirs: Term) -> bool:
    first, second = ours.head, theirs.head
    if not (isinstance(first, Operation) and isinstance(second, Operation)):
        return False
    if first.type != second.type or _CAUTIONS & (first.flags ^ second.flags):
        return False
    # With a constant they may agree, as x + 0 and x - 0 do.
    varied = not any(isinstance(part, Constant) for part in ours.parts)
    names = {first.name, second.name}
    return len(names) == 1 or (varied and any(names <= group for group in _ALTERNATIVES))
