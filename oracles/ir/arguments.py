"""Trace the operands of a function's image calls back to its arguments."""

from collections.abc import Iterable
from typing import NamedTuple

from .decoding import DecodedModule
from .machine import Machine, giving_up
from .terms import Constant, Term, source


class TracedCall(NamedTuple):
    intrinsic: str
    operands: tuple[str, ...]
    """Each is a number, `$n` for the function's argument n, or `?` for anything else."""

    def __str__(self) -> str:
        return f"{self.intrinsic}({', '.join(self.operands)})"


def trace_calls(ir: str, functions: Iterable[str]) -> dict[str, list[TracedCall] | str]:
    """For each function its calls in order, or else the reason why it cannot be followed."""
    decoded = DecodedModule(ir)
    return {name: _trace(decoded, name) for name in functions}


def _trace(decoded: DecodedModule, name: str) -> list[TracedCall] | str:
    reasons: list[str] = []
    machine = Machine(decoded, heed_volatile=False)
    with giving_up(reasons.append):
        machine.enter(name)
        return [
            TracedCall(call.head.name, tuple(map(_origin, call.parts[1:])))
            for call in machine.image_calls
        ]
    return reasons[0]


def _origin(term: Term) -> str:
    if isinstance(term, Constant):
        return str(term.value)
    whole, offset = source(term)
    return f"${whole.head}" if whole.kind == "argument" and not offset else "?"
