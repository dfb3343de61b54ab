"""Does the IR oracle ever call a mutant equal whose meaning has changed?

Each mutant is real IR with one edit. One that is called equal goes to judges that share nothing
with the prover: LLVM's optimiser, then its back end, then the emulator.
"""

import sys
from collections import Counter

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from lowerdiff.lowering.clang import find_clang
from tests.support import mutation

from .meter import print_rows

SEED = 20271
KERNELS = 24
MUTANTS = (5500, 1500, 1500, 1500)
"""Of the hand-written functions, and then of each set of generated kernels."""
ENDS = {
    "different": "proved different",
    "unproven": "unproven",
    "invalid": "found to be no valid IR",
    "same IR": "called equal, and the same once optimised",
    "same binary": "called equal, and the same binary",
    "same outputs": "called equal, and only the outputs are the same",
    "suspect": "called equal, and no judge agrees",
    "other outputs": "called equal, and the outputs differ",
}


def measure(quick: bool) -> list[tuple[str, str]]:
    rows, total = [], Counter[str]()
    for part in range(len(MUTANTS)):
        ends, unsettled = trial(part, 10 if quick else 1)
        total += ends
        rows += unsettled
    return [*((label, str(total[end])) for end, label in ENDS.items()), *rows]


def trial(part: int, scale: int) -> tuple[Counter[str], list[tuple[str, str]]]:
    clang, seed = find_clang(), SEED + part * KERNELS
    if part:
        settings = Settings(shape="kernel", device="emulator", targets=(mutation.TARGET,))
        family = load_family(settings)
        avoided = family.calibrate()
        programs = (family.generate(seed + at, avoided) for at in range(KERNELS // scale))
        pool = mutation.generated(clang, map(family.case, programs))
    else:
        pool = mutation.hand_written(clang)
    ends, unsettled = mutation.trial(clang, pool, MUTANTS[part] // scale, seed)
    return ends, [
        (f"{end} in {x.function}", f"{y.before}  =>  {y.after}") for end, x, y in unsettled
    ]


if __name__ == "__main__":
    print_rows(measure(quick="--quick" in sys.argv))
