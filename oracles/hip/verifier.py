"""The machine verifier, as an oracle of the code generators."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ...corpus.case import Case
from ...corpus.verdict import Symptom
from ...lowering.hip import MACHINE_VERIFIER, HipPath
from ..diagnostics import BAD_MACHINE_CODE, Failure
from .builds import Builds
from .compile import judge

SAMPLE = 16


def is_sampled(case: Case) -> bool:
    return (case.seed or 0) % SAMPLE == 1


def complaints(
    builds: Builds,
    pair: Sequence[HipPath],
    members: Sequence[int],
    at_fault: Mapping[int, str],
    risky: Collection[int],
) -> dict[int, Symptom]:
    """A member is verified on both sides, unless one is known to be `at_fault`."""
    failures: list[dict[int, Failure]] = []
    for path in pair:
        asked = [at for at in members if at_fault.get(at, "both") in (path.side, "both")]
        verifying = replace(path, back_end_flags=(*path.back_end_flags, *MACHINE_VERIFIER))
        made = builds.take(verifying, "code", asked, risky, together=True)
        failures.append({at: made[at] for at in asked if _is_complaint(made[at])})
    return {
        at: symptom
        for at in members
        if (symptom := judge(pair[1].side, "code", failures[0].get(at), failures[1].get(at)))
    }


def explains(complaint: Symptom, failure: Symptom) -> bool:
    """A debug instruction makes no code, and so cannot make it wrong."""
    same_side = complaint.side == failure.side or "both" in (complaint.side, failure.side)
    return same_side and " in DBG_" not in complaint.signature


def _is_complaint(made: object) -> bool:
    return isinstance(made, Failure) and made.signature.startswith(BAD_MACHINE_CODE)
