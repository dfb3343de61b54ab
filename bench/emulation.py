"""What emulating a generated kernel costs, and whether the host reference agrees with it.

`python -m bench.emulation CASES TARGET LEVEL [FIRST_SEED]` runs one agreement check alone, as in
`2000 gfx1030 O0`, and lists each seed that fails it.
"""

import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.launch import Outputs
from lowerdiff.corpus.settings import Settings
from lowerdiff.devices.emulator import DEFAULT_BUDGET, Emulator
from lowerdiff.devices.host import HostReference
from lowerdiff.fuzz.families import load_family
from lowerdiff.lowering.batching import isolate
from lowerdiff.lowering.bundle import entry_symbol
from lowerdiff.lowering.clang import find_clang
from lowerdiff.lowering.code_object import CodeObject
from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.hip_batch import Batch
from lowerdiff.oracles.hip.run import PATIENCE
from lowerdiff.oracles.outputs import difference

from .meter import print_rows, total_cpu_seconds

TARGETS = ("gfx1030", "gfx1100", "gfx1200")
EMULATOR = Emulator(PATIENCE * DEFAULT_BUDGET)
_clang = cache(find_clang)


@dataclass
class Agreement:
    """Of classic's binaries on the emulator, with the host reference."""

    ran: int = 0
    compared: int = 0
    not_run: Counter[str] = field(default_factory=Counter)
    disagreements: dict[int | None, str] = field(default_factory=dict)
    """By seed."""

    def add(self, case: Case, runs: Sequence[Outputs], opinions: Sequence[Outputs]) -> None:
        if lacking := [run.reason for run in runs if run.status == "unsupported"]:
            self.not_run[lacking[0]] += 1
            return
        self.ran += 1
        if not case.portable or any(opinion.status == "unsupported" for opinion in opinions):
            return
        self.compared += 1
        for launch, run, opinion in zip(case.launches, runs, opinions, strict=True):
            if found := difference(launch, {"emulator": run, "reference": opinion}):
                self.disagreements[case.seed] = found

    def __str__(self) -> str:
        return (
            f"{self.not_run.total()} of {self.ran + self.not_run.total()} not run, "
            f"{len(self.disagreements)} of {self.compared} disagree"
        )


def measure(quick: bool) -> list[tuple[str, str]]:
    rows = _cost(256 if quick else 1024)
    for target in TARGETS:
        for level in "O0", "O2":
            found = agreement(128 if quick else 2000, target, level)
            rows.append((f"{target} -{level}, against the host reference", str(found)))
    return rows


def agreement(count: int, target: str, level: str, first_seed: int = 0) -> Agreement:
    result = Agreement()
    for cases in _batches(first_seed, count, target, level):
        opinions = HostReference(_clang()).run(cases)
        for members, image in _compile(cases, "classic"):
            for member, runs in zip(members, _emulate(cases, members, image), strict=True):
                result.add(cases[member], runs, opinions[member])
    return result


def _cost(count: int) -> list[tuple[str, str]]:
    """Both sides of every kernel run, with llvm-objdump's time and the first decoding counted."""
    compiling = emulating = 0.0
    kernels = 0
    for cases in _batches(0, count, "gfx1100", "O2"):
        if cases[0].risky:
            continue
        # Isolating a member that fails would swell the cost of compiling, and flatter the ratio.
        for side in ("classic", "cir"):
            cases = [cases[at] for members, _ in _compile(cases, side) for at in members]
        start = total_cpu_seconds()
        products = [product for side in ("classic", "cir") for product in _compile(cases, side)]
        compiled = total_cpu_seconds()
        for members, image in products:
            _emulate(cases, members, image)
        compiling += compiled - start
        emulating += total_cpu_seconds() - compiled
        kernels += len(cases)
    return [
        (
            "compiling a -O2 kernel on both paths, in a batch",
            f"{1000 * compiling / kernels:.1f} ms",
        ),
        ("disassembling, decoding and running both", f"{1000 * emulating / kernels:.1f} ms"),
        ("emulation as a share of compiling", f"{emulating / compiling:.0%}"),
    ]


def _batches(first_seed: int, count: int, target: str, level: str) -> Iterator[list[Case]]:
    """The generator's cases, each with its own options but for the optimisation level."""
    family = load_family(Settings(targets=(target,), device="emulator"))
    batches: dict[tuple[object, ...], list[Case]] = defaultdict(list)
    avoided = family.calibrate()
    cases = (family.case(family.generate(seed, avoided)) for seed in itertools.count(first_seed))
    for case in itertools.islice((case for case in cases if case.depth == "run"), count):
        flags = (f"-{level}", *(flag for flag in case.flags if not flag.startswith("-O")))
        key = flags, case.risky
        batches[key].append(replace(case, flags=flags))
        if len(batches[key]) == family.block_size:
            yield batches.pop(key)
    yield from batches.values()


def _compile(cases: Sequence[Case], side: str) -> list[tuple[Sequence[int], bytes]]:
    """Code objects with their members. A member that does not compile is in none."""
    if not cases:
        return []
    path = HipPath(side, _clang(), cases[0].target, cases[0].flags)
    batch = Batch([case.source for case in cases], bundled=True)
    made, _ = isolate(range(len(cases)), lambda members: batch.make(path, "code", members))
    return [(members, code.image) for members, code in made]


def _emulate(cases: Sequence[Case], members: Sequence[int], image: bytes) -> list[list[Outputs]]:
    code = CodeObject(image, cases[0].target, _clang().tool("llvm-objdump"))
    return [
        [
            EMULATOR.run(code, replace(launch, kernel=symbol), code.kernels[symbol])
            for launch in cases[member].launches
        ]
        for member, symbol in zip(members, map(entry_symbol, members), strict=True)
    ]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print_rows(measure(quick=False))
    else:
        count, target, level, *first = sys.argv[1:]
        found = agreement(int(count), target, level, *map(int, first))
        print_rows(
            [
                (f"{target} -{level}", str(found)),
                *((f"not run: {name}", str(times)) for name, times in found.not_run.most_common()),
                *((f"seed {seed}", detail) for seed, detail in found.disagreements.items()),
            ]
        )
