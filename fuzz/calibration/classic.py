"""Put probes to classic's front end alone, for the paths that share its IR."""

from collections.abc import Sequence

from ...corpus.case import Case
from ...corpus.verdict import Verdict, error_symptom
from ...lowering.clang import Clang
from ...lowering.hip import CLASSIC, HipPath
from ...lowering.hip_batch import Batch
from ...oracles.hip.builds import Builds


def examine_classic(clang: Clang, cases: Sequence[Case]) -> list[Verdict]:
    """The cases share their options."""
    path = HipPath(CLASSIC, clang, cases[0].target, cases[0].flags)
    builds = Builds(Batch([case.source for case in cases], bundled=len(cases) > 1))
    risky = [at for at, case in enumerate(cases) if case.risky]
    built = builds.both((path, path), "ir", range(len(cases)), risky)
    verdicts = [Verdict() for _ in cases]
    for at, symptom in built.symptoms:
        verdicts[at].symptoms.append(symptom)
    for at, diagnostic in built.refused.items():
        refusal = f"neither path compiles it: {diagnostic}"
        verdicts[at].symptoms.append(error_symptom(refusal, names_cause=True))
    for group, _ in built.groups:
        for at in group:
            verdicts[at].tally.reach("compiled")
    return verdicts
