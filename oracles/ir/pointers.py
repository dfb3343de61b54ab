"""Addresses, as a root with scaled indices and a constant offset.

The *root* is an `object` (a local variable), an `escaped` one, a `symbol` (a global) or any other
term. A `pointer` node has the offset in bytes as its head, and the root and each `index` as its
parts. Its width follows the address space, so that a cast of a variable's address changes no more.
"""

from .terms import FALSE, TRUE, Constant, Operation, Term, Terms, constant

NAMED_ROOTS = ("object", "escaped", "symbol")


def take_apart(pointer: Term) -> tuple[tuple[Term, ...], int]:
    """The root with its indices, and the offset."""
    return (pointer.parts, pointer.head) if pointer.kind == "pointer" else ((pointer,), 0)


def is_named(terms: Terms, pointer: Term) -> bool:
    """Whether it points into a known variable, whichever way it was chosen."""
    return terms.map_leaves(pointer, _is_named_leaf) == TRUE


def _is_named_leaf(_terms: Terms, pointer: Term) -> Term:
    return TRUE if pointer.kind == "pointer" and pointer.parts[0].kind in NAMED_ROOTS else FALSE


def advance(terms: Terms, pointer: Term, offset: int, indices: tuple[Term, ...]) -> Term:
    if pointer.kind == "choice":
        return terms.map_leaves(pointer, advance, offset, indices)
    base, start = take_apart(pointer)
    base += indices
    if len(base) == 1 and not start + offset and base[0].kind not in NAMED_ROOTS:
        return base[0]
    return terms.node("pointer", pointer.bits, start + offset, base)


def change_space(terms: Terms, cast: tuple[Operation, int], pointer: Term) -> Term:
    """A cast, with its width, between address spaces that do not share their addresses."""
    if pointer.kind == "pointer" and pointer.parts[0].kind in NAMED_ROOTS:
        return terms.node("pointer", cast[1], pointer.head, pointer.parts)
    if pointer.kind == "choice":
        return terms.map_leaves(pointer, _change_leaf, cast)
    return terms.node("operation", cast[1], cast[0], (pointer,))


def _change_leaf(terms: Terms, pointer: Term, cast: tuple[Operation, int]) -> Term:
    return change_space(terms, cast, pointer)


def _share_a_variable(left: Term, right: Term) -> bool:
    pointers = left.kind == right.kind == "pointer"
    return pointers and left.parts[0] is right.parts[0] and left.parts[0].kind in NAMED_ROOTS


def distance(terms: Terms, left: Term, right: Term) -> Term | None:
    """The bytes between two places in one variable, in terms that leave the variable out."""
    bits = left.bits
    if left.kind == right.kind == "concat" and left.parts[1:] == right.parts[1:]:
        left, right = left.parts[0], right.parts[0]
    if not _share_a_variable(left, right):
        return None
    if left.parts == right.parts:
        return constant(bits, left.head - right.head)
    return terms.node("distance", bits, None, (_within(terms, left), _within(terms, right)))


def _within(terms: Terms, pointer: Term) -> Term:
    return terms.node("pointer", pointer.bits, pointer.head, pointer.parts[1:])


def compare_pointers(terms: Terms, name: str, left: Term, right: Term) -> Term | None:
    """The condition, where it does not depend on where a local variable lies."""
    roots = [take_apart(pointer)[0][0] for pointer in (left, right)]
    apart = roots[0] is not roots[1] and any(root.kind == "object" for root in roots)
    known = all(root.kind in NAMED_ROOTS or root == Constant(64, 0) for root in roots)
    if name == "icmp eq" and apart and known:
        return FALSE
    if not _share_a_variable(left, right):
        return None
    if left.parts == right.parts:
        holds = left.head == right.head if name == "icmp eq" else left.head < right.head
        return TRUE if holds else FALSE
    return terms.value("order", 1, name, (_within(terms, left), _within(terms, right)))
