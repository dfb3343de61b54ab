"""Order a function's blocks so that each comes after those that lead to it, with loops nested."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .syntax import UnreadableError


class Loop(NamedTuple):
    header: str
    steps: list[str | Loop]
    """Its blocks and inner loops, from the header on."""


def schedule(successors: Mapping[str, Sequence[str]]) -> list[str | Loop]:
    """The reachable blocks, given each block's successors in the order of the text."""
    if len(successors) == 1 and not any(successors.values()):
        return list(successors)
    order, latches = _search(successors)
    if not latches:
        return list(order)
    predecessors: dict[str, list[str]] = {label: [] for label in order}
    for label in order:
        for successor in successors[label]:
            predecessors[successor].append(label)
    bodies: dict[str, set[str]] = {}
    for header, pending in latches.items():
        body = bodies[header] = {header}
        while pending:
            if (label := pending.pop()) not in body:
                body.add(label)
                pending += predecessors[label]
        if order[0] in body:
            raise UnreadableError("a loop with two entries")
    return _nest(order, bodies, outer=None)


def _search(successors: Mapping[str, Sequence[str]]) -> tuple[list[str], dict[str, list[str]]]:
    """The reverse post-order that is closest to the text's, and who jumps back to each header."""
    position = {label: index for index, label in enumerate(successors)}
    entry = next(iter(successors))
    order: list[str] = []
    latches: dict[str, list[str]] = {}
    open_ = {entry: True}
    stack = [(entry, sorted(successors[entry], key=position.__getitem__))]
    while stack:
        label, waiting = stack[-1]
        if not waiting:
            open_[label] = False
            order.append(stack.pop()[0])
        elif (successor := waiting.pop()) not in open_:
            open_[successor] = True
            stack.append((successor, sorted(successors[successor], key=position.__getitem__)))
        elif open_[successor]:
            latches.setdefault(successor, []).append(label)
    return order[::-1], latches


def _nest(
    order: Sequence[str], bodies: Mapping[str, set[str]], outer: str | None
) -> list[str | Loop]:
    steps: list[str | Loop] = []
    taken: set[str] = set()
    for label in order:
        if label in taken:
            continue
        if label in bodies and label != outer:
            inside = [block for block in order if block in bodies[label]]
            steps.append(Loop(label, _nest(inside, bodies, label)))
            taken |= bodies[label]
        else:
            steps.append(label)
    return steps
