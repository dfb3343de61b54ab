"""Run what the `llvm` path made on the CPU, confined, with one `llc` and one link for a batch.

A *driver* is a function added in LLVM IR that calls one function for each lane, on the same two
buffers that `lowering.spirv.harness` gives a shader.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ...corpus.launch import Launch, Outputs
from ...lowering.batching import Failed, isolate
from ...lowering.process import Finished, run_tool, scratch
from ...lowering.spirv.harness import SLOT
from ...lowering.spirv.toolchain import Mlir
from ...lowering.spirv.types import Scalar
from ..native import Arena, Executable, Linker, native_refusal

LLC_OPTIONS = ("-O0", "-mtriple=x86_64-unknown-linux-gnu", "-mcpu=x86-64-v3", "-filetype=obj")

_SYMBOL = re.compile(r'@(?!llvm\.)("?)')
_NUMBERED = re.compile(r"([!#])(\d+)")
_OF_THE_MODULE = re.compile(r"^(source_filename|target |!llvm\.).*", re.MULTILINE)
_ASSEMBLY = re.compile(r"\basm\b")
_FLOATS = {32: "float", 64: "double"}


class Call(NamedTuple):
    launch: Launch
    result: Scalar
    parameters: Sequence[Scalar]


class Job(NamedTuple):
    ir: str
    calls: Sequence[Call]


def run_natively(mlir: Mlir, jobs: Mapping[int, Job]) -> dict[int, list[Outputs] | Finished]:
    """For each job the outputs of its calls, or the call of `llc` that failed on it."""
    results: dict[int, list[Outputs] | Finished] = {}

    def refuse(member: int, reason: str) -> None:
        results[member] = [Outputs("unsupported", reason)] * len(jobs[member].calls)

    for member, job in jobs.items():
        if reason := native_refusal() or (_ASSEMBLY.search(job.ir) and "inline assembly"):
            refuse(member, reason)
    with scratch() as folder:
        members = [member for member in jobs if member not in results]
        programs, failures = isolate(members, lambda group: _build(mlir, jobs, group, folder))
        for group, program in programs:
            for member in group:
                calls = enumerate(jobs[member].calls)
                results[member] = [_run(program, _entry(member, at), call) for at, call in calls]
    for member, failure in failures.items():
        if failure is None:
            refuse(member, "the llvm path's code calls a library")
        else:
            results[member] = failure
    return results


def _build(
    mlir: Mlir, jobs: Mapping[int, Job], group: Sequence[int], folder: Path
) -> Executable | Failed[Finished | None]:
    lines, entries = [], []
    for member in group:
        lines += _renamed(jobs[member].ir, member).splitlines()
        for at, call in enumerate(jobs[member].calls):
            entries.append(_entry(member, at))
            lines.append(_driver(entries[-1], f"member_{member}_{call.launch.kernel}", call))
    declarations = {line.partition("(")[0]: line for line in lines if line.startswith("declare ")}
    lines = [*declarations.values(), *(line for line in lines if not line.startswith("declare "))]
    (folder / "batch.ll").write_text("\n".join(lines) + "\n")
    compiler = (mlir.tool("llc"), *LLC_OPTIONS)
    compiled = run_tool([*compiler, "batch.ll", "-o", "batch.o"], cwd=folder)
    if not compiled.ok:
        return Failed(compiled)
    linker = Linker(mlir.tool("ld.lld"), compiler)
    program = linker.link([folder / "batch.o"], entries, folder / f"program-{group[0]}")
    return program if isinstance(program, Executable) else Failed(None)


def _entry(member: int, call: int) -> str:
    return f"driver_{member}_{call}"


def _renamed(ir: str, member: int) -> str:
    """The IR with symbols, metadata and attribute groups that no other member's has."""
    ir = _SYMBOL.sub(rf"@\1member_{member}_", _OF_THE_MODULE.sub("", ir))
    return _NUMBERED.sub(lambda found: f"{found[1]}{member + 1}{int(found[2]):05}", ir)


def _spelled(scalar: Scalar) -> str:
    return _FLOATS[scalar.bits] if scalar.kind == "float" else f"i{scalar.bits}"


def _driver(name: str, function: str, call: Call) -> str:
    types = [_spelled(each) for each in call.parameters]
    loads = "".join(
        f"  %slot{at} = getelementptr [{len(types)} x i64], ptr %inputs, i64 %lane, i64 {at}\n"
        f"  %argument{at} = load {type_}, ptr %slot{at}\n"
        for at, type_ in enumerate(types)
    )
    arguments = ", ".join(f"{type_} %argument{at}" for at, type_ in enumerate(types))
    result, bits = _spelled(call.result), call.result.bits
    escaped = "".join(f"\\{byte:02x}" for byte in function.encode())
    return f"""define void @{name}(ptr %inputs, ptr %results) {{
entry:
  br label %each
each:
  %lane = phi i64 [0, %entry], [%next, %each]
{loads}  %result = call {result} @"{escaped}"({arguments})
  %bits = bitcast {result} %result to i{bits}
  %wide = {"zext" if bits < 8 * SLOT else "bitcast"} i{bits} %bits to i64
  %place = getelementptr i64, ptr %results, i64 %lane
  store i64 %wide, ptr %place
  %next = add i64 %lane, 1
  %more = icmp ult i64 %next, {call.launch.lanes}
  br i1 %more, label %each, label %done
done:
  ret void
}}"""


def _run(program: Executable, entry: str, call: Call) -> Outputs:
    with Arena() as arena:
        places = [(arena.add(block.data), len(block.data)) for block in call.launch.buffers]
        ended = program.run(entry, arena, [address for address, _ in places], seconds=0.25)
        if ended.status != "ok":
            return ended
        return structs.replace(ended, buffers=tuple(arena.read(*place) for place in places))
