"""SPIR-V programs a CPU-second, beside a script that takes one program at a time.

The script makes the same tool calls, once for each program, and runs each binary on Vulkan. It is
spared the rest: it generates nothing, runs no native code, compares nothing, confirms no finding,
and keeps its device open.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from msgspec.structs import replace

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families.spirv.family import SpirvFamily
from lowerdiff.fuzz.jobs.run.seeds import first_seed
from lowerdiff.lowering.spirv.binary import Module
from lowerdiff.lowering.spirv.harness import ENTRY, with_entry_point
from lowerdiff.lowering.spirv.paths import pipeline, with_target

from .meter import cpu_seconds, lowerdiff, print_rows

SEED = 1


def measure(quick: bool) -> list[tuple[str, str]]:
    count, sampled = (256, 16) if quick else (1024, 64)
    with tempfile.TemporaryDirectory() as folder:
        options = ["--seed", SEED, "--cases", count, "--jobs", 1, "--out", folder, "--json"]
        run = lowerdiff("run", "--family", "spirv", "--no-reduce", *options)
        ours = json.loads(run.stdout)["cases"] / run.cpu
        script = sampled / _script_seconds(sampled, Path(folder))
    return [
        (f"one at a time, the first {sampled} programs", f"{script:.1f} a CPU-second"),
        (f"lowerdiff run --no-reduce, {count} programs", f"{ours:.1f} a CPU-second"),
        ("ratio", f"{ours / script:.1f}x"),
    ]


def _script_seconds(count: int, folder: Path) -> float:
    family = SpirvFamily(Settings(family="spirv"))
    cases = [family.case(family.generate(first_seed(SEED) + at)) for at in range(count)]
    before = cpu_seconds()
    for case in cases:
        _one_program(family, case, folder)
    family.testbed.device.close()
    return cpu_seconds() - before


def _one_program(family: SpirvFamily, case: Case, folder: Path) -> None:
    tools = f"{family.testbed.mlir.folder}:{Path(family.testbed.validator).parent}:/usr/bin:/bin"

    def shell(*commands: str) -> bool:
        return not subprocess.run(
            ["bash", "-o", "pipefail", "-c", " | ".join(commands)],
            cwd=folder,
            env={"PATH": tools, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            capture_output=True,
        ).returncode

    (folder / "case.mlir").write_text(case.source)
    for path in ("direct", "roundtrip", "passes"):
        *steps, validation = pipeline(path, "case.mlir")
        if shell(*steps, "tee case.spv", validation) and case.launches:
            module, [launch] = Module((folder / "case.spv").read_bytes()), case.launches
            function = module.function(launch.kernel)
            assert function
            shader = with_entry_point(module, function, launch.lanes)
            family.testbed.device.run(shader, replace(launch, kernel=ENTRY))
        elif path == "direct":
            return
    (folder / "target.mlir").write_text(with_target(case.source))
    shell(*pipeline("update-vce", "target.mlir"))
    if shell(" | ".join(pipeline("llvm", "case.mlir")) + " >case.ll"):
        shell("llc -O0 -filetype=obj --relocation-model=pic case.ll && ld.lld -shared case.o")


if __name__ == "__main__":
    print_rows(measure(quick=False))
