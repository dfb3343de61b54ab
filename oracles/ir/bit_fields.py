"""Integer operations that only move or clear bits, as slices.

So a field that is put into a word and taken out again is the field, whatever its neighbours hold.
A rule gives None where its operation does more than that.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from .terms import Constant, Operation, Term, Terms, constant

_SIGN_EXTENSION = Operation("sext")
_RUNS = re.compile("0+|1+")
_MOST_RUNS = 3


def truncate(terms: Terms, term: Term, bits: int) -> Term:
    if term.head is _SIGN_EXTENSION and bits < term.bits:
        return sign_extend(terms, term.parts[0], bits)
    return terms.slice(term, 0, bits)


def zero_extend(terms: Terms, term: Term, bits: int) -> Term:
    """Or cut short, where the term is wider."""
    if bits <= term.bits:
        return truncate(terms, term, bits)
    return terms.concat((term, Constant(bits - term.bits, 0)))


def sign_extend(terms: Terms, term: Term, bits: int) -> Term:
    """Or cut short, where the term is wider."""
    if bits <= term.bits:
        return truncate(terms, term, bits)
    top = term.parts[-1] if term.kind == "concat" else term
    if isinstance(top, Constant):
        return terms.concat((term, constant(bits - term.bits, top.signed >> top.bits)))
    if term.head is _SIGN_EXTENSION:
        term = term.parts[0]
    return terms.node("operation", bits, _SIGN_EXTENSION, (term,))


def _amount(right: Term) -> int | None:
    return right.value if isinstance(right, Constant) and right.value < right.bits else None


def _shift_left(terms: Terms, left: Term, right: Term) -> Term | None:
    if (amount := _amount(right)) is None:
        return None
    return terms.concat((Constant(amount, 0), terms.slice(left, 0, left.bits - amount)))


def _shift_right(extend: Callable[[Terms, Term, int], Term]) -> Callable[..., Term | None]:
    def rule(terms: Terms, left: Term, right: Term) -> Term | None:
        if (amount := _amount(right)) is None:
            return None
        return extend(terms, terms.slice(left, amount, left.bits - amount), left.bits)

    return rule


def _overwrite(terms: Terms, term: Term, mask: Constant, winner: str) -> Term | None:
    """The term, but for where the mask has the winning digit."""
    runs = _runs(mask)
    if len(runs) > _MOST_RUNS:
        return None
    return terms.concat(
        [terms.slice(mask if digit == winner else term, *place) for digit, *place in runs]
    )


@lru_cache(maxsize=1 << 10)
def _runs(mask: Constant) -> list[tuple[str, int, int]]:
    """The digit, offset and length of each."""
    digits = f"{mask.value:0{mask.bits}b}"[::-1]
    return [(run[0][0], run.start(), len(run[0])) for run in _RUNS.finditer(digits)]


def _and(terms: Terms, left: Term, right: Term) -> Term | None:
    return _overwrite(terms, left, right, "0") if isinstance(right, Constant) else None


def _or(terms: Terms, left: Term, right: Term) -> Term | None:
    if not any(term.kind in ("concat", "constant") for term in (left, right)):
        return None
    parts = []
    for first, second in zip(terms.cut(left, right), terms.cut(right, left), strict=True):
        if isinstance(first, Constant):
            first, second = second, first
        if not isinstance(second, Constant):
            return None
        if isinstance(first, Constant):
            parts.append(Constant(first.bits, first.value | second.value))
        else:
            parts.append(_overwrite(terms, first, second, "1"))
    return terms.concat(parts) if all(parts) else None


RULES: dict[str, Callable[[Terms, Term, Term], Term | None]] = {
    "shl": _shift_left,
    "lshr": _shift_right(zero_extend),
    "ashr": _shift_right(sign_extend),
    "and": _and,
    "or": _or,
}
