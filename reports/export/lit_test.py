"""A HIP finding as a test in the form of clang/test/CIR/CodeGenHIP.

Each test compiles the source to CIR, through CIR to LLVM IR, and with classic codegen. That is all
it takes where a compile fails. Elsewhere a check holds both paths to what the right one does.
"""

import re
import shlex
import textwrap
from collections.abc import Sequence

from ...corpus.finding import Finding
from ...lowering.bundle import ENTRY
from ...lowering.ir.module import Module
from ...lowering.process import time_limit
from ..text import one_line
from .checks import Check, directives, function_label
from .front_end import FrontEnd
from .shapes import literal

_KEYWORDS = "RUN|REQUIRES|UNSUPPORTED|XFAIL|(?:RE)?DEFINE|ALLOW_RETRIES|CIR|LLVM|OPT|ASM|DIAG"
# With no word boundary before it: lit finds its keywords even at the end of a longer word.
_DIRECTIVE = rf"(?:{_KEYWORDS})(?:-[A-Z0-9-]+)?(?:\{{\w+\}})?(?=:)"
_PATHS = {"cir": "-fclangir ", "classic": ""}
_OUTPUTS = {"cir": "%t-cir.ll", "classic": "%t.ll"}
_UNDIAGNOSED = ("-NOT", "{{Not Yet Implemented|error in backend|PLEASE submit|failed}}")
_DIAGNOSED = [
    _UNDIAGNOSED,
    ("", ".hip:{{[0-9]+}}:{{[0-9]+}}: error:"),
    _UNDIAGNOSED,
]


class LitTest:
    def __init__(
        self, finding: Finding, source: str, front_end: FrontEnd, check: Check | None
    ) -> None:
        self._finding, self._source, self._front_end, self._check = (
            finding,
            source,
            front_end,
            check,
        )
        self.steps: list[list[str]] = []
        """Groups of shell lines, with lit's substitutions in them."""
        self._directives: list[list[str]] = []
        symptom = finding.symptom
        self._sides = [side for side in _PATHS if side in (symptom.path, "classic")]
        invalid_source = symptom.side == "both" or not finding.ir
        if symptom.oracle in ("compile", "dmask") and invalid_source:
            self._compile_or_diagnose()
        else:
            self._compile()

    @property
    def replays(self) -> bool:
        """Whether it takes lowerdiff to tell that the fault is there."""
        return not self._check and self._finding.symptom.oracle != "compile"

    def text(self) -> str:
        replay = [[f"%lowerdiff replay %S/{self._finding.id} --clang %clang"]] * self.replays
        blocks = [
            ["// REQUIRES: amdgpu-registered-target"],
            *(
                [line for step in steps for line in run_lines(step)]
                for steps in self.steps + replay
            ),
            [f"// {defused(one_line(self._finding.cause.title).removeprefix('CIR: '))}."],
            [defused(self._source).strip("\n")],
            *self._directives,
        ]
        return "\n\n".join("\n".join(block) for block in blocks) + "\n"

    def _cc1(self, flags: Sequence[str], rest: str) -> str:
        # lit has no time limit unless it is given one.
        limit = f"timeout {time_limit()} " if self._finding.symptom.kind == "hang" else ""
        return f"{limit}%clang_cc1 {defused(shlex.join(flags)).replace('%', '%%')} {rest}"

    def _compile_or_diagnose(self) -> None:
        """No path compiles the source, and so Sema may be the one to put that right."""
        at_fault = self._finding.symptom.side
        for side in [at_fault] if at_fault in _PATHS else self._sides:
            flags = self._front_end.source_flags
            compile_ = self._cc1(flags, f"{_PATHS[side]}-emit-obj %s -o %t.o")
            self.steps.append([f"{compile_} 2> %t.err || {_file_check('DIAG', '%t.err')}"])
        self._directives.append(["// Either it compiles, or it gets an ordinary diagnostic."])
        self._directives[-1] += directives("DIAG", _DIAGNOSED)

    def _compile(self) -> None:
        flags, check, symptom = self._front_end.source_flags, self._check, self._finding.symptom
        emit_cir = self._cc1(flags, "-fclangir -emit-cir %s -o %t.cir")
        if "cir" in self._sides:
            self.steps.append([emit_cir, _file_check("CIR", "%t.cir")])
        for side in self._sides:
            path, output = _PATHS[side], _OUTPUTS[side]
            emit = self._cc1(flags, f"{path}-disable-llvm-passes -emit-llvm %s -o {output}")
            steps = [emit, _file_check("LLVM", output)]
            if check and check.view != "LLVM":
                view = self._cc1(self._front_end.view_flags(check.view), f"{output} -o %t.out")
                steps += [view, _file_check(check.view, "%t.out")]
            elif symptom.oracle == "compile" and symptom.goal == "code":
                steps.append(self._cc1(self._front_end.view_flags("ASM"), f"{output} -o %t.s"))
            self.steps.append(steps)

        name = self._function()
        labels = {
            "CIR": [("-LABEL", "cir.func {{.*}}" + f"@{literal(name)}(" if name else "module")],
            "LLVM": [function_label(name) if name else ("", "target triple")],
        }
        if "cir" not in self._sides:
            del labels["CIR"]
        for prefix, lines in (labels | ({check.view: check.lines} if check else {})).items():
            self._directives.append(directives(prefix, lines))

    def _function(self) -> str:
        """One that any right compiler emits, or nothing."""
        module = Module(self._finding.ir.get("classic") or self._finding.ir.get("cir", ""))
        wanted = [self._finding.symptom.function, ENTRY, *(x.name for x in module.kernels())]
        return next(filter(module.defines, wanted), "")


def _file_check(prefix: str, file: str) -> str:
    return f"FileCheck --check-prefix={prefix} --input-file={file} %s"


def run_lines(step: str) -> list[str]:
    # A break before an option's dash cannot fall inside a path or part a flag from its value.
    glued = re.sub(r" (?!-|\|\|)|(?<=-mllvm) ", "\0", step)
    lines = textwrap.wrap(glued, 88, break_long_words=False, break_on_hyphens=False)
    return ("// RUN: " + " \\\n// RUN:   ".join(lines).replace("\0", " ")).split("\n")


def defused(text: str) -> str:
    """The text with nothing that lit or FileCheck would obey, since it may be a test itself."""
    text = re.sub(rf"^[ \t]*//.*{_DIRECTIVE}.*\n?", "", text, flags=re.MULTILINE)
    return re.sub(_DIRECTIVE, r"\g<0> ", text)
