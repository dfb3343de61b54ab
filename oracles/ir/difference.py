"""The ways in which the IR oracle speaks of what it found."""

import re

from ...corpus.verdict import Symptom
from .machine import Machine
from .terms import Constant, Term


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


def family(name: str) -> str:
    """Without an intrinsic's types, and with what one piece of a compiler lowers under one name."""
    if name.startswith("llvm.amdgcn.image."):
        return "an image call"
    return re.sub("min|max", "min/max", re.sub(r"\.(?:v\d+)?(?:[ifp]|bf)\d+", "", name))


def line_of(machine: Machine, node: Term) -> str:
    """The line that made an effect, with its attributes and metadata spelled out."""
    module = machine.decoded.module
    if node.kind == "symbol":
        return f"@{node.head[0]} = {module.globals[node.head[0]]}"
    if node not in machine.templates:
        return instruction_of(machine, node) if node.kind == "operation" else "no such instruction"
    pattern = re.escape(machine.templates[node]).replace("%_", r"%[-\w.$]+")
    lines = {
        line: frame.registers.get(line.partition(" ")[0][1:])
        for frame in machine.frames
        for line in re.findall(pattern, frame.code.function.body or "")
    }
    own = (line for line, value in lines.items() if value and node in (value, *value.parts))
    line = module.spell_out(next(own, next(iter(lines), machine.templates[node])))
    return ", ".join(
        [" ".join(line.split()), *sorted(node.head.metadata if node.kind == "atomic" else ())]
    )


def instruction_of(machine: Machine, node: Term) -> str:
    """The line that made an operation or a call."""
    name = node.head.name
    word = f"@{name}(" if node.kind == "call" or "." in name else f" {name.partition(' ')[0]} "
    fallback = " ".join((name, *sorted(node.head.flags), node.head.type))
    for frame in machine.frames:
        holders = [
            rf"%{re.escape(register)} ="
            for register, value in frame.registers.items()
            if value is node or (value.bits == 1 and node in value.parts)
        ]
        for start in holders if node.bits else ["call"]:
            pattern = rf"\n +({start}.*{re.escape(word)}.*)"
            for line in re.findall(pattern, frame.code.function.body or ""):
                if node.bits or all(f" {number}," in line for number in _numbers(node)):
                    return line
    return fallback


def _numbers(call: Term) -> list[int]:
    """Those that tell one store from another, since it has no result to go by."""
    return [part.signed for part in call.parts[2:3] if isinstance(part, Constant)]
