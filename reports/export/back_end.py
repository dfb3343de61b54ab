"""A fault of the optimiser or of a code generator, as a module of IR and one call of a tool."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ...corpus.finding import Finding
from ...lowering.clang import Clang
from ...lowering.hip import CLASSIC, MACHINE_VERIFIER, HipPath
from ...lowering.process import time_limit
from ...lowering.steps import Step
from ...oracles.diagnostics import BAD_MACHINE_CODE
from ..text import one_line
from . import ir_checks, retrial
from .abi_checks import abi_checks
from .assembly_checks import assembly_checks, assembly_label, instructions
from .checks import CANDIDATE_LIMIT, directives, in_function, meets
from .ir_checks import Lines
from .ir_tools import call, fails_like, reduced, stand_in, tidied
from .lit_test import defused
from .shapes import functions

_FILES = ("input.ll", "output.o", "output.hsaco")
_DIRECTIVE = re.compile(r"((?:CHECK|RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|RETRIES)[-A-Z0-9]*):")


@dataclass(frozen=True)
class BackEndTest:
    finding: Finding
    step: Step
    ir: str
    check: Lines = ()
    """Empty where a wrong result has none."""
    shows: bool = True
    """With the clang at hand."""
    reduced: bool = False

    @property
    def folder(self) -> str:
        kind = "Transforms" if self.step.stage == "optimiser" else "CodeGen/AMDGPU"
        selector = "/GlobalISel" * (kind != "Transforms" and "-global-isel" in self.step.arguments)
        return f"llvm/test/{kind}{selector}"

    def command(self, file: str) -> str:
        """It writes to standard output."""
        limit = f"timeout {time_limit()} " if self.finding.symptom.kind == "hang" else ""
        return f"{limit}{self.step} " + (
            f"{file} -o -" if self.step.tool == "clang" else f"< {file}"
        )

    def text(self) -> str:
        command = defused(self.command("\0")).replace("%", "%%").replace("\0", "%s")
        command = re.sub(r"^(timeout \d+ )?clang ", r"\1%clang ", command)
        replay = f"%lowerdiff replay %S/{shlex.quote(self.finding.id)} --clang %clang"
        runs = [f"{command} | FileCheck %s"] if self.check else [f"{command} > %t", replay]
        head = ["; REQUIRES: amdgpu-registered-target"] * ("AMDGPU" not in self.folder)
        title = _DIRECTIVE.sub(r"\1 :", one_line(self.finding.cause.title))
        blocks = [
            [*head, *(f"; RUN: {run}" for run in runs)],
            [f"; {title}."],
            directives("CHECK", self.check, comment=";"),
            # In one of IR's strings, this is the same colon.
            [_DIRECTIVE.sub(r"\1\\3A", self.ir).rstrip()],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def back_end_test(finding: Finding, clang: Clang, ir: str) -> BackEndTest:
    """`ir` is what the front end of the side at fault wrote."""
    symptom = finding.symptom
    other, wrong = retrial.paths_of(finding, clang)
    if symptom.signature.startswith(BAD_MACHINE_CODE):
        wrong = replace(wrong, back_end_flags=(*wrong.back_end_flags, *MACHINE_VERIFIER))
    [optimiser] = wrong.optimiser_alone()
    if symptom.stage == "optimiser":
        own, alone, given = optimiser, optimiser, ir
    else:
        own, alone = _to_assembly(wrong.steps()[1]), _to_assembly(wrong.codegen_alone()[0])
        given = call(optimiser, clang, ir).stdout
    tool = stand_in(alone, clang, given)
    plain = BackEndTest(finding, tool, tidied(given)) if tool else None
    fallback = BackEndTest(finding, own, tidied(ir))
    if symptom.oracle == "compile":
        return _of_failure(clang, plain, fallback)

    if not retrial.seen_again(finding, clang):
        return replace(fallback, shows=False)
    test, output = fallback, call(own, clang, fallback.ir).stdout
    if plain and _code(same := call(plain.step, clang, plain.ir).stdout) == _code(output):
        test, output = plain, same
    if symptom.oracle == "abi":
        rights = [call(_to_assembly(other.steps()[1]), clang, ir).stdout]
    else:
        rights = list(_right_builds(finding, wrong, given))
    file_check = clang.tool("FileCheck")
    for lines in islice(_candidates(finding, rights[0], output) if rights else (), CANDIDATE_LIMIT):
        if not meets(file_check, lines, output) and all(
            meets(file_check, lines, x) for x in rights
        ):
            return replace(test, check=lines)
    return test


def _of_failure(clang: Clang, plain: BackEndTest | None, fallback: BackEndTest) -> BackEndTest:
    """The test asks only that the step succeeds."""
    symptom = fallback.finding.symptom
    if plain and (failure := fails_like(symptom, plain.step, clang, plain.ir)):
        smaller = reduced(symptom, plain.step, clang, plain.ir, failure)
        test = replace(plain, ir=smaller or plain.ir, reduced=bool(smaller))
    else:
        test = replace(fallback, shows=bool(fails_like(symptom, fallback.step, clang, fallback.ir)))
    kept = re.search(r"^define (?!internal|private|linkonce).*?@([\w.$]+)\(", test.ir, re.MULTILINE)
    if symptom.stage == "optimiser":
        return replace(test, check=[("", "target triple")])
    return replace(test, check=[assembly_label(kept[1]) if kept else ("", ".amdgcn_target")])


def _right_builds(finding: Finding, wrong: HipPath, ir: str) -> Iterator[str]:
    """What the stage at fault makes of its input in other ways, where that runs right."""
    clang = wrong.clang
    if finding.symptom.stage == "optimiser":
        plain = replace(wrong, side=CLASSIC, back_end_flags=("-O0",))
        texts = (call(wrong.optimiser_alone(f"-O{x}")[0], clang, ir).stdout for x in "123")
        yield from (text for text in texts if text and _runs_right(finding, plain, text))
        return
    for level in (wrong.back_end_flags, ("-O0",)):
        for side in (CLASSIC, "gisel"):
            path = replace(wrong, side=side, back_end_flags=level)
            if _runs_right(finding, path, ir):
                yield call(_to_assembly(path.codegen_alone()[0]), clang, ir).stdout


def _runs_right(finding: Finding, path: HipPath, ir: str) -> bool:
    image = path.take(path.codegen_alone(), _FILES, ir)
    return isinstance(image, bytes) and retrial.runs_right(finding, path, image)


def _candidates(finding: Finding, right: str, wrong: str) -> Iterator[Lines]:
    symptom = finding.symptom
    if symptom.oracle == "abi":
        for kernel in [symptom.function] if symptom.function else instructions(right):
            yield from abi_checks(right, wrong, kernel)
    elif symptom.stage == "optimiser":
        wanted, found = functions(right), functions(wrong)
        for name in filter(wanted.__contains__, found):
            for lines in ir_checks.value_checks(wanted[name], found[name], set()):
                yield in_function(name, lines)
    else:
        yield from assembly_checks(right, wrong)


def _to_assembly(step: Step) -> Step:
    return step._replace(arguments=tuple("-S" if x == "-c" else x for x in step.arguments))


def _code(text: str) -> object:
    """Of assembly or of IR, without what clang and LLVM's own tools write differently."""
    shapes = {name: [x.shape for x in each.instructions] for name, each in functions(text).items()}
    return instructions(text), shapes
