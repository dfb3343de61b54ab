"""How small a repro gets and what reducing it costs, with C-Vise on the same programs.

The findings are the first real ones of a run, and one for each of a sample of injected faults.
"""

import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.finding import Finding
from lowerdiff.corpus.settings import Settings
from lowerdiff.corpus.verdict import Symptom
from lowerdiff.fuzz.families import Family, load_family
from lowerdiff.fuzz.triage.sorting import reduce_finding
from lowerdiff.lowering.clang import find_clang
from lowerdiff.lowering.hip import HipPath
from tests.support.faults import faulty_clang

from .faults import FAULTS
from .meter import print_rows, total_cpu_seconds

COLUMNS = 100
BATCH = 64
MOST_CASES = 2048
CVISE_LIMIT = 25
"""C-Vise is stopped once it has used this many times our CPU on the same program."""


class Reduction(NamedTuple):
    original: Case
    finding: Finding
    cpu: float
    """From the failing program to the confirmed finding."""


def measure(quick: bool) -> list[tuple[str, str]]:
    family = load_family(Settings(device="emulator"))
    count = 4 if quick else 15
    real = list(islice(_reductions(family, family), count))
    with tempfile.TemporaryDirectory() as folder:
        injected = list(islice(_injected(family, Path(folder)), count))
    rows = [
        row
        for name, some in (("real", real), ("injected", injected), ("all", real + injected))
        if some
        for row in _summary(name, some)
    ]
    if not shutil.which("cvise"):
        return [*rows, ("C-Vise", "not run: `apt-get install cvise`")]
    # A diagnostic is C-Vise's best case: its test is then one short compile.
    diagnosed = [each for each in real if _diagnostic(each.finding.symptom)]
    return [*rows, *map(_beside_cvise, diagnosed[: 1 if quick else 3])]


def _injected(generator: Family[Any], folder: Path) -> Iterator[Reduction]:
    for fault in [*FAULTS[::3], *FAULTS[1::3]]:
        wrapper = faulty_clang(folder, find_clang(), fault.on_classic())
        faulty = load_family(Settings(clang=str(wrapper), device="emulator"))
        # Classic's own faults show on both sides, and are not the injected one.
        yield from islice(_reductions(generator, faulty, "cir", MOST_CASES // 16), 1)


def _reductions(
    generator: Family[Any], family: Family[Any], side: str = "", cases: int = MOST_CASES
) -> Iterator[Reduction]:
    """One for each failing symptom, and for each cause of a miscompile."""
    seen: set[object] = set()
    avoided = generator.calibrate()
    for start in range(0, cases, BATCH):
        programs = [generator.generate(seed, avoided) for seed in range(start, start + BATCH)]
        originals = [family.case(program) for program in programs]
        for program, case, verdict in zip(
            programs, originals, family.examine(originals), strict=True
        ):
            for symptom in verdict.symptoms:
                if not symptom.failing or symptom.key in seen or side not in ("", symptom.side):
                    continue
                if symptom.kind != "miscompile":
                    seen.add(symptom.key)
                before = total_cpu_seconds()
                finding = reduce_finding(family, program, symptom)
                if finding and finding.id not in seen:
                    seen.add(finding.id)
                    yield Reduction(case, finding, total_cpu_seconds() - before)


def _lines(source: str) -> int:
    return sum(-(-len(line) // COLUMNS) for line in source.splitlines())


def _summary(name: str, reductions: list[Reduction]) -> list[tuple[str, str]]:
    before = statistics.median(_lines(each.original.source) for each in reductions)
    lines = [_lines(each.finding.case.source) for each in reductions]
    costs = [each.cpu for each in reductions]
    label = f"{len(reductions)} findings, {name}"
    return [
        (
            f"{label}: lines of {COLUMNS} columns",
            f"median {statistics.median(lines):g} (from {before:g}), most {max(lines)}",
        ),
        (f"{label}: CPU-seconds", f"median {statistics.median(costs):.2f}, most {max(costs):.1f}"),
    ]


def _diagnostic(symptom: Symptom) -> str | None:
    """The longest stretch of the signature that the front end prints as it stands."""
    if (symptom.oracle, symptom.side, symptom.goal) != ("compile", "cir", "ir"):
        return None
    stretches = re.split(r"[^\w .]|\bN\b", symptom.signature)
    return max(
        (each.strip() for each in stretches if each in symptom.detail), key=len, default=None
    )


def _beside_cvise(reduction: Reduction) -> tuple[str, str]:
    clang, case = find_clang(), reduction.original
    classic, cir = (
        shlex.join([clang.path, *HipPath(side, clang, case.target, case.flags).driver_flags()])
        for side in ("classic", "cir")
    )
    wanted = shlex.quote(_diagnostic(reduction.finding.symptom) or "")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case.cpp").write_text(case.source)
        (folder / "test.sh").write_text(
            "#!/bin/sh\nexport LLVM_DISABLE_SYMBOLIZATION=1\n"
            f"{cir} -fno-crash-diagnostics -S -emit-llvm case.cpp -o /dev/null 2>&1 |"
            f" grep -qF -- {wanted} && {classic} -w -fsyntax-only case.cpp\n"
        )
        (folder / "test.sh").chmod(0o755)
        cpu, finished = _run_cvise(folder, CVISE_LIMIT * reduction.cpu)
        left = _lines((folder / "case.cpp").read_text())
    ours = f"lowerdiff {reduction.cpu:.1f} CPU-s, {_lines(reduction.finding.case.source)} lines"
    theirs = f"C-Vise {'done' if finished else 'stopped'} at {cpu:.0f} CPU-s, {left} lines"
    ratio = f"{'' if finished else 'over '}{cpu / reduction.cpu:.0f}x"
    return reduction.finding.cause.title[:60], f"{ours}; {theirs}: {ratio}"


def _run_cvise(folder: Path, limit: float) -> tuple[float, bool]:
    """The CPU-seconds that it used, and whether it finished within the limit."""
    cvise = subprocess.Popen(
        ["cvise", "--n", "1", "./test.sh", "case.cpp"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    used = 0.0
    try:
        while used < limit and cvise.poll() is None:
            time.sleep(0.5)
            used = max(used, _session_cpu(cvise.pid))
    finally:
        if stopped := cvise.poll() is None:
            os.killpg(cvise.pid, signal.SIGKILL)
    if cvise.wait() and not stopped:
        raise RuntimeError(f"cvise exited with {cvise.returncode}")
    return used, not stopped


def _session_cpu(session: int) -> float:
    """Of the live processes and of those that they waited for, and so if anything too low."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if int(fields[3]) == session:
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    print_rows(measure(quick="--quick" in sys.argv))
