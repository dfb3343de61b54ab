"""Sweep the builtins of one operation on one target.

Every legal combination of immediates goes through both front ends, and each legal value through
both back ends too. An illegal value must be refused by both paths, with a diagnostic.
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from msgspec import structs

from .....corpus.case import Case, Depth
from .....corpus.finding import Finding
from .....corpus.verdict import Milestone, Symptom, Tally, Verdict
from .....lowering.catalog import Builtin
from .....oracles.hip.examination import Examination
from .....oracles.ir.arguments import TracedCall, trace_calls
from ....jobs.check import Checked
from ....triage.sorting import unreduced_finding
from .calls import (
    VARIABLE,
    Call,
    covering_calls,
    expected_calls,
    illegal_calls,
    kernel,
    legal_calls,
)

if TYPE_CHECKING:
    from ..family import HipFamily


class CatalogExamination(Examination):
    """Also holds each call to the catalog, which shows a fault that the two paths share."""

    def _compare_ir(self, group: Sequence[int], irs: Mapping[str, str]) -> None:
        super()._compare_ir(group, irs)
        equal = {member for member in group if "ir-equal" in self._verdicts[member].tally.stages}
        classic = self._departures(group, irs["classic"])
        cir = self._departures([member for member in group if member not in equal], irs["cir"])
        for member, detail in (cir | classic).items():
            sides = [
                side for side, found in zip(irs, (classic, cir), strict=True) if member in found
            ]
            symptoms = self._verdicts[member].symptoms
            symptom = Symptom(
                kind="ir-mismatch",
                side="both" if member in equal or len(sides) == 2 else sides[0],
                oracle="ir",
                signature="a builtin's intrinsic or operands are not those of the catalog",
                detail=detail,
                path="cir",
            )
            # The comparison says more of a fault in CIR, but takes classic to be right.
            symptoms.insert(0 if member in classic else len(symptoms), symptom)

    def _departures(self, members: Sequence[int], ir: str) -> dict[int, str]:
        traces = trace_calls(ir, map(self._entry, members))
        found = {}
        for member, traced in zip(members, traces.values(), strict=True):
            if isinstance(traced, str):
                self._verdicts[member].tally.leave_unchecked(f"not held to the catalog: {traced}")
            elif detail := _departure(expected_calls(self._cases[member].source), traced):
                found[member] = detail
        return found


def _departure(expected: list[TracedCall], traced: list[TracedCall]) -> str | None:
    pairs = (pair for pair in zip_longest(expected, traced) if pair[0] != pair[1])
    return next((f"catalog: {wanted}\nemitted: {emitted}" for wanted, emitted in pairs), None)


def sweep(builtins: Sequence[Builtin], target: str, family: HipFamily) -> Checked:
    run = _Sweep(family, target)
    present = [builtin for builtin in builtins if builtin.available_on(target)]
    run.legal([legal_calls(each, dmask, target) for each in present for dmask in each.dmasks], "ir")
    run.legal([covering_calls(builtin, target) for builtin in present], "code")
    absent = [Call(builtin, dmask=1) for builtin in builtins if builtin not in present]
    run.illegal([*absent, *(call for each in present for call in illegal_calls(each, target))])
    return run.checked


class _Sweep:
    def __init__(self, family: HipFamily, target: str) -> None:
        self.checked = Checked(Tally(), [])
        self._family, self._target = family, target
        self._findings: dict[object, Finding] = {}

    def legal(self, groups: Sequence[Sequence[Call]], depth: Depth) -> None:
        cases = [kernel(calls, self._target, depth) for calls in groups]
        for calls, verdict in zip(groups, self._examine(cases), strict=True):
            tally = verdict.tally
            for counts in (
                tally.stages,
                tally.outcomes,
                tally.undecided,
                tally.made_for,
                tally.compared_on,
                tally.undecided_on,
            ):
                counts.update(dict.fromkeys(counts, len(calls)))  # pyright: ignore
            self._record(calls, depth, verdict)

    def illegal(self, calls: Sequence[Call]) -> None:
        cases = [kernel([call], self._target, "ir", illegal=True) for call in calls]
        # Sema does not look at unorm, and the verifier's complaint names no member of a batch.
        cases = [
            structs.replace(case, risky=call.unorm == VARIABLE)
            for call, case in zip(calls, cases, strict=True)
        ]
        tried = set()
        for call, verdict in zip(calls, self._examine(cases), strict=True):
            depth: Depth = "ir"
            if _taken(verdict, "compiled"):
                # Each abort of a back end costs a process, so one builtin stands for its operation.
                if call[1:] in tried:
                    verdict.tally.leave_unchecked("illegal, but a like call went to the back end")
                else:
                    tried.add(call[1:])
                    depth = "code"
                    [verdict] = self._examine([kernel([call], self._target, depth, illegal=True)])
                    if _taken(verdict, "abi"):
                        verdict.tally.leave_unchecked("illegal by the catalog, but compiled")
            self._record([call], depth, verdict)

    def _examine(self, cases: Sequence[Case]) -> list[Verdict]:
        verdicts = CatalogExamination(self._family.rig, cases, None).verdicts() if cases else []
        for verdict in verdicts:
            verdict.symptoms = [symptom for symptom in verdict.symptoms if symptom.kind != "hint"]
        return verdicts

    def _record(self, calls: Sequence[Call], depth: Depth, verdict: Verdict) -> None:
        self.checked.tally.add(verdict.tally)
        for symptom in verdict.symptoms:
            if symptom.key not in self._findings:
                self._findings[symptom.key] = self._narrowed(calls, depth, symptom, verdict)
            self.checked.findings.append(self._findings[symptom.key])

    def _narrowed(
        self, calls: Sequence[Call], depth: Depth, symptom: Symptom, verdict: Verdict
    ) -> Finding:
        """The finding in as few of the calls as show it."""
        attempts = [calls[:1], *_halves(calls)]
        while attempts:
            some = attempts.pop(0)
            [alone] = self._examine([kernel(some, self._target, depth)])
            if same := [each for each in alone.symptoms if each.key == symptom.key]:
                calls, symptom, verdict, attempts = some, same[0], alone, _halves(some)
        case = structs.replace(kernel(calls, self._target, depth), swept="source")
        # Nothing but the call is in the program, so the signature is all that there is to tell.
        symptom = structs.replace(symptom, names_cause=True)
        return unreduced_finding(self._family, case, symptom, verdict)


def _taken(verdict: Verdict, stage: Milestone) -> bool:
    return stage in verdict.tally.stages and not verdict.symptoms


def _halves(calls: Sequence[Call]) -> list[Sequence[Call]]:
    return [calls[: len(calls) // 2], calls[len(calls) // 2 :]] if len(calls) > 1 else []
