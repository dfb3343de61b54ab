"""What the SPIR-V family exports: a lit test and a script, which fail until the fault is fixed."""

import re
from array import array

from ...corpus.finding import Finding
from ...devices.spirv.operations import signed
from ...lowering.spirv.binary import Module
from ...lowering.spirv.harness import SLOT
from ...lowering.spirv.paths import pipeline, with_target
from ...lowering.spirv.steps import SERIALIZE, take
from ...lowering.spirv.toolchain import find_mlir
from ...lowering.spirv.types import BOOL, Scalar, scalar_of
from ...oracles.spirv.compile import EXPECTS_ERROR, path_of
from ..text import one_line
from .lit_test import defused
from .seam import Repro, Tools, fill

_CHECKER = "lowerdiff_check"
_NEEDS_VULKAN = (
    "only a run on Vulkan shows the wrong result, so test.mlir calls `lowerdiff replay`: "
    "give it checks of its own before it goes upstream"
)


def repro(finding: Finding, tools: Tools) -> Repro:
    path, source = path_of(finding.symptom), finding.case.source
    command, check, notes = " | ".join(pipeline(path, "%s")), "", []
    if EXPECTS_ERROR.search(source):
        command, check = f"not {SERIALIZE} %s -o /dev/null 2>&1 | FileCheck %s", "error:"
    elif path == "update-vce":
        source = with_target(source)
    elif finding.symptom.oracle == "run":
        if path == "llvm" and (checked := _with_checker(finding, tools)):
            runner = f"mlir-runner -e {_CHECKER} -entry-point-result=i32"
            source, check = checked, "{{^}}1{{$}}"
            command = " | ".join([*pipeline(path, "%s")[:2], runner, "FileCheck %s"])
        else:
            notes.append(_NEEDS_VULKAN)
    elif path == "llvm":
        command, check = f"{command} | llc | FileCheck %s", ".globl"
    runs = [command, *[f"%lowerdiff replay %S/{finding.id} --mlir %mlir_folder"] * bool(notes)]
    title = one_line(finding.cause.title)
    test = [
        *(["// REQUIRES: spirv-tools"] if "spirv-val" in command else []),
        *(f"// RUN: {run}" for run in runs),
        f"\n// {defused(title)}\n",
        *([f"// CHECK: {check}"] if check else []),
        defused(source).strip("\n"),
    ]
    commands = [command.replace("%s", "test.mlir")]
    files = {
        "test.mlir": "\n".join(test) + "\n",
        "repro.mlir": finding.case.source,
        "repro.sh": fill("repro.mlir.sh", title=title, commands=commands, replays=bool(notes)),
        "lit.cfg.py": fill("lit.cfg.mlir.py"),
    }
    return Repro(files, commands, notes)


def _with_checker(finding: Finding, tools: Tools) -> str | None:
    """The module, with a function that gives 1 once the first wrong lane comes out right."""
    launch, outputs, source = finding.symptom.launch, finding.symptom.outputs, finding.case.source
    binary = take(find_mlir(tools.mlir), SERIALIZE, {0: source.encode()})[0]
    if not launch or not isinstance(binary, bytes) or not re.fullmatch(r"\w+", launch.kernel):
        return None
    function = Module(binary).function(launch.kernel)
    right = next((each.buffers for side, each in outputs.items() if side != "llvm"), ())
    if not function or not function.on_scalars or len(right) != 2:
        return None
    results, wrong = array("Q", right[1]), b"".join(outputs["llvm"].buffers[1:])
    lane = next((at for at in range(launch.lanes) if _slot(right[1], at) != _slot(wrong, at)), 0)
    # A binary does not tell i32 from ui32, so the types are spelled as the source has them.
    header = re.search(rf"@{launch.kernel}\(([^)]*)\) *-> *\(?(\w+)", source)
    spelled = re.findall(r": *(\w+)", header[1]) if header else []
    if not header or len(spelled) != len(function.parameters):
        return None
    arguments = array("Q", launch.buffers[0].data)[lane * len(spelled) :]
    lines = [
        f"%argument{at} = {_constant(scalar_of(type_), spelled[at], arguments[at])}"
        for at, (_, type_) in enumerate(function.parameters)
    ]
    passed = ", ".join(f"%argument{at}" for at in range(len(spelled)))
    result = scalar_of(function.result)
    equal = {"bool": "LogicalEqual", "int": "IEqual", "float": "FOrdEqual"}[result.kind]
    lines += [
        f"%expected = {_constant(result, header[2], results[lane])}",
        f"%actual = spirv.FunctionCall @{launch.kernel}({passed}) : "
        f"({', '.join(spelled)}) -> {header[2]}",
        f"%same = spirv.{equal} %actual, %expected : {header[2]}",
        "%yes = spirv.Constant 1 : i32",
        "%no = spirv.Constant 0 : i32",
        "%answer = spirv.Select %same, %yes, %no : i1, i32",
        "spirv.ReturnValue %answer : i32",
    ]
    body = "".join(f"    {line}\n" for line in lines)
    before, _, after = re.sub(r"//.*", "", source).rpartition("}")
    return f'{before}  spirv.func @{_CHECKER}() -> i32 "None" {{\n{body}  }}\n}}{after}'


def _slot(buffer: bytes, lane: int) -> bytes:
    return buffer[lane * SLOT : (lane + 1) * SLOT]


def _constant(scalar: Scalar, spelled: str, bits: int) -> str:
    if scalar == BOOL:
        return f"spirv.Constant {'true' if bits else 'false'}"
    number = signed(bits, scalar.bits) if scalar.sign == "s" else f"0x{bits:X}"
    return f"spirv.Constant {number} : {spelled}"
