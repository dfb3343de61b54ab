"""FileCheck lines that the right IR of a function meets, and the wrong IR does not.

The paths spell every program differently, and a fixed ClangIR will not spell this one as classic
does. So a check says one thing only. Candidates come in order of how surely a right compiler
meets them, and most are about optimised IR, where the two spellings have all but met.

A *trail* leads from an instruction that both sides have, through one operand at a time, to where
they part. It tells apart two functions that have the same instructions, joined differently.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from ...lowering.catalog import BY_INTRINSIC, IMMEDIATES
from ...lowering.ir.syntax import split_list, words
from .shapes import Function, Instruction, capture, literal

Lines = Sequence[tuple[str, str]]
"""Each directive's suffix, such as "-DAG" or "", and its pattern."""

TRAIL_LIMIT = 8
_SPELLING = re.compile(r"phi|br|switch|ret|unreachable|alloca|addrspacecast|freeze|call|load")
_BOOKKEEPING = re.compile(r"llvm\.(lifetime|mem|assume|dbg|experimental|invariant|stack).*")
_COMMUTES = re.compile(r"f?(add|mul)|and|x?or|[if]cmp|select|llvm\.\w*(min|max).*")
_MOVES = re.compile(r"load|store|getelementptr|bitcast|shufflevector|(insert|extract)\w+")


def image_checks(right: Function, wrong: Function) -> Iterator[Lines]:
    """For unoptimised IR, since instcombine rewrites dmasks."""
    wanted, found = (
        Counter(filter(None, map(_image_call, each.instructions))) for each in (right, wrong)
    )
    for pattern in wanted - found:
        yield [(_count(wanted[pattern]), pattern)]


def mark_checks(right: Function, wrong: Function, blamed: str) -> Iterator[Lines]:
    """Checks of the flags that the symptom names."""
    named = set(re.findall(r"\w+", blamed))
    wanted, found = (
        Counter(
            instruction.pattern(mark=mark)
            for instruction in function.instructions
            for mark in sorted(instruction.marks)
            if mark in named
        )
        for function in (right, wrong)
    )
    for access in ("load volatile", "store volatile") if "volatile" in named else ():
        counts = [sum(access in each.text for each in side.instructions) for side in (right, wrong)]
        if counts[0] > counts[1]:
            yield [(_count(counts[0]), access)]
    for pattern in found:
        if pattern not in wanted:
            yield [("-NOT", pattern)]


def alignment_checks(detail: str) -> Iterator[Lines]:
    """Many accesses are aligned differently and harmlessly, so only those in `detail` count."""
    for side, suffix in (("cir", "-NOT"), ("classic", "")):
        quoted = re.search(rf"^{side}: +(?:%\S+ = )?(\w.*?, (align \d+))", detail, re.MULTILINE)
        if quoted:
            yield [(suffix, Instruction("", quoted[1]).pattern(mark=quoted[2]))]


def attribute_checks(right: Function, wrong: Function, blamed: str) -> Iterator[Lines]:
    wanted, found = (words(each.attributes) for each in (right, wrong))
    for suffix, own, other in (("", wanted, found), ("-NOT", found, wanted)):
        for attribute in own:
            name = re.split(r"[=(]", attribute)[0].strip('"')
            if attribute not in other and name in re.findall(r"[\w-]+", blamed):
                group = "attributes #[[GROUP]] = {{.*}}" + literal(attribute)
                yield [("-SAME", "#[[GROUP:[0-9]+]]"), (suffix, group)]


def value_checks(right: Function, wrong: Function, candidates: set[str]) -> Iterator[Lines]:
    """For optimised IR. `candidates` are operations of which the front ends made unlike numbers."""
    wanted, found = (Counter(each.shape for each in side.instructions) for side in (right, wrong))
    firsts = {each.shape: each for each in reversed(right.instructions) if _telling(each)}
    twins = {each.shape: each for each in reversed(wrong.instructions)}
    ranked: list[tuple[tuple[int, ...], Lines]] = []
    for shape, instruction in reversed(firsts.items()):
        doubt = (_doubt(instruction), instruction.operation not in candidates)
        if wanted[shape] > found[shape]:
            lines = [(_count(found[shape] + 1), instruction.pattern())]
            ranked.append(((doubt[0] + 2 * bool(found[shape]), doubt[1], 0), lines))
        elif trail := _trail(right, wrong, instruction, twins[shape]):
            # Blocks may come in any order, and so may the operands of some operations.
            fragile = wanted[shape] > 1 or _COMMUTES.fullmatch(instruction.operation)
            plain = not instruction.operation.startswith("llvm.amdgcn.image")
            ranked.append(((3 if fragile and plain else 1, plain, len(trail)), trail))
    for shape, instruction in reversed(twins.items()):
        if shape not in wanted and _telling(instruction):
            doubt = (_doubt(instruction) + 1, instruction.operation not in candidates)
            ranked.append(((*doubt, TRAIL_LIMIT), [("-NOT", instruction.pattern())]))
    return (lines for _, lines in sorted(ranked, key=lambda pair: pair[0]))


def _trail(right: Function, wrong: Function, start: Instruction, twin: Instruction) -> Lines | None:
    pending: deque[tuple[Instruction, Instruction, Lines]] = deque([(start, twin, [])])
    visited = set()
    while pending:
        instruction, twin, before = pending.popleft()
        subject, name = f"[[V{len(before) - 1}]] = " if before else "", f"V{len(before)}"
        for place, pair in enumerate(zip(instruction.operands, twin.operands, strict=False)):
            if pair in visited or len(before) >= TRAIL_LIMIT:
                continue
            visited.add(pair)
            source, other = right.definitions.get(pair[0]), wrong.definitions.get(pair[1])
            lines = [*before, ("-DAG", subject + instruction.pattern({place: name}))]
            if source and other and source.shape == other.shape and source.operation != "phi":
                pending.append((source, other, lines))
            elif source and (_telling(source) or source.operation == "load"):
                return [*lines, ("-DAG", f"[[{name}]] = {source.pattern()}")]
            elif (at := _moved_parameter(right, wrong, pair, instruction, place)) is not None:
                last = lines[-1][1].replace(capture(name), f"[[ARG{at}]]")
                return [*_parameters(at + 1), *before, ("-DAG", last)]
    return None


def _parameters(count: int) -> Lines:
    return [("-SAME", "{{ }}" + capture(f"ARG{at}") + "{{[,)]}}") for at in range(count)]


def _moved_parameter(
    right: Function, wrong: Function, pair: tuple[str, str], user: Instruction, place: int
) -> int | None:
    """The parameter that the right side uses here and the wrong side does not."""
    # ClangIR reaches each pointer parameter through a cast.
    is_pointer = user.shape.split("%")[place].endswith("ptr ")
    if pair[0] not in right.parameters or is_pointer:
        return None
    at = right.parameters.index(pair[0])
    return None if wrong.parameters[at : at + 1] == [pair[1]] else at


def _telling(instruction: Instruction) -> bool:
    """Whether it computes something, as opposed to how the function is laid out."""
    operation = instruction.operation
    if _SPELLING.fullmatch(operation) or _BOOKKEEPING.fullmatch(operation):
        return False
    return operation.startswith("llvm.") or not instruction.shape.startswith("call ")


def _doubt(instruction: Instruction) -> int:
    """How freely the optimiser picks between this and other ways to the same value."""
    # A scalar comparison is turned round to suit the order of the blocks.
    steers = instruction.operation in ("icmp", "fcmp") and "<" not in instruction.shape
    return 2 if steers or _MOVES.fullmatch(instruction.operation) else 0


def _count(count: int) -> str:
    return f"-COUNT-{count}" if count > 1 else ""


def _image_call(instruction: Instruction) -> str | None:
    """The call with its immediates. One path may fold any other operand that another does not."""
    if not (builtin := BY_INTRINSIC.get(instruction.operation)):
        return None
    operands = split_list(instruction.shape.partition("(")[2].removesuffix(")"))
    spelled = [
        literal(operand) if parameter.role in IMMEDIATES and "%" not in operand else "{{.*}}"
        for parameter, operand in zip(builtin.parameters, operands, strict=False)
    ]
    joined = re.sub(r"(\{\{\.\*\}\}, )+", "{{.*}}, ", ", ".join(spelled))
    return "call {{.*}}" + f"@{builtin.intrinsic}({joined})"
