"""`lowerdiff run` beside a script that takes the same programs one file at a time."""

import json
import resource
import sys
import tempfile
from pathlib import Path

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.settings import Settings, Shape
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.jobs.run.seeds import first_seed
from lowerdiff.fuzz.jobs.run.tasks import examine_seeds
from lowerdiff.lowering.clang import Clang, find_clang
from lowerdiff.lowering.hip import SIDES, HipPath

from .meter import cost, cpu_seconds, lowerdiff, print_rows

SEED = 20270
SCRIPT_SAMPLE = 64
"""The script costs the same for each program however many there are, so it gets an even sample."""


def measure(quick: bool) -> list[tuple[str, str]]:
    scale = 4 if quick else 1
    return [*_shape("kernel", 4096 // scale), *_shape("call", 32768 // scale)]


def _shape(shape: Shape, cases: int) -> list[tuple[str, str]]:
    settings = Settings(shape=shape, device="emulator")
    family = load_family(settings)
    seeds = range(first_seed(SEED), first_seed(SEED) + cases)
    avoided = family.calibrate()
    sample = [
        family.case(family.generate(seed, avoided)) for seed in seeds[:: cases // SCRIPT_SAMPLE]
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        script = len(sample) / sum(_script(find_clang(), case, folder) for case in sample)
        options = ["--shape", shape, "--seed", SEED, "--cases", cases, "--device", "emulator"]
        one, two = (
            lowerdiff(
                "run", *options, "--no-reduce", "--json", "-j", jobs, "--out", folder / f"{jobs}"
            )
            for jobs in (1, 2)
        )
    result = json.loads(one.stdout)
    assert result["cases"] == cases
    ours = cases / one.cpu
    return [
        (f"{shape}s a CPU-second, one file at a time", f"{script:.1f}"),
        (f"{shape}s a CPU-second, lowerdiff run", f"{ours:.1f} ({result['executed']} executed)"),
        (f"{shape}s, speed-up", f"{ours / script:.1f}x"),
        (f"{shape}s, CPU outside LLVM's tools", f"{_own_share(settings, seeds):.0%}"),
        (f"{shape}s, two jobs against one, by the clock", f"{one.clock / two.clock:.2f}x"),
    ]


def _script(clang: Clang, case: Case, folder: Path) -> float:
    """Both IRs and llvm-diff, and for a kernel both code objects, disassembled. Nothing runs."""
    (folder / "case.hip").write_text(case.source)
    commands: list[list[str]] = []
    for side in SIDES:
        flags = HipPath(side, clang, case.target, case.flags).driver_flags()
        compile_ = [clang.path, *flags, "-fno-crash-diagnostics", "case.hip"]
        commands.append([*compile_, "-S", "-emit-llvm", "-o", f"{side}.ll"])
        if case.depth != "ir":
            commands.append([*compile_, "-o", f"{side}.hsaco"])
            commands.append([clang.tool("llvm-objdump"), "-d", f"{side}.hsaco"])
    commands.append([clang.tool("llvm-diff"), "classic.ll", "cir.ll"])
    return sum(cost(*command, cwd=folder).cpu for command in commands)


def _own_share(settings: Settings, seeds: range) -> float:
    """Of a worker's time over every fourth block of the run."""
    size, avoided = load_family(settings).block_size, load_family(settings).calibrate()
    own, tools = cpu_seconds(resource.RUSAGE_SELF), cpu_seconds()
    for start in range(0, len(seeds), 4 * size):
        examine_seeds(settings, avoided, seeds[start : start + size])
    own, tools = cpu_seconds(resource.RUSAGE_SELF) - own, cpu_seconds() - tools
    return own / (own + tools)


if __name__ == "__main__":
    print_rows(measure(quick="--quick" in sys.argv))
