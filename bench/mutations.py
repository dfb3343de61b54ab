"""Does the IR oracle ever call a mutant equal whose meaning has changed?

Each mutant is real IR with one edit. One that is called equal goes to judges that share nothing
with the prover: LLVM's optimiser, then its back end, then the emulator.
"""

import sys

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from lowerdiff.lowering.clang import find_clang
from tests.support import mutation

from .meter import print_rows

SEED = 20271
MUTANTS, KERNELS = 10_000, 96
ENDS = {
    "different": "proved different",
    "unproven": "unproven",
    "invalid": "called equal, and no valid IR",
    "same IR": "called equal, and the same once optimised",
    "same binary": "called equal, and the same binary",
    "same outputs": "called equal, and only the outputs are the same",
    "suspect": "called equal, and no judge agrees",
    "other outputs": "called equal, and the outputs differ",
}


def measure(quick: bool) -> list[tuple[str, str]]:
    scale, clang = 10 if quick else 1, find_clang()
    family = load_family(Settings(shape="kernel", device="emulator", targets=(mutation.TARGET,)))
    avoided = family.calibrate()
    cases = [family.case(family.generate(SEED + at, avoided)) for at in range(KERNELS // scale)]
    rows = []
    for name, pool in (
        ("hand-written", mutation.hand_written(clang)),
        ("generated", mutation.generated(clang, cases)),
    ):
        ends, unsettled = mutation.trial(clang, pool, MUTANTS // 2 // scale, SEED)
        rows += [(f"{name}, {label}", str(ends[end])) for end, label in ENDS.items()]
        rows += [
            (f"{end} in {subject.function}", f"{mutant.before}  =>  {mutant.after}")
            for end, subject, mutant in unsettled
        ]
    return rows


if __name__ == "__main__":
    print_rows(measure(quick="--quick" in sys.argv))
