"""Run one step on a module of IR, as `llc` or `opt` where they can stand in for clang."""

import re
import shlex
from itertools import pairwise

from ...corpus.verdict import Symptom
from ...lowering.clang import Clang
from ...lowering.confinement import confined_driver
from ...lowering.process import Finished, run_tool, scratch
from ...lowering.steps import Step
from ...oracles.diagnostics import classify, without_offsets

REDUCTION_SECONDS = 20
"""For `run_tool`, whose clock allows three times as long. What is reached by then is kept."""

_TRIPLE = re.compile(r'^target triple = "([\w.-]+)"', re.MULTILINE)
_NEEDLESS = re.compile(
    r'^(;|source_filename|target |!llvm.ident|!\d+ = !\{!"[^"]*clang version).*\n'
    # The mark of a HIP file, unless it shares its list with the program's own variables.
    r"|^@__hip_cuid_.*\n@llvm.compiler.used = .*\[1 x ptr\].*\n",
    re.MULTILINE,
)
_OPTIMISER_ONLY = "-amdgpu-internalize-symbols"


def tidied(ir: str) -> str:
    """Without what upstream's tests leave out. The RUN line then names the triple."""
    return re.sub(r"\n{3,}", "\n\n", _NEEDLESS.sub("", ir)).strip("\n") + "\n"


def stand_in(step: Step, clang: Clang, ir: str) -> Step | None:
    """The `opt` or `llc` call for a clang step that is one stage alone, and writes text."""
    tool, triple = "opt" if step.stage == "optimiser" else "llc", _TRIPLE.search(ir)
    # These tools cannot be confined, and inline assembly can name any file.
    if not triple or not clang.find_tool(tool) or re.search(r"\basm\b", ir):
        return None
    given = step.arguments
    options = [value for flag, value in pairwise(given) if flag == "-mllvm"]
    machine = [f"-mtriple={triple[1]}"]
    if triple[1].startswith("amdgcn"):  # Newer triples name the processor themselves.
        machine += [flag for flag in given if flag.startswith("-mcpu=")]
    machine += ["-mattr=+wavefrontsize64"] * ("-mwavefrontsize64" in given)
    level = [flag for flag in given if flag.startswith("-O")][-1]
    level = {"-O": "-O1", "-Og": "-O1", "-Ofast": "-O3"}.get(level, level)
    if tool == "opt":
        return Step(step.stage, tool, ("-S", *machine, *options, f"-passes=default<{level[1:]}>"))
    options = [option for option in options if option != _OPTIMISER_ONLY]
    return Step(step.stage, tool, (*options, *machine, *[level] * (level[-1] in "013")))


def call(step: Step, clang: Clang, ir: str, *, symbolise: bool = False) -> Finished:
    with scratch() as folder:
        (folder / "input.ll").write_text(ir, errors="replace")
        tool = confined_driver(clang, folder) if step.tool == "clang" else [clang.tool(step.tool)]
        return run_tool(
            [*tool, *step.arguments, "input.ll", "-o", "-"],
            cwd=folder,
            environment={"LLVM_DISABLE_SYMBOLIZATION": ""} if symbolise else {},
        )


def fails_like(symptom: Symptom, step: Step, clang: Clang, ir: str) -> Finished | None:
    if (done := call(step, clang, ir)).ok:
        return None
    kind, signature, _ = classify(done, lambda: call(step, clang, ir, symbolise=True))
    same = kind == symptom.kind and without_offsets(signature) == without_offsets(symptom.signature)
    return done if same else None


def reduced(symptom: Symptom, step: Step, clang: Clang, ir: str, failure: Finished) -> str | None:
    """What llvm-reduce leaves, if that still fails in the same way."""
    if not (reducer := clang.find_tool("llvm-reduce")) or failure.timed_out:
        return None
    words = re.findall(r"[\w.]{3,}", f"{symptom.signature} {symptom.pass_name} Stack")
    test = [
        "#!/bin/sh",
        f'said=$({shlex.join([clang.tool(step.tool), *step.arguments])} "$1" -o /dev/null 2>&1) &&',
        "exit 1",
        *(f"case $said in *{x}*) ;; *) exit 1 ;; esac" for x in words if x in failure.stderr),
    ]
    with scratch() as folder:
        (folder / "input.ll").write_text(ir, errors="replace")
        (folder / "test").write_text("\n".join(test) + "\n")
        (folder / "test").chmod(0o755)
        options = ["--test=./test", "--max-pass-iterations=2", "-o", "reduced.ll", "input.ll"]
        run_tool([reducer, *options], cwd=folder, seconds=REDUCTION_SECONDS)
        output = folder / "reduced.ll"
        smaller = tidied(output.read_text(errors="replace")) if output.exists() else ""
    return smaller if smaller and fails_like(symptom, step, clang, smaller) else None
