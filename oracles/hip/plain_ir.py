"""Plain IR meets no front end: the verifier must refuse it, or else the back end compile it."""

from collections.abc import Mapping, Sequence

from ...corpus.case import Case
from ...corpus.verdict import EVERY_PATH, Decision, Stage, Symptom, Verdict
from ...lowering.batching import Failed, isolate
from ...lowering.bundle import ENTRY, entry_symbol
from ...lowering.clang import Clang
from ...lowering.hip import CLASSIC, PATHS, HipPath, pair
from ...lowering.ir.calls import image_calls
from ...lowering.process import Finished
from ..diagnostics import classify
from .dmask import check_dmasks

# The optimiser mends some masks, by dropping the channels that no lane takes.
_FLAGS = ("-O0",)


def examine_plain_ir(
    clangs: Mapping[str, Clang], paths: Sequence[str], cases: Sequence[Case]
) -> list[Verdict]:
    """The cases share a target, and each is one kernel.

    What SelectionDAG compiles at -O0 goes on to each path that has a back end of its own.
    """
    target, members = cases[0].target, range(len(cases))
    common = HipPath(paths[0] if "cir" in paths else CLASSIC, clangs["cir"], target, _FLAGS)
    failures = {
        at: (common, "both", paths[0], call)
        for at, call in _failures(common, cases, members).items()
    }
    for name in paths:
        if not PATHS[name].front_end:
            _, path = pair(name, clangs, target, _FLAGS)
            left = [at for at in members if at not in failures]
            failures |= {
                at: (path, name, name, call) for at, call in _failures(path, cases, left).items()
            }
    return [
        _verdict(case, *failures.get(at, (common, "both", paths[0], None)))
        for at, case in enumerate(cases)
    ]


def stage_of_plain_ir(clangs: Mapping[str, Clang], case: Case, symptom: Symptom) -> Stage:
    if symptom.side not in PATHS or not PATHS[symptom.side].against_unoptimised:
        return "codegen"
    _, path = pair(symptom.side, clangs, case.target, _FLAGS)
    optimised = path.take(path.optimiser_alone(), ["repro.ll", "optimised.ll"], case.source)
    return "codegen" if isinstance(optimised, bytes) else "optimiser"


def _failures(path: HipPath, cases: Sequence[Case], members: Sequence[int]) -> dict[int, Finished]:
    def attempt(group: Sequence[int]) -> bytes | Failed[Finished]:
        kernels = (cases[at].source.replace(f"@{ENTRY}(", f"@{entry_symbol(at)}(") for at in group)
        code = path.back_end("\n".join(kernels))
        return code if isinstance(code, bytes) else Failed(code)

    return isolate(members, attempt, mostly_bad=True)[1]


def _verdict(case: Case, path: HipPath, side: str, name: str, failed: Finished | None) -> Verdict:
    commands = [f"cp repro.ll {path.side}.ll", *path.commands("")[1:]]
    verdict, decision = Verdict(commands={side: commands}), Decision("agreed")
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
                    side=side,
                    path=name,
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
