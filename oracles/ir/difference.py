"""The ways in which the IR oracle speaks of what it found."""

import re

from ...corpus.verdict import Symptom
from .machine import Machine
from .terms import Term


def mismatch(signature: str, classic: str, cir: str, *, names_cause: bool = False) -> Symptom:
    return Symptom(
        kind="ir-mismatch",
        side="cir",
        oracle="ir",
        signature=signature,
        names_cause=names_cause,
        detail=_both(classic, cir),
    )


def hint(signature: str, classic: str, cir: str) -> Symptom:
    detail = _both(classic, cir)
    return Symptom(kind="hint", side="cir", oracle="ir", signature=signature, detail=detail)


def _both(classic: str, cir: str) -> str:
    return f"classic: {classic}\ncir:     {cir}"


def instruction_of(machine: Machine, node: Term) -> str:
    """The line that made an operation or a call."""
    name = node.head.name
    word = f"@{name}(" if node.kind == "call" or "." in name else f" {name.partition(' ')[0]} "
    fallback = " ".join((name, *sorted(node.head.flags), node.head.type))
    for frame in machine.frames:
        body = frame.program.function.body or ""
        for register, value in frame.registers.items():
            if value is node or (value and node in value.parts):
                start = rf"%{re.escape(register)} =" if isinstance(register, str) else "call"
                if line := re.search(rf"\n +({start}.*{re.escape(word)}.*)", body):
                    return line[1]
        if not node.bits and (line := re.search(rf"\n +(.*{re.escape(word)}.*)", body)):
            fallback = line[1]
    return fallback
