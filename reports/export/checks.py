"""Choose the check that an exported test stands on, and have FileCheck itself confirm it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from ...corpus.finding import Finding
from ...lowering.bundle import ENTRY
from ...lowering.process import run_tool, scratch
from . import ir_checks
from .abi_checks import abi_checks
from .front_end import FrontEnd, View
from .ir_checks import Lines
from .shapes import Function, functions, literal

CANDIDATE_LIMIT = 40
_END_OF_FUNCTION = ("-LABEL", "{{^}}}")


@dataclass(frozen=True)
class Check:
    view: View
    lines: Lines


def directives(prefix: str, lines: Lines, comment: str = "//") -> list[str]:
    # Patterns come from stored IR, in which a colon could end one of lit's own keywords.
    safe = (
        (suffix, re.sub(r"(RUN|DEFINE|REQUIRES|UNSUPPORTED|XFAIL):", r"\1{{:}}", text))
        for suffix, text in lines
    )
    return [f"{comment} {prefix}{suffix}: {pattern}" for suffix, pattern in safe]


def function_label(name: str) -> tuple[str, str]:
    return "-LABEL", "define {{.*}}" + f"@{literal(name)}("


def in_function(name: str, lines: Lines) -> Lines:
    return [function_label(name), *lines, _END_OF_FUNCTION]


def find_check(finding: Finding, front_end: FrontEnd) -> Check | None:
    """A check that the stored IR of the side at fault fails, and that of the other side meets."""
    sides = {"cir": ("classic", "cir"), "classic": ("cir", "classic")}.get(finding.symptom.side, ())
    if not sides or not finding.ir.keys() >= set(sides):
        return None

    @cache
    def views(view: View) -> list[str]:
        return [front_end.view(view, finding.ir[side]) for side in sides]

    file_check = front_end.clang.tool("FileCheck")
    for check in islice(_candidates(finding, views), CANDIDATE_LIMIT):
        right, wrong = views(check.view)
        if (
            wrong
            and meets(file_check, check.lines, right)
            and not meets(file_check, check.lines, wrong)
        ):
            return check
    return None


def _candidates(finding: Finding, views: Callable[[View], list[str]]) -> Iterator[Check]:
    symptom = finding.symptom
    name = symptom.function or (symptom.launch.kernel if symptom.launch else ENTRY)
    if symptom.kind == "abi":
        expected, actual = views("ASM")
        yield from (Check("ASM", lines) for lines in abi_checks(expected, actual, name))
        return

    def pairs(view: View) -> list[tuple[str, Function, Function]]:
        right, wrong = map(functions, views(view))
        names = [name] if view == "OPT" else sorted(right, key=lambda each: each != name)
        return [
            (each, right[each], wrong[each]) for each in names if each in right and each in wrong
        ]

    def within(view: View, function: str, checks: Iterator[Lines]) -> Iterator[Check]:
        return (Check(view, in_function(function, lines)) for lines in checks)

    blamed = symptom.signature if symptom.oracle == "ir" else ""
    misaligned = symptom.detail if "align" in blamed else ""
    surplus: Counter[str] = Counter()
    for function, right, wrong in pairs("LLVM"):
        yield from within("LLVM", function, ir_checks.image_checks(right, wrong))
        yield from within("LLVM", function, ir_checks.mark_checks(right, wrong, blamed))
        yield from within("LLVM", function, ir_checks.alignment_checks(misaligned))
        for lines in ir_checks.attribute_checks(right, wrong, blamed):
            yield Check("LLVM", [function_label(function), *lines])
        surplus.update(each.operation for each in right.instructions)
        surplus.subtract(each.operation for each in wrong.instructions)
    candidates = {operation for operation, count in surplus.items() if count}
    for function, right, wrong in pairs("OPT"):
        yield from within("OPT", function, ir_checks.mark_checks(right, wrong, blamed))
        yield from within("OPT", function, ir_checks.alignment_checks(misaligned))
        yield from within("OPT", function, ir_checks.value_checks(right, wrong, candidates))


def meets(file_check: str, lines: Lines, text: str) -> bool:
    with scratch() as folder:
        (folder / "checks").write_text("\n".join(directives("CHECK", lines)), errors="replace")
        (folder / "input").write_text(text, errors="replace")
        return run_tool([file_check, "--input-file=input", "checks"], cwd=folder).ok
