"""Look in classic for each promise that CIR makes of a value, and that no term carries."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .abstract_machine import Promise
from .machine import Call, Machine
from .pointers import take_apart
from .proof import Proof
from .signature import Signature
from .terms import Constant, Term

_OF_A_POINTER = re.compile(r"noundef|nonnull|align (\d+)|dereferenceable\((\d+)\)")


def unshared_promise(proof: Proof) -> str | None:
    """The first that classic does not make of the same value, under the same condition."""
    classic, cir = proof.classic, proof.cir
    settled = {
        name
        for name, code in classic.functions.items()
        if name in cir.functions and promises_no_more(code.signature, cir.code(name).signature)
    }
    wanted = [*cir.promises, *_of_calls(cir, (c for c in cir.calls if c.name not in settled))]
    if not wanted:
        return None
    made = defaultdict(list)
    for text, guard, about in (*classic.promises, *_of_calls(classic, classic.calls)):
        made[text, len(about)].append((guard, *about))
    for text, guard, about in wanted:
        candidates = (zip(each, (guard, *about), strict=True) for each in made[text, len(about)])
        if not any(map(proof.extends_to, candidates)):
            return text
    return None


def promises_no_more(ours: Signature, theirs: Signature) -> bool:
    """Whether the headers alone show it, place by place."""
    return len(ours.places) == len(theirs.places) and all(
        cir.promises <= classic.promises
        for classic, cir in zip(ours.places, theirs.places, strict=True)
    )


def _of_calls(machine: Machine, calls: Iterable[Call]) -> Iterator[Promise]:
    """What the callees' headers say of the values, but for what is plainly true."""
    for name, guard, values in calls:
        for place, value in zip(machine.code(name).signature.places, values, strict=True):
            for text in sorted(place.promises):
                if not _holds(machine, text, guard, value):
                    yield Promise(text, guard, (value,))


def _holds(machine: Machine, promise: str, guard: Term, value: Term) -> bool:
    if isinstance(value, Constant):
        return promise == "noundef"
    parts = _OF_A_POINTER.fullmatch(promise)
    if not parts:
        return False
    align, size = int(parts[1] or 1), int(parts[2] or 0)
    base, offset = take_apart(value)
    root = base[0]
    if len(base) == 1 and root.kind in ("object", "escaped"):
        variable = root.head if root.kind == "object" else root.head[0]
        inside = 0 <= offset <= variable.bits // 8 - size
        return inside and align <= variable.align and not offset % align
    # One path calls a struct's assignment operator, where the other just copies.
    access = machine.reached.get((guard, base, offset))
    if access is None or align > access.align:
        return False
    return 8 * size <= access.bits or _is_whole_element(base, offset, size)


def _is_whole_element(base: tuple[Term, ...], offset: int, size: int) -> bool:
    """Whether a global is tiled by pieces of this size, so that one in it lies wholly in it."""
    root, *indices = base
    if root.kind != "symbol" or not root.parts:
        return False
    strides = (int(index.head.type) for index in indices)
    return not any(each % size for each in (offset, root.parts[0].bits // 8, *strides))
