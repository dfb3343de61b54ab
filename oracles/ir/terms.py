"""Symbolic values: untyped strings of bits, in a form that does not depend on how they were moved.

A *term* is a constant, an undefined value or a node. Nodes are shared, so that two with the same
parts are the same object. Three kinds of node are kept in normal form:

- a `slice` of a term that is none of these three,
- a `concat` of pieces, lowest bits first, of which no two could be joined,
- a `choice` between two terms on an *atom*, a one-bit term that is not looked into. Choices make an
  ordered decision diagram, the oldest atom on top, and have no `concat` below them.

A *condition* is a choice whose leaves are TRUE and FALSE, or one of those two. Every one-bit value
is one.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar

from msgspec import Struct

LEAF = 1 << 30
"""The level of all that is no choice."""
UNBOUNDED = 1 << 62
"""The width of memory and of arguments, which are only ever used through slices."""
MAX_NODES = 200_000


class UnprovenError(Exception):
    """The proof cannot go on. The message is short, and the same for many cases."""


class Constant(Struct, frozen=True, gc=False):
    bits: int
    value: int
    kind: ClassVar[str] = "constant"
    head: ClassVar[Any] = None
    parts: ClassVar[tuple[Term, ...]] = ()
    level: ClassVar[int] = LEAF
    literal: ClassVar[bool] = True

    @property
    def signed(self) -> int:
        return self.value - ((self.value << 1) & (1 << self.bits))


class Undefined(Struct, frozen=True, gc=False):
    bits: int
    kind: ClassVar[str] = "undefined"
    head: ClassVar[Any] = None
    parts: ClassVar[tuple[Term, ...]] = ()
    level: ClassVar[int] = LEAF
    literal: ClassVar[bool] = False


class Node(Struct, eq=False, gc=False):
    kind: str
    bits: int
    head: Any
    parts: tuple[Term, ...]
    level: int = LEAF
    literal: bool = False
    """A choice among constants alone."""


class Operation(Struct, frozen=True, gc=False, cache_hash=True):
    """The head of a node that an instruction or a call computes."""

    name: str
    type: str = ""
    flags: frozenset[str] = frozenset()


Term = Constant | Undefined | Node

TRUE, FALSE = Constant(1, 1), Constant(1, 0)


def constant(bits: int, value: int) -> Constant:
    return Constant(bits, value & ((1 << bits) - 1))


def pieces(term: Term) -> Sequence[Term]:
    return term.parts if term.kind == "concat" else (term,)


def source(term: Term) -> tuple[Term, int]:
    """What the term is a slice of, and from which bit."""
    return (term.parts[0], term.head) if term.kind == "slice" else (term, 0)


def may_be_undefined(term: Term) -> bool:
    """As far as a glance shows."""
    inner = term.parts if term.kind in ("choice", "concat") else ()
    return term.kind == "undefined" or any(part.kind == "undefined" for part in inner)


class Terms:
    """The terms of one function on one side."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        self._results: dict[Hashable, Term] = {}
        self._conditions: dict[Term, Node] = {}

    def node(self, kind: str, bits: int, head: Hashable, parts: tuple[Term, ...]) -> Node:
        # Few nodes are asked for twice, so making one in vain costs less than looking first.
        return self._nodes.setdefault((kind, bits, head, parts), Node(kind, bits, head, parts))

    def value(self, kind: str, bits: int, head: Hashable, parts: tuple[Term, ...]) -> Node:
        """A node, or the condition that it is set where it has one bit."""
        node = self._nodes.setdefault((kind, bits, head, parts), Node(kind, bits, head, parts))
        return self.atom(node) if bits == 1 else node

    def atom(self, term: Term) -> Node:
        """The condition that a one-bit term is set."""
        found = self._conditions.get(term)
        if found is None:
            level = len(self._conditions)
            found = Node("choice", 1, None, (term, TRUE, FALSE), level, literal=True)
            self._conditions[term] = self._nodes[found.parts] = found
        return found

    def slice(self, term: Term, offset: int, bits: int) -> Term:
        if bits == term.bits:
            return term
        if isinstance(term, Constant):
            return constant(bits, term.value >> offset)
        kind = term.kind
        if kind == "concat":
            taken, end = [], offset + bits
            for piece in term.parts:
                if offset < piece.bits:
                    start = max(offset, 0)
                    taken.append(self.slice(piece, start, min(end, piece.bits) - start))
                offset -= piece.bits
                end -= piece.bits
                if end <= 0:
                    break
            return taken[0] if len(taken) == 1 else self.node("concat", bits, None, tuple(taken))
        if kind == "undefined" or not bits:
            return Undefined(bits)
        if kind == "choice":
            return self.map_leaves(term, Terms.slice, offset, bits)
        if kind == "slice":
            return self.value("slice", bits, term.head + offset, term.parts)
        return self.value("slice", bits, offset, (term,))

    def concat(self, terms: Iterable[Term]) -> Term:
        joined: list[Term] = []
        total = 0
        for term in terms:
            if not term.bits:
                continue
            total += term.bits
            nested = term.kind == "concat"
            first = term.parts[0] if nested else term
            if joined and joined[-1].kind == first.kind and (both := self._join(joined[-1], first)):
                joined[-1] = both
            else:
                joined.append(first)
            if nested:
                joined += term.parts[1:]
        if len(joined) > 1:
            return self.node("concat", total, None, tuple(joined))
        return joined[0] if joined else Undefined(0)

    def _join(self, low: Term, high: Term) -> Term | None:
        bits = low.bits + high.bits
        if isinstance(low, Constant) and isinstance(high, Constant):
            return Constant(bits, low.value | high.value << low.bits)
        if low.kind == "undefined":
            return Undefined(bits)
        if low.kind == "slice" and low.parts == high.parts and low.head + low.bits == high.head:
            return self.slice(low.parts[0], low.head, bits)
        return None

    def replace(self, whole: Term, offset: int, part: Term) -> Term:
        end = offset + part.bits
        before, after = self.slice(whole, 0, offset), self.slice(whole, end, whole.bits - end)
        return self.concat((before, part, after))

    def cut(self, term: Term, like: Term) -> list[Term]:
        """The term in pieces, parted wherever either of the two is."""
        if like.kind != "concat":
            return list(pieces(term))
        ends = {*accumulate(piece.bits for piece in pieces(like))}
        parts, start = [], 0
        for piece in pieces(term):
            inner = sorted(end - start for end in ends if start < end < start + piece.bits)
            parts += [self.slice(piece, a, b - a) for a, b in pairwise((0, *inner, piece.bits))]
            start += piece.bits
        return parts

    def choose(self, condition: Term, yes: Term, no: Term) -> Term:
        if yes == no or condition == TRUE:
            return yes
        if condition == FALSE:
            return no
        if condition.level == LEAF:
            condition = self.atom(condition)
        if yes.kind == "concat" or no.kind == "concat":
            pairs = zip(self.cut(yes, no), self.cut(no, yes), strict=True)
            return self.concat([self.choose(condition, *pair) for pair in pairs])
        key = (condition, yes, no)
        found = self._results.get(key)
        if found is None:
            top = condition if condition.level <= yes.level else yes
            top = top if top.level <= no.level else no
            level = top.level
            _, *given = condition.parts if condition.level == level else (0, condition, condition)
            _, yes_set, yes_clear = yes.parts if yes.level == level else (0, yes, yes)
            _, no_set, no_clear = no.parts if no.level == level else (0, no, no)
            found = self._results[key] = self._choice(
                top,
                self.choose(given[0], yes_set, no_set),
                self.choose(given[1], yes_clear, no_clear),
            )
        return found

    def _choice(self, top: Term, yes: Term, no: Term) -> Term:
        """A choice on the atom of `top`, between terms that lie below it."""
        if yes == no:
            return yes
        parts = (top.parts[0], yes, no)
        found = self._nodes.get(parts)
        if found is None:
            if len(self._nodes) > MAX_NODES:
                raise UnprovenError("too many paths")
            literal = yes.literal and no.literal
            found = self._nodes[parts] = Node("choice", yes.bits, None, parts, top.level, literal)
        return found

    def negate(self, condition: Term) -> Term:
        return self.choose(condition, FALSE, TRUE)

    def both(self, first: Term, second: Term) -> Term:
        return self.choose(first, second, FALSE)

    def either(self, first: Term, second: Term) -> Term:
        return self.choose(first, TRUE, second)

    def map_leaves(self, term: Term, change: Callable[..., Term], *more: Hashable) -> Term:
        """The same choice among `change(self, leaf, *more)`, which must be a pure function."""
        if term.level == LEAF:
            return change(self, term, *more)
        key = (change, term, more)
        found = self._results.get(key)
        if found is None:
            atom, yes, no = term.parts
            found = self._results[key] = self.choose(
                self._conditions[atom],
                self.map_leaves(yes, change, *more),
                self.map_leaves(no, change, *more),
            )
        return found

    def given(self, term: Term, known: Term) -> Term:
        """The term where a condition is known to hold.

        This is Coudert and Madre's generalised cofactor, which depends only on the term's values
        where the condition holds. So paths that were merged and parted again leave no trace.
        """
        if known.level == LEAF or (term.level == LEAF and term.kind != "concat"):
            return term
        key = (term, known)
        found = self._results.get(key)
        if found is not None:
            return found
        if term.kind == "concat":
            found = self.concat([self.given(piece, known) for piece in term.parts])
        else:
            top = term if term.level < known.level else known
            _, yes, no = term.parts if term.level == top.level else (0, term, term)
            _, if_yes, if_no = known.parts if known.level == top.level else (0, known, known)
            if if_yes == FALSE:
                found = self.given(no, if_no)
            elif if_no == FALSE:
                found = self.given(yes, if_yes)
            else:
                found = self._choice(top, self.given(yes, if_yes), self.given(no, if_no))
        self._results[key] = found
        return found


def likelihood(condition: Term, seen: dict[Term, float] | None = None) -> float:
    """How often the condition holds, were each atom the toss of a coin."""
    if condition.level == LEAF:
        return float(condition == TRUE)
    seen = {} if seen is None else seen
    if condition not in seen:
        seen[condition] = sum(likelihood(arm, seen) for arm in condition.parts[1:]) / 2
    return seen[condition]
