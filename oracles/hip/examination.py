"""The way of a batch through the oracles, as far as the code objects. `execution` runs them.

A batch is either generated cases with the same options, or one hand-written case.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from msgspec import structs

from ...corpus.case import Case
from ...corpus.settings import Settings
from ...corpus.verdict import Decision, Oracle, Symptom, Verdict, error_symptom
from ...devices.host import HostReference
from ...lowering import bundle, lit
from ...lowering.catalog import BY_INTRINSIC
from ...lowering.clang import Clang
from ...lowering.code_object import CodeObject
from ...lowering.flags import exact
from ...lowering.hip import SIDES, HipPath, Side
from ...lowering.hip_batch import Batch
from ...lowering.ir.calls import ImageCall, image_calls
from ...lowering.ir.module import Module
from .. import ir
from . import abi
from .builds import Builds
from .dmask import check_dmasks
from .evidence import Evidence, missing_bodies
from .execution import Execution, Job
from .run import Runner
from .user_inputs import launches_for

KERNELS_A_FILE = 48
"""More are no cheaper each, and one bad kernel in a file has all the others compiled again."""

_ORACLES: tuple[Oracle, ...] = get_args(Oracle)
_RUN_ORACLES = ("run", "reference")


@dataclass(frozen=True)
class Rig:
    """What cases are examined with."""

    settings: Settings
    clangs: Mapping[Side, Clang]
    runner: Runner
    reference: HostReference


class Examination:
    def __init__(self, rig: Rig, cases: Sequence[Case], focus: Symptom | None) -> None:
        self._rig, self._cases, self._focus = rig, cases, focus
        self._first = cases[0]
        self._bundled = len(cases) > 1
        self._verdicts = [Verdict() for _ in cases]
        obstacle = "" if self._first.depth == "run" else "it is made for the static oracles alone"
        self._evidence = [Evidence(obstacle=obstacle) for _ in cases]
        self._builds = self._builds_with(self._first.flags)

    def verdicts(self) -> list[Verdict]:
        for verdict, case in zip(self._verdicts, self._cases, strict=True):
            verdict.tally.reach("cases")
            verdict.tally.features = dict.fromkeys(case.features, 1)
        members: Sequence[int] = range(len(self._cases))
        if self._focus and self._focus.oracle == "compile":
            members = self._failing_like(self._focus)
        risky = {member for member in members if self._focus or self._cases[member].risky}
        jobs: list[Job] = []
        for file in self._files(members):
            for group, irs in self._builds.both(Batch.ir, file, "ir", risky):
                sound = self._examine_ir(group, irs)
                if self._goes_on(irs["classic"]):
                    jobs += self._examine_code(sound)
        if jobs:
            self._run(jobs)
        self._note_failures(self._builds, "neither path compiles it")
        if not self._bundled and not self._focus:
            self._keep_evidence()
        for member, verdict in enumerate(self._verdicts):
            verdict.symptoms = _first_of_each_function(verdict.symptoms)
            for decision in [] if self._focus else self._decisions(member):
                verdict.tally.decide({"cir": decision})
        return self._verdicts

    def _decisions(self, member: int) -> list[Decision]:
        verdict, evidence = self._verdicts[member], self._evidence[member]
        if "refused" in verdict.tally.stages:
            return [Decision("agreed")]
        if self._first.generated or "classic" not in verdict.ir:
            return [evidence.decide("", verdict.symptoms)]
        classic, cir = (Module(verdict.ir.get(side, verdict.ir["classic"])) for side in SIDES)
        named = {symptom.function for symptom in verdict.symptoms}
        # Either path may leave out an inline function whose calls it has folded away.
        functions = [
            name
            for name in classic.functions
            if classic.defines(name) and (cir.defines(name) or name in named)
        ]
        if functions:
            return evidence.decide_each(classic, functions, verdict.symptoms)
        return [evidence.decide("", verdict.symptoms)] if verdict.symptoms else []

    def _function(self, symbol: str) -> str:
        """A generated case is one program, whatever its functions are called in a batch."""
        return "" if self._first.generated else symbol

    def _files(self, members: Sequence[int]) -> list[Sequence[int]]:
        count = 1 if self._first.depth == "ir" else math.ceil(len(members) / KERNELS_A_FILE)
        return [members[start::count] for start in range(count)]

    def _builds_with(self, flags: tuple[str, ...]) -> Builds:
        sources = {member: case.source for member, case in enumerate(self._cases)}
        paths = [HipPath(side, self._rig.clangs[side], self._first.target, flags) for side in SIDES]
        return Builds({path.side: Batch(path, sources, bundled=self._bundled) for path in paths})

    def _failing_like(self, focus: Symptom) -> list[int]:
        """One path alone rules out most of a reducer's candidates."""
        side: Side = "cir" if focus.side == "cir" else "classic"
        step = Batch.code if focus.stage == "code" else Batch.ir
        failures = self._builds.only(side, step, range(len(self._cases)))
        wanted = (focus.kind, focus.signature)
        return [member for member, failure in failures.items() if failure[:2] == wanted]

    def _asks(self, *oracles: Oracle) -> bool:
        return self._focus is None or self._focus.oracle in oracles

    def _goes_on(self, classic_ir: str) -> bool:
        wanted = self._first.depth != "ir" and self._asks("compile", "abi", *_RUN_ORACLES)
        return wanted and "amdgpu_kernel" in classic_ir

    def _owner(self, symbol: str) -> int | None:
        return bundle.member_of(symbol) if self._bundled else 0

    def _entry(self, member: int) -> str:
        return bundle.entry_symbol(member) if self._bundled else bundle.ENTRY

    def _add(self, member: int, symptom: Symptom) -> None:
        named = structs.replace(symptom, function=self._function(symptom.function))
        self._verdicts[member].symptoms.append(named)

    def _examine_ir(self, group: Sequence[int], irs: Mapping[Side, str]) -> list[int]:
        """Ask the dmask and IR oracles, and return the members that are fit for a back end."""
        for member in group:
            self._verdicts[member].tally.reach("compiled")
        unfit: set[int | None] = set()
        if self._asks("dmask"):
            calls = {side: list(image_calls(irs[side])) for side in SIDES}
            self._count_calls(calls["classic"])
            classic, cir = (check_dmasks(calls[side], side) for side in SIDES)
            for function, symptom in (classic | cir).items():
                if (member := self._owner(function)) is not None:
                    side = "both" if function in classic and function in cir else symptom.side
                    self._add(member, structs.replace(symptom, side=side))
                    unfit.add(member)
        if self._asks("ir"):
            for symptom in missing_bodies(*(Module(irs[side]) for side in SIDES)):
                owner = self._owner(symptom.function)
                self._add(group[0] if owner is None else owner, symptom)
            if self._rig.settings.ir_oracle:
                self._compare_ir(group, irs)
        return [member for member in group if member not in unfit]

    def _count_calls(self, calls: Sequence[ImageCall]) -> None:
        for call in calls:
            builtin, member = BY_INTRINSIC.get(call.intrinsic), self._owner(call.function)
            if builtin and member is not None and call.dmask is not None:
                self._verdicts[member].tally.calls[f"{builtin.short_name}/{call.dmask}"] = 1

    def _compare_ir(self, group: Sequence[int], irs: Mapping[Side, str]) -> None:
        entries = list(map(self._entry, group)) if self._first.generated else None
        answers = defaultdict(set)
        for function, comparison in ir.compare(irs["classic"], irs["cir"], entries).items():
            member = self._owner(function) or 0
            answers[member].add(comparison.answer)
            self._evidence[member].proofs[self._function(function)] = comparison
            if entries is None:
                self._verdicts[member].tally.reach("functions")
            if comparison.answer == "unproven":
                self._verdicts[member].tally.leave_unchecked(f"IR unproven: {comparison.reason}")
            for symptom in comparison.symptoms:
                self._add(member, symptom)
        for member in group:
            tally, given = self._verdicts[member].tally, answers[member]
            if "different" in given:
                tally.reach("ir-different")
            elif given:
                tally.reach("ir-equal" if given == {"equal"} else "ir-unproven")
            else:
                tally.leave_unchecked("it defines no device function")

    def _examine_code(self, members: Sequence[int]) -> list[Job]:
        """Ask the ABI oracle, and return what is to be run."""
        jobs = self._compare_abi(self._builds, members)
        if not jobs or self._first.depth != "run" or not self._asks(*_RUN_ORACLES):
            return []
        if (exact_flags := exact(self._first.flags)) != self._first.flags:
            builds = self._builds_with(exact_flags)
            jobs = self._compare_abi(builds, members)
            self._note_failures(builds, "neither path compiles it without fast math")
        return jobs

    def _run(self, jobs: Sequence[Job]) -> None:
        if not self._first.generated and not self._first.launches:
            jobs = self._with_made_launches(jobs)
        execution = Execution(self._rig.runner, self._rig.reference, self._focus)
        for job, result in execution.run(jobs, everything=self._rig.settings.run_all):
            if isinstance(result, Symptom):
                self._add(job.member, result)
            elif result and result.input_dropped and self._first.generated:
                fault = f"a generated program is unsound: {result.reason}"
                self._add(job.member, error_symptom(fault, names_cause=False))
            else:
                self._evidence[job.member].runs[self._function(job.symbol)] = result

    def _compare_abi(self, builds: Builds, members: Sequence[int]) -> list[Job]:
        """A job for each kernel that the two paths launch alike."""
        jobs = []
        objdump = self._rig.clangs["classic"].tool("llvm-objdump")
        for group, images in builds.both(
            Batch.code, members, "code", members if self._focus else ()
        ):
            codes: dict[Side, CodeObject] = {
                side: CodeObject(images[side], self._first.target, objdump) for side in SIDES
            }
            for member in group:
                self._verdicts[member].tally.stages["abi"] = 1
            for name, kernel in codes["classic"].kernels.items():
                member = self._owner(name) or 0
                case = self._cases[member]
                if symptom := abi.compare(kernel, codes["cir"].kernels.get(name)):
                    self._add(member, symptom)
                else:
                    own = [each for each in case.launches if self._bundled or each.kernel == name]
                    jobs.append(Job(member, case, self._verdicts[member].tally, codes, name, own))
        return jobs

    def _with_made_launches(self, jobs: Sequence[Job]) -> list[Job]:
        path = self._builds.batches["classic"].path
        kernels = [job.codes["classic"].kernels[job.symbol] for job in jobs]
        made = launches_for(path, self._first.source, kernels, self._rig.settings)
        return [job._replace(launches=made.get(job.symbol, [])) for job in jobs]

    def _note_failures(self, builds: Builds, refusal: str) -> None:
        for member, symptom in builds.symptoms.items():
            unselectable = (symptom.stage, symptom.side) == ("code", "both")
            if unselectable and lit.is_lit_test(self._cases[member].source):
                # A test of the front end may well use operands that no back end takes.
                self._cannot_run(member, "no back end compiles this lit test")
            else:
                self._add(member, symptom)
        for member, symptom in () if self._focus else builds.batch_symptoms.items():
            self._add(member, symptom)
        for member, (stage, diagnostic) in builds.refused.items():
            if self._cases[member].illegal:
                self._verdicts[member].tally.stages = {"cases": 1, "refused": 1}
            elif stage == "code" and not self._first.generated:
                self._cannot_run(member, f"no code object: {diagnostic}")
            else:
                generated = self._first.generated
                self._add(member, error_symptom(f"{refusal}: {diagnostic}", names_cause=generated))

    def _cannot_run(self, member: int, reason: str) -> None:
        self._verdicts[member].tally.skip_run(reason)
        self._evidence[member].obstacle = reason

    def _keep_evidence(self) -> None:
        [verdict] = self._verdicts
        for side, batch in self._builds.batches.items():
            verdict.commands[side] = batch.path.commands(self._first.source)
            if isinstance(text := batch.ir([0]), str):
                verdict.ir[side] = text


def _first_of_each_function(symptoms: Sequence[Symptom]) -> list[Symptom]:
    failing: dict[str, Symptom] = {}
    harmless: dict[object, Symptom] = {}
    for symptom in sorted(symptoms, key=lambda symptom: _ORACLES.index(symptom.oracle)):
        if symptom.failing:
            failing.setdefault(symptom.function, symptom)
        else:
            harmless.setdefault(symptom.key, symptom)
    return [*failing.values(), *harmless.values()]
