"""The sweep's parts: the builtins of one operation on one target, or one form of plain IR.

Every legal combination of immediates goes through both front ends, and each legal value through
both back ends too. An illegal value must be refused by both paths, with a diagnostic. The paths
that share classic's front end get only what is meant for back ends.
"""

from collections.abc import Container, Sequence
from functools import partial
from typing import Any

from msgspec import structs

from ....corpus.case import Case
from ....corpus.verdict import Milestone, Symptom, Verdict
from ....lowering.catalog import BUILTINS, Builtin
from ....lowering.targets import SWEPT
from ....programs.cxx.sweep import calls, intrinsics
from ....programs.cxx.sweep.calls import Call, Kernel
from ...triage.causes import Causes, Checked
from ...triage.sorting import triage_verdicts
from .. import Family, SweepPart


def parts(targets: Sequence[str], lacking: Container[str] = ()) -> list[SweepPart]:
    targets, operations = targets or SWEPT, dict[str, list[Builtin]]()
    for builtin in BUILTINS:
        if builtin.name not in lacking:
            operations.setdefault(builtin.operation, []).append(builtin)
    found: list[SweepPart] = [
        partial(sweep_builtins, group, target)
        for target in targets
        for group in operations.values()
    ]
    # The dmask rules are the same on every target, so one is enough.
    target = max(targets, key=lambda target: len(intrinsics.available_on(target)))
    for form in intrinsics.FORMS:
        if group := [each for each in intrinsics.available_on(target) if each.takes(form)]:
            found.append(partial(sweep_intrinsics, group, form, target))
    return found


def sweep_intrinsics(
    group: Sequence[intrinsics.Intrinsic], form: intrinsics.Form, target: str, family: Family[Any]
) -> Checked:
    cases = [intrinsics.to_case(each, form, target) for each in group]
    examined = zip([None] * len(cases), cases, family.examine(cases), strict=True)
    return triage_verdicts(family, examined, Causes())


def sweep_builtins(builtins: Sequence[Builtin], target: str, family: Family[Any]) -> Checked:
    present = [each for each in builtins if each.available_on(target)]
    illegal = [Call(each, dmask=1) for each in builtins if each not in present]
    illegal += [call for each in present for call in calls.illegal_calls(each, target)]
    covering = [Kernel(tuple(calls.covering_calls(x, target)), target, "code") for x in present]
    kernels = _Kernels(family)
    if "cir" not in family.paths:
        samples = {call[1:]: Kernel((call,), target, "code", True) for call in reversed(illegal)}
        examined = kernels.tried(covering) + kernels.tried(list(samples.values()))
        return triage_verdicts(kernels, examined, Causes())
    every = [calls.legal_calls(each, dmask, target) for each in present for dmask in each.dmasks]
    examined = kernels.tried([Kernel(tuple(each), target, "ir") for each in every])
    examined += kernels.tried(covering)
    sent = set()
    for kernel, case, verdict in kernels.tried([Kernel((x,), target, "ir", True) for x in illegal]):
        # Each abort of a back end costs a process, so one builtin stands for its operation.
        if _passed(verdict, "compiled") and (immediates := kernel.calls[0][1:]) not in sent:
            sent.add(immediates)
            examined += kernels.tried([kernel._replace(depth="code")])
            if _passed(verdict := examined[-1][2], "abi"):
                verdict.tally.leave_unchecked("illegal by the catalog, but compiled")
            continue
        if _passed(verdict, "compiled"):
            verdict.tally.leave_unchecked("illegal, but a like call went to the back end")
        examined.append((kernel, case, verdict))
    return triage_verdicts(kernels, examined, Causes())


def _passed(verdict: Verdict, stage: Milestone) -> bool:
    return stage in verdict.tally.stages and not verdict.symptoms


class _Kernels:
    """A family's compiler, with the sweep's kernels for programs."""

    shrinker = calls.KernelShrinker()
    blame = None

    def __init__(self, family: Family[Any]) -> None:
        self._family, self.compiler, self.device = family, family.compiler, family.device
        self.locate = family.locate

    def case(self, program: Kernel) -> Case:
        return calls.to_case(program)

    def examine(
        self, cases: Sequence[Case], focus: Symptom | None = None, *, path: str = ""
    ) -> list[Verdict]:
        verdicts = self._family.examine(cases, focus, path=path)
        for verdict in verdicts:
            # Nothing but calls is in a kernel, so the signature is all that there is to tell.
            verdict.symptoms = [
                structs.replace(each, names_cause=True)
                for each in verdict.symptoms
                if each.kind != "hint"
            ]
        return verdicts

    def tried(self, kernels: Sequence[Kernel]) -> list[tuple[Kernel, Case, Verdict]]:
        """A kernel is counted once for each of its calls."""
        cases = list(map(self.case, kernels))
        examined = list(zip(kernels, cases, self.examine(cases), strict=True))
        for kernel, _, verdict in examined:
            for name in "stages outcomes undecided made_for compared_on undecided_on".split():  # noqa: SIM905
                counts = getattr(verdict.tally, name)
                counts.update(dict.fromkeys(counts, len(kernel.calls)))
        return examined
