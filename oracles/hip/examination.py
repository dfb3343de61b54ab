"""The way of a batch through the oracles, as far as the code objects. `execution` runs them.

A batch is either generated cases with the same options, or one hand-written case.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from ...corpus.case import Case
from ...corpus.settings import Settings
from ...corpus.verdict import Decision, Goal, Oracle, Symptom, Verdict, error_symptom
from ...devices.host import HostReference
from ...lowering import bundle, lit
from ...lowering.catalog import BY_INTRINSIC
from ...lowering.clang import Clang
from ...lowering.flags import exact
from ...lowering.hip import CLASSIC, PATHS, HipPath, pair
from ...lowering.hip_batch import Batch
from ...lowering.ir.calls import ImageCall, image_calls
from ...lowering.ir.module import Module
from .. import ir
from ..diagnostics import BAD_MACHINE_CODE, Failure
from . import abi, verifier
from .builds import Builds
from .catalog import hold_to_catalog
from .dmask import check_dmasks
from .evidence import Evidence, missing_bodies
from .execution import Execution, Job
from .ranking import first_of_each_function
from .run import Runner
from .user_inputs import launches_for

KERNELS_A_FILE = 48
"""More are no cheaper each, and one bad kernel in a file has all the others compiled again."""

_RUN_ORACLES = ("run", "reference")


@dataclass(frozen=True)
class Testbed:
    """What cases are examined with."""

    settings: Settings
    clangs: Mapping[str, Clang]
    runner: Runner
    reference: HostReference


class Examination:
    def __init__(
        self, testbed: Testbed, cases: Sequence[Case], focus: Symptom | None, path: str = ""
    ) -> None:
        self._testbed, self._cases, self._focus = testbed, cases, focus
        self._first = cases[0]
        self._bundled = len(cases) > 1
        self._verdicts = [Verdict() for _ in cases]
        self._paths = [path] if (path := focus.path if focus else path) else self._chosen_paths()
        self._path = self._paths[0]
        """The one that is being held against classic."""
        obstacle = "" if self._first.depth == "run" else "it is made for the static oracles alone"
        self._evidence = {x: [Evidence(obstacle=obstacle) for _ in cases] for x in self._paths}
        self._builds = Builds(Batch([case.source for case in cases], bundled=self._bundled))

    def verdicts(self) -> list[Verdict]:
        for verdict, case in zip(self._verdicts, self._cases, strict=True):
            verdict.tally.reach("cases")
            verdict.tally.features = dict.fromkeys(case.features, 1)
        for path in self._paths:
            self._path = path
            self._examine_path()
        for member, verdict in enumerate(self._verdicts):
            if not self._focus:
                for decisions in self._decisions(member):
                    verdict.tally.decide(decisions)
            verdict.symptoms = first_of_each_function(verdict.symptoms)
        return self._verdicts

    def _chosen_paths(self) -> list[str]:
        """Where nothing can run, `all` leaves out the paths that only a run can decide."""
        settings, case = self._testbed.settings, self._first
        chosen = settings.chosen_paths(list(PATHS), list(PATHS)[:1])
        runs = case.depth == "run" and self._testbed.runner.can_run(case.target)
        if runs or settings.allow_undecided or "all" not in settings.paths:
            return chosen
        kept = [name for name in chosen if PATHS[name].front_end]
        left_out = " and ".join(name for name in chosen if name not in kept)
        for verdict in self._verdicts:
            verdict.tally.leave_unchecked(f"left out {left_out}, since nothing here can run it")
        return kept

    @property
    def _shares_ir(self) -> bool:
        return not PATHS[self._path].front_end

    def _examine_path(self) -> None:
        members: Sequence[int] = range(len(self._cases))
        if self._focus and self._focus.signature.startswith(BAD_MACHINE_CODE):
            side = self._path if self._focus.side == self._path else CLASSIC
            at_fault = dict.fromkeys(members, side)
            found = verifier.complaints(self._builds, self._pair(), members, at_fault, members)
            for member, complaint in found.items():
                self._add(member, complaint)
            return
        if self._focus and self._focus.oracle == "compile":
            members = self._failing_like(self._focus)
        risky = {member for member in members if self._focus or self._cases[member].risky}
        files = 1 if self._first.depth == "ir" else math.ceil(len(members) / KERNELS_A_FILE)
        jobs: list[Job] = []
        for start in range(files):
            sound = [
                member
                for group, irs in self._build("ir", members[start::files], risky)
                for member in self._examine_ir(group, irs)
            ]
            jobs += self._examine_code(sound)
        if jobs:
            self._run(jobs)
        if self._shares_ir and self._asks(*_RUN_ORACLES):
            self._verify_where_it_pays()
        if not self._bundled and not self._focus:
            self._keep_commands_and_ir()

    def _verify_where_it_pays(self) -> None:
        """The machine verifier doubles a back end's cost, so it gets a sample, and each case that
        a back end got wrong: one malformed instruction may crash here and misbehave there.

        That goes for a reducer's candidates too, or it would stray from one cause to another.
        """
        wrong = {
            member: symptom
            for member, verdict in enumerate(self._verdicts)
            for symptom in verdict.symptoms
            if symptom.path == self._path and symptom.failing and symptom.stage is None
        }
        everything = not self._bundled or any(symptom.batch for symptom in wrong.values())
        members = [
            member
            for member, case in enumerate(self._cases)
            if "compiled" in self._verdicts[member].tally.stages
            and (member in wrong or (not self._focus and (everything or verifier.is_sampled(case))))
            and not (member in wrong and wrong[member].kind == "hang")
        ]
        at_fault = {member: symptom.side for member, symptom in wrong.items()}
        risky = () if self._focus else wrong
        complaints = verifier.complaints(self._builds, self._pair(), members, at_fault, risky)
        for member, symptom in wrong.items():
            # A complaint that is no cause of the failure would only hide it.
            own = complaints.pop(member, None)
            if own and verifier.explains(own, symptom):
                complaints[member] = own
            candidates = complaints.values() if symptom.batch else filter(None, [own])
            if any(verifier.explains(each, symptom) for each in candidates):
                # It may have shown twice: with the case's flags, and with those for a run.
                verdict = self._verdicts[member]
                verdict.symptoms = [each for each in verdict.symptoms if not _alike(each, symptom)]
        for member, complaint in complaints.items():
            self._add(member, complaint)

    def _pair(self, flags: tuple[str, ...] | None = None) -> tuple[HipPath, HipPath]:
        flags = self._first.flags if flags is None else flags
        return pair(self._path, self._testbed.clangs, self._first.target, flags)

    def _build(
        self,
        goal: Goal,
        members: Sequence[int],
        risky: Collection[int],
        flags: tuple[str, ...] | None = None,
    ) -> list[tuple[list[int], dict[str, Any]]]:
        """Ask the compile oracle, and return the members that got through, with their products."""
        built = self._builds.both(self._pair(flags), goal, members, risky)
        for member, symptom in built.symptoms:
            unselectable = (goal, symptom.side) == ("code", "both")
            if unselectable and lit.is_lit_test(self._cases[member].source):
                # A test of the front end may well use operands that no back end takes.
                self._cannot_run(member, "no back end compiles this lit test")
            elif not (self._focus and symptom.batch):
                self._add(member, symptom)
        for member, diagnostic in built.refused.items():
            generated = self._first.generated
            if self._cases[member].illegal:
                self._verdicts[member].tally.stages = {"cases": 1, "refused": 1}
            elif goal == "code" and not generated:
                self._cannot_run(member, f"no code object: {diagnostic}")
            else:
                refusal = f"neither path compiles it: {diagnostic}"
                self._add(member, error_symptom(refusal, names_cause=generated))
        return built.groups

    def _cannot_run(self, member: int, reason: str) -> None:
        self._verdicts[member].tally.not_run[reason] = 1
        self._evidence[self._path][member].obstacle = reason

    def _failing_like(self, focus: Symptom) -> list[int]:
        """One side alone rules out most of a reducer's candidates."""
        members = range(len(self._cases))
        path = self._pair()[focus.side == self._path]
        made = self._builds.take(path, focus.goal, members, members)
        wanted = (focus.kind, focus.signature)
        return [at for at in members if isinstance(made[at], Failure) and made[at][:2] == wanted]

    def _asks(self, *oracles: Oracle) -> bool:
        return self._focus is None or self._focus.oracle in oracles

    def _owner(self, symbol: str) -> int | None:
        return bundle.member_of(symbol) if self._bundled else 0

    def _entry(self, member: int) -> str:
        return bundle.entry_symbol(member) if self._bundled else bundle.ENTRY

    def _function(self, symbol: str) -> str:
        """A generated case is one program, whatever its functions are called in a batch."""
        return "" if self._first.generated else symbol

    def _add(self, member: int, symptom: Symptom) -> None:
        stage = "front-end" if symptom.goal == "ir" and symptom.oracle not in _RUN_ORACLES else None
        function = self._function(symptom.function)
        placed = structs.replace(symptom, function=function, path=self._path, stage=stage)
        self._verdicts[member].symptoms.append(placed)

    def _examine_ir(self, group: Sequence[int], irs: Mapping[str, str]) -> list[int]:
        """Ask the dmask and IR oracles, and return the members that go on to a back end."""
        for member in group:
            self._verdicts[member].tally.stages["compiled"] = 1
        # One side's file may hold members that the other side has failed on.
        fit = set[int | None](group)
        if self._asks("ir") and not self._shares_ir:
            for symptom in missing_bodies(*map(Module, irs.values())):
                if (member := self._owner(symptom.function)) in fit:
                    self._add(member or 0, symptom)
            if self._testbed.settings.ir_oracle:
                self._compare_ir(group, irs)
                kernels = {self._entry(at): (self._cases[at], self._verdicts[at]) for at in group}
                hold_to_catalog(kernels, irs, self._path)
        if self._asks("dmask"):
            calls = {
                side: [call for call in image_calls(text) if self._owner(call.function) in fit]
                for side, text in irs.items()
            }
            self._count_calls(calls[CLASSIC])
            classic, tested = (check_dmasks(own, side) for side, own in calls.items())
            for function, symptom in (classic | tested).items():
                side = "both" if function in classic and function in tested else symptom.side
                self._add(member := self._owner(function) or 0, structs.replace(symptom, side=side))
                fit.discard(member)
        needs_code = self._first.depth != "ir" or self._shares_ir
        wanted = needs_code and self._asks("compile", "abi", *_RUN_ORACLES)
        goes_on = wanted and "amdgpu_kernel" in irs[CLASSIC]
        return [member for member in group if goes_on and member in fit]

    def _count_calls(self, calls: Sequence[ImageCall]) -> None:
        for call in calls:
            builtin, member = BY_INTRINSIC.get(call.intrinsic), self._owner(call.function)
            if builtin and member is not None and call.dmask is not None:
                self._verdicts[member].tally.calls[f"{builtin.short_name}/{call.dmask}"] = 1

    def _compare_ir(self, group: Sequence[int], irs: Mapping[str, str]) -> None:
        entries = list(map(self._entry, group)) if self._first.generated else None
        answers = defaultdict(set)
        for function, comparison in ir.compare(irs[CLASSIC], irs[self._path], entries).items():
            member = self._owner(function) or 0
            answers[member].add(comparison.answer)
            self._evidence[self._path][member].proofs[self._function(function)] = comparison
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
        jobs = self._compare_abi(members, self._first.flags)
        if self._first.depth != "run" and self._shares_ir:
            for job in jobs:
                if job.identical:
                    self._evidence[self._path][job.member].runs[self._function(job.symbol)] = None
        if not jobs or self._first.depth != "run" or not self._asks(*_RUN_ORACLES):
            return []
        flags = exact(self._first.flags)
        return jobs if flags == self._first.flags else self._compare_abi(members, flags)

    def _compare_abi(self, members: Sequence[int], flags: tuple[str, ...]) -> list[Job]:
        """A job for each kernel that the two sides launch alike."""
        jobs = []
        for group, codes in self._build("code", members, members if self._focus else (), flags):
            for member in group:
                self._verdicts[member].tally.stages["abi"] = 1
            for name, kernel in codes[CLASSIC].kernels.items():
                if (member := self._owner(name) or 0) not in group:
                    continue
                case = self._cases[member]
                if symptom := abi.compare(self._path, kernel, codes[self._path].kernels.get(name)):
                    self._add(member, symptom)
                else:
                    own = [each for each in case.launches if self._bundled or each.kernel == name]
                    jobs.append(Job(member, case, self._verdicts[member].tally, codes, name, own))
        return jobs

    def _run(self, jobs: Sequence[Job]) -> None:
        if not self._first.generated and not self._first.launches:
            kernels = [job.codes[CLASSIC].kernels[job.symbol] for job in jobs]
            made = launches_for(
                self._pair()[0], self._first.source, kernels, self._testbed.settings
            )
            jobs = [job._replace(launches=made.get(job.symbol, [])) for job in jobs]
        execution = Execution(
            self._testbed.runner,
            self._testbed.reference,
            self._focus,
            samples=self._path == self._paths[0],
        )
        for job, result in execution.run(jobs, everything=self._testbed.settings.run_all):
            if isinstance(result, Symptom):
                self._add(job.member, result)
            elif result and result.input_dropped and self._first.generated:
                fault = f"a generated program is unsound: {result.reason}"
                self._add(job.member, error_symptom(fault, names_cause=False))
            else:
                self._evidence[self._path][job.member].runs[self._function(job.symbol)] = result

    def _keep_commands_and_ir(self) -> None:
        [verdict] = self._verdicts
        for path in self._pair():
            verdict.commands.setdefault(path.side, path.commands(self._first.source))
            if isinstance(text := self._builds.take(path, "ir", [0])[0], str):
                verdict.ir.setdefault(path.side, text)

    def _decisions(self, member: int) -> list[dict[str, Decision]]:
        """By path, for each function."""
        verdict = self._verdicts[member]
        if "refused" in verdict.tally.stages:
            return [dict.fromkeys(self._paths, Decision("agreed"))]
        by_function: dict[str, dict[str, Decision]] = defaultdict(dict)
        for path in self._paths:
            symptoms = [each for each in verdict.symptoms if each.path == path]
            irs = {} if self._first.generated else verdict.ir
            evidence = self._evidence[path][member]
            for function, decision in evidence.decide(irs.get(CLASSIC), irs.get(path), symptoms):
                by_function[function][path] = decision
        return list(by_function.values())


def _alike(one: Symptom, other: Symptom) -> bool:
    return (one.path, one.key, one.function) == (other.path, other.key, other.function)
