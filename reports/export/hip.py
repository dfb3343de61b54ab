"""What the HIP family exports: a lit test, a script, and for a miscompile a host program."""

import os
import re
import shlex
from pathlib import Path

from ...corpus.finding import Finding
from ...lowering.clang import find_clang
from ...lowering.confinement import confine
from ...lowering.hip import CLASSIC, pair, qualifier_macros
from ...lowering.process import run_tool, scratch, time_limit
from ..text import one_line
from . import host_program
from .checks import find_check
from .front_end import FrontEnd
from .lit_test import LitTest, defused
from .seam import Repro, Tools, fill

_NO_CHECK = (
    "no one line of IR tells the right code from the wrong, so test.hip calls `lowerdiff replay`: "
    "give it checks of its own before it goes upstream"
)
_UNREDUCED = "the repro is not reduced, so the checks in test.hip may demand more than the fix"
_PASSES = "test.hip passes with {}: the fault is fixed there, or was seen on another build"
_SHELL = {"%%": "%", "%clang_cc1": '"$CLANG" -cc1', "%s": "test.hip", "%t": "check"}


def repro(finding: Finding, tools: Tools) -> Repro:
    clang, case = find_clang(tools.clang), finding.case
    if case.swept == "ir":
        return _of_plain_ir(finding)
    macros = [
        flag.removeprefix("-D").replace("=", " ", 1) for flag in qualifier_macros(case.source)
    ]
    source = "".join(f"#define {macro}\n" for macro in macros) + case.source
    front_end = FrontEnd(clang, case)
    check = None if finding.symptom.oracle == "compile" else find_check(finding, front_end)
    test = LitTest(finding, source, front_end, check)
    # The side at fault comes last, since the script stops at the first command that fails.
    paths = pair(finding.symptom.path, {CLASSIC: clang}, case.target, case.flags)
    paths = sorted(paths, key=lambda path: path.side == finding.symptom.side)
    steps = 1 if case.depth == "ir" or finding.symptom.oracle == "ir" else None
    commands = [line for path in paths for line in path.commands(source)[:steps]]
    checks = [_for_shell(step) for group in test.steps for step in group]
    host = host_program.render(finding, clang)
    files = {
        "test.hip": test.text(),
        "lit.cfg.py": fill("lit.cfg.py"),
        "repro.hip": source,
        "repro.sh": _script(finding, commands, checks=checks if check else [], host=bool(host)),
    }
    notes = [_NO_CHECK] if test.replays else [_UNREDUCED] if check and not finding.reduced else []
    if finding.symptom.kind != "hang" and not test.replays and _passes(files, checks, front_end):
        notes.append(_PASSES.format(clang.path))
    return Repro(files | ({"host.cpp": host} if host else {}), commands, notes)


def _of_plain_ir(finding: Finding) -> Repro:
    """No front end is involved: the verifier must refuse the IR, or else llc must compile it."""
    verify = "opt -passes=verify -disable-output"
    compile_ = f"llc -mtriple=amdgcn-amd-amdhsa -mcpu={shlex.quote(finding.case.target)} -O0"
    commands = [
        "opt --version",
        f"{verify} repro.ll || exit 0",
        f"{compile_} repro.ll -o /dev/null",
    ]
    run_line = f"; RUN: not {verify} %s || {compile_} %s -o /dev/null"
    files = {
        "test.ll": f"; REQUIRES: amdgpu-registered-target\n{run_line}\n\n"
        + defused(finding.case.source),
        "lit.cfg.py": fill("lit.cfg.py"),
        "repro.ll": finding.case.source,
        "repro.sh": _script(finding, commands, checks=[], host=False),
    }
    return Repro(files, commands)


def _script(finding: Finding, commands: list[str], *, checks: list[str], host: bool) -> str:
    return fill(
        "repro.sh",
        title=one_line(finding.cause.title),
        commands=[re.sub(r"^clang ", '"$CLANG" ', line) for line in commands],
        checks=checks,
        seconds=time_limit(),
        host=host,
    )


def _for_shell(step: str) -> str:
    return re.sub("|".join(_SHELL), lambda found: _SHELL[found[0]], step)


def _passes(files: dict[str, str], checks: list[str], front_end: FrontEnd) -> bool:
    clang = front_end.clang
    path = f"{Path(clang.tool('FileCheck')).parent}:{os.environ.get('PATH', os.defpath)}"
    with scratch() as folder:
        (folder / "test.hip").write_text(files["test.hip"], errors="replace")
        confined = f"{_SHELL['%clang_cc1']} {confine(clang, folder)}"
        script = "\n".join(check.replace(_SHELL["%clang_cc1"], confined, 1) for check in checks)
        environment = {"CLANG": clang.path, "PATH": path}
        return run_tool(["/bin/sh", "-ec", script], cwd=folder, environment=environment).ok
