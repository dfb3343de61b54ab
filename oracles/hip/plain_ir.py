"""Plain IR meets no front end: the verifier must refuse it, or else the back end compile it."""

from collections.abc import Sequence

from ...corpus.case import Case
from ...corpus.verdict import EVERY_PATH, Decision, Symptom, Verdict
from ...lowering.batching import Failed, isolate
from ...lowering.bundle import ENTRY, entry_symbol
from ...lowering.clang import Clang
from ...lowering.hip import HipPath
from ...lowering.ir.calls import image_calls
from ...lowering.process import Finished
from ..diagnostics import classify
from .dmask import check_dmasks

# The optimiser mends some masks, by dropping the channels that no lane takes.
_FLAGS = ("-O0",)


def examine_plain_ir(clang: Clang, cases: Sequence[Case]) -> list[Verdict]:
    """The cases share a target, and each is one kernel."""
    path = HipPath("cir", clang, cases[0].target, _FLAGS)

    def attempt(members: Sequence[int]) -> bytes | Failed[Finished]:
        kernels = (
            cases[at].source.replace(f"@{ENTRY}(", f"@{entry_symbol(at)}(") for at in members
        )
        code = path.back_end("\n".join(kernels))
        return code if isinstance(code, bytes) else Failed(code)

    _, failures = isolate(range(len(cases)), attempt, mostly_bad=True)
    return [_verdict(path, case, failures.get(at)) for at, case in enumerate(cases)]


def _verdict(path: HipPath, case: Case, failed: Finished | None) -> Verdict:
    commands = [f"cp repro.ll {path.side}.ll", *path.commands("")[1:]]
    verdict, decision = Verdict(commands={"both": commands}), Decision("agreed")
    verdict.tally.reach("cases")
    if failed:
        kind, signature, detail = classify(failed)
        broken = next(iter(check_dmasks(image_calls(f"\n{case.source}"), "both").values()), None)
        if broken and kind in ("invalid-ir", "reject"):
            verdict.tally.reach("refused")
        else:
            if broken:
                # IR that breaks a rule has one fault, wherever the back end then gives up.
                signature = "the verifier passes an illegal dmask, and the back end aborts"
                detail = f"{broken.signature}\n{detail}"
            verdict.symptoms.append(
                Symptom(
                    kind=kind,
                    side="both",
                    path=path.side,
                    oracle="compile",
                    signature=signature,
                    detail=detail,
                )
            )
            decision = Decision("differs", compiled=False)
    else:
        verdict.tally.reach("compiled")
    verdict.tally.decide({EVERY_PATH: decision})
    return verdict
