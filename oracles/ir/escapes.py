"""Find the variables whose address gets out, so that the next run can keep them in the world."""

from collections.abc import Iterable

from .machine import Machine, Site
from .terms import Term


def escaping(machine: Machine, roots: Iterable[Term]) -> set[Site]:
    objects = _objects(machine, roots)
    holders = [("", machine.globals)]
    holders += [(frame.code.function.name, frame.registers) for frame in machine.frames]
    sites: dict[Term, Site] = {}
    # The first register to hold an address is the one that it was made for.
    for function, registers in holders:
        for name, value in registers.items():
            if value.kind == "pointer" and value.parts[0] in objects:
                sites.setdefault(value.parts[0], (function, name))
    return set(sites.values())


def _objects(machine: Machine, roots: Iterable[Term]) -> set[Term]:
    seen, pending = set[Term](), list(roots)
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            pending += term.parts
            pending += machine.recurrences.get(term, ())
    return {term for term in seen if term.kind == "object"}
