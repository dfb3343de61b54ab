"""What the HIP family exports: a lit test, a script, and for a miscompile a host program."""

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from ...corpus.errors import LowerdiffError
from ...corpus.finding import Finding
from ...corpus.local_paths import shareable
from ...lowering.clang import Clang, find_clang, open_clang
from ...lowering.confinement import confine
from ...lowering.hip import PATHS, qualifier_macros
from ...lowering.process import run_tool, scratch, time_limit
from ..text import one_line
from . import host_program, retrial
from .back_end import back_end_test
from .checks import find_check
from .front_end import FrontEnd
from .lit_test import LitTest, defused
from .seam import Repro, Tools, fill

_NO_CHECK = (
    "no check was found that tells the right code from the wrong, so {} calls `lowerdiff replay` "
    "and repro.sh exits 2: give it checks of its own before it goes upstream"
)
_JUDGEMENT = (
    "the wrong code fails the check in test.ll, and each build that runs right meets it: "
    "read it, since a fix may take another way"
)
_WHOLE = "test.ll is not reduced: llvm-reduce is not beside clang, or did not keep the failure"
_OWN_COMMAND = "llc or opt could not be made to show the same failure, so test.ll calls clang"
_UNREDUCED = "the repro is not reduced, so the checks in test.hip may demand more than the fix"
_ABSENT = (
    "the fault does not show with {}: it is fixed there, or was seen on another build or device"
)
_PASSES = "test.hip passes with {}, so it does not catch the fault there"
_SHELL = {"%%": "%", "%clang_cc1": '"$CLANG" -cc1', "%s": "test.hip", "%t": "check"}


def repro(finding: Finding, tools: Tools) -> Repro:
    if finding.case.swept == "ir":
        return _of_plain_ir(finding)
    if finding.symptom.path not in PATHS:
        raise LowerdiffError(f"{finding.id} names a path that this lowerdiff does not have")
    named = tools.clang or os.environ.get("LOWERDIFF_CLANG")
    needs_cir = _tests_cir(finding) and not (finding.ir and _is_in_back_end(finding))
    clang = open_clang(named, needs_cir=needs_cir) if named else find_clang()
    notes = []
    unplaced = finding.symptom.failing and not finding.symptom.stage
    if (unplaced or not finding.ir) and finding.symptom.kind != "hang":
        if completed := retrial.completed(finding, clang):
            finding = shareable(completed)
        else:
            notes.append(_ABSENT.format(clang.path))
    macros = [
        flag.removeprefix("-D").replace("=", " ", 1)
        for flag in qualifier_macros(finding.case.source)
    ]
    source = "".join(f"#define {macro}\n" for macro in macros) + finding.case.source
    irs = _irs(finding, clang) if _is_in_back_end(finding) else {}
    at_fault = retrial.paths_of(finding, clang)[1].side
    made = (
        _of_back_end(finding, clang, irs)
        if at_fault in irs
        else _of_front_end(finding, clang, source)
    )
    files = made.files | {"lit.cfg.py": fill("lit.cfg.py"), "repro.hip": source}
    return replace(made, files=files, notes=[*dict.fromkeys(made.notes + notes)], finding=finding)


def _tests_cir(finding: Finding) -> bool:
    return bool(PATHS[finding.symptom.path].front_end)


def _is_in_back_end(finding: Finding) -> bool:
    stage = finding.symptom.stage
    return stage != "front-end" if stage else not _tests_cir(finding)


def _irs(finding: Finding, clang: Clang) -> dict[str, str]:
    """By side. What is stored was made with the case's flags, some of which a run drops."""
    irs = {}
    for path in retrial.paths_of(finding, clang):
        stored = finding.ir.get(path.side) if path.flags == finding.case.flags else None
        if isinstance(ir := stored or path.front_end(finding.case.source), str):
            irs[path.side] = ir
    return shareable(structs.replace(finding, ir=irs)).ir


def _of_back_end(finding: Finding, clang: Clang, irs: dict[str, str]) -> Repro:
    paths = retrial.paths_of(finding, clang)
    test = back_end_test(finding, clang, irs[paths[1].side])
    files, commands = {"test.ll": test.text(), "repro.ll": test.ir}, [test.command("repro.ll")]
    script = [f"{commands[0]} > repro.out"]
    if len(irs) == len(paths) and (host := host_program.render(finding, clang)):
        files |= {"host.cpp": host} | {f"{side}.ll": ir for side, ir in irs.items()}
        script[:0] = [line for path in paths for line in path.commands("")[1:]]
    checks = ["FileCheck --input-file=repro.out test.ll"] if test.check else []
    files["repro.sh"] = _script(
        finding, script, checks=checks, host="host.cpp" in files, unchecked=not checks
    )
    calls_clang = test.step.tool == "clang"
    notes = {
        _ABSENT.format(clang.path): not test.shows,
        _NO_CHECK.format("test.ll"): not test.check,
        _JUDGEMENT: test.check and finding.symptom.outputs,
        _OWN_COMMAND: test.shows and calls_clang,
        _WHOLE: finding.symptom.oracle == "compile" and not (calls_clang or test.reduced),
    }
    said = [note for note, holds in notes.items() if holds]
    return Repro(files, commands, said, ir=test.ir, folder=test.folder)


def _of_front_end(finding: Finding, clang: Clang, source: str) -> Repro:
    front_end, needs_cir = FrontEnd(clang, finding.case), _tests_cir(finding)
    check = None if finding.symptom.oracle == "compile" else find_check(finding, front_end)
    test = LitTest(finding, source, front_end, check)
    # The side at fault comes last, since the script stops at the first command that fails.
    paths = retrial.paths_of(finding, clang)
    steps = 1 if finding.case.depth == "ir" or finding.symptom.oracle == "ir" else None
    commands = [line for path in paths for line in path.commands(source)[:steps]]
    checks = [_for_shell(step) for group in test.steps for step in group]
    host = host_program.render(finding, clang)
    files = {
        "test.hip": test.text(),
        "repro.sh": _script(
            finding,
            commands,
            checks=checks if check else [],
            host=bool(host),
            unchecked=not check and finding.symptom.oracle != "compile",
            needs_cir=needs_cir,
        ),
    }
    notes = [_UNREDUCED] if check and not finding.reduced else []
    if test.replays:
        notes.append(_NO_CHECK.format("test.hip"))
    elif finding.symptom.kind != "hang" and _passes(files, checks, front_end):
        notes.append(_PASSES.format(clang.path))
    folder = "clang/test/CIR/CodeGenHIP" if needs_cir else "clang/test/CodeGenHIP"
    return Repro(files | ({"host.cpp": host} if host else {}), commands, notes, folder=folder)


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


def _script(
    finding: Finding,
    commands: list[str],
    *,
    checks: list[str],
    host: bool,
    unchecked: bool = False,
    needs_cir: bool = False,
) -> str:
    return fill(
        "repro.sh",
        title=one_line(finding.cause.title),
        commands=[re.sub(r"^(timeout \d+ )?clang ", r'\1"$CLANG" ', line) for line in commands],
        checks=checks,
        seconds=time_limit(),
        eats_memory=finding.symptom.signature == "out of memory",
        host=host,
        unchecked=unchecked,
        needs_cir=needs_cir,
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
