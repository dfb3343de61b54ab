"""How soon a run notices a fault that is injected into the CIR path.

Each fault is an edit of classic's IR, so that ClangIR's own faults do not stand in for it. The
cases are those of an ordinary run, in batches that start small and grow.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.settings import Settings
from lowerdiff.corpus.verdict import Symptom
from lowerdiff.fuzz.families import load_family
from lowerdiff.lowering.clang import find_clang
from tests.support.faults import Fault, faulty_clang

from .faults import FAULTS
from .meter import print_rows, total_cpu_seconds

MOST_CASES = 2048
QUICK_FAULTS, QUICK_CASES = 6, 256


class Detection(NamedTuple):
    cases: int
    cpu: float
    """Of examining them, to the end of the batch that held the last."""
    symptom: Symptom | None


def detect(fault: Fault, case_of: Callable[[int], Case], limit: int) -> Detection:
    with tempfile.TemporaryDirectory() as folder:
        wrapper = faulty_clang(Path(folder), find_clang(), fault.on_classic())
        family = load_family(Settings(clang=str(wrapper), device="emulator"))
        spent = 0.0
        for seeds in _batches(limit):
            cases = list(map(case_of, seeds))
            before = total_cpu_seconds()
            verdicts = family.examine(cases)
            spent += total_cpu_seconds() - before
            for seed, verdict in zip(seeds, verdicts, strict=True):
                if symptom := next(filter(_shows_wrong_code, verdict.symptoms), None):
                    return Detection(seed + 1, spent, symptom)
    return Detection(limit, spent, None)


def _shows_wrong_code(symptom: Symptom) -> bool:
    """An edit that merely breaks the IR must not count."""
    return symptom.failing and symptom.side == "cir" and symptom.oracle != "compile"


def _batches(limit: int) -> Iterator[range]:
    start = 0
    while start < limit:
        size = min(max(start, 16), 64)
        yield range(start, min(start + size, limit))
        start += size


def _row(fault: Fault, found: Detection) -> tuple[str, str]:
    how = f"{found.symptom.kind}, {found.symptom.oracle} oracle" if found.symptom else "MISSED"
    return fault.name, f"{found.cases:4} cases, {found.cpu:5.1f} CPU-s: {how}"


def measure(quick: bool) -> list[tuple[str, str]]:
    family = load_family(Settings(device="emulator"))
    avoided = family.calibrate()
    case_of = cache(lambda seed: family.case(family.generate(seed, avoided)))
    faults, limit = (FAULTS[:QUICK_FAULTS], QUICK_CASES) if quick else (FAULTS, MOST_CASES)
    detections = [detect(fault, case_of, limit) for fault in faults]
    caught = [found.cases for found in detections if found.symptom]
    rows = list(map(_row, faults, detections, strict=True))
    rows.append((f"faults caught within {limit} cases", f"{len(caught)} of {len(faults)}"))
    if caught:
        rows.append(
            ("cases to catch one", f"median {statistics.median(caught):g}, most {max(caught)}")
        )
    return rows


if __name__ == "__main__":
    print_rows(measure(quick="--quick" in sys.argv))
