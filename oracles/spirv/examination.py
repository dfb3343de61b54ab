"""Take a batch of cases down their paths, and through the oracles.

Paths are judged one by one, so that a frequent fault on one does not hide a rare fault on another.
Only `direct` speaks for the rest: each has its serializer, or needs its binary as the reference.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from ...corpus.case import Case
from ...corpus.launch import Launch
from ...corpus.verdict import EVERY_PATH, Decision, Symptom, Verdict, decided_by, error_symptom
from ...devices.spirv.native import Call, Job, run_natively
from ...devices.vulkan import Vulkan
from ...lowering.ir import module as llvm_ir
from ...lowering.process import Finished
from ...lowering.spirv.binary import Function, Module
from ...lowering.spirv.harness import ENTRY, with_entry_point
from ...lowering.spirv.paths import STEPS, TRIPLE, Lowered, PathName, lower, pipeline
from ...lowering.spirv.steps import SERIALIZE
from ...lowering.spirv.toolchain import Mlir
from ...lowering.spirv.types import scalar_of
from ...lowering.spirv.validator import VULKAN, validate
from ...programs.spirv.features import INCONVERTIBLE
from ..diagnostics import normalise
from . import compile as oracle
from .run import Trial
from .user_inputs import fits, launches_for

_BINARY_PATHS: tuple[PathName, ...] = ("direct", "roundtrip", "passes")


class Testbed(NamedTuple):
    mlir: Mlir
    validator: str
    device: Vulkan
    buffer_size: int
    paths: Sequence[PathName]


@dataclass
class _Member:
    case: Case
    paths: dict[PathName, Lowered]
    verdict: Verdict = field(default_factory=Verdict)
    symptoms: dict[PathName, Symptom] = field(default_factory=dict)
    modules: dict[PathName, Module] = field(default_factory=dict)
    """The valid binaries."""
    shaders: list[tuple[Launch, dict[PathName, bytes]]] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    static: set[PathName] = field(default_factory=lambda: {"update-vce"})
    """The paths that by their nature are only compiled, and so have no say unless they fail."""

    def note(self, path: PathName, symptom: Symptom | None) -> None:
        if symptom:
            stopped = path in self.paths and self.paths[path].stopped
            step = (
                stopped[0]
                if stopped
                else next(x for x in STEPS[path] if path == "direct" or x != SERIALIZE)
            )
            self.symptoms.setdefault(path, replace(symptom, path=symptom.side, stage=step.stage))

    def err(self, reason: str) -> None:
        self.verdict.symptoms.append(error_symptom(reason, names_cause=self.case.generated))


def examine(testbed: Testbed, cases: Sequence[Case], focus: Symptom | None) -> list[Verdict]:
    wanted = [_paths_for(case, testbed.paths, focus) for case in cases]
    lowered = lower(testbed.mlir, testbed.validator, [case.source for case in cases], wanted)
    members = [_Member(*pair) for pair in zip(cases, lowered, strict=True)]
    for member in members:
        _judge_compiles(member)
    if focus is None or _needs_a_run(focus):
        runnable = [member for member in members if member.modules and member.case.depth == "run"]
        _make_shaders(testbed, runnable)
        for member in runnable:
            _run_binaries(testbed, member, focus)
        _run_native_code(testbed, runnable)
    verdicts = [_verdict(member, alone=len(cases) == 1) for member in members]
    for member in [] if focus else members:
        for decisions in _decisions(member):
            member.verdict.tally.decide(decisions)
    return verdicts


def _needs_a_run(symptom: Symptom) -> bool:
    return symptom.oracle == "run" or symptom.signature.startswith(oracle.FOUND_LATE)


def _paths_for(case: Case, chosen: Sequence[PathName], focus: Symptom | None) -> list[PathName]:
    if oracle.EXPECTS_ERROR.search(case.source):
        return ["direct"]
    if focus and case.generated:
        path = oracle.path_of(focus)
        stands_alone = path in ("passes", "llvm") and not _needs_a_run(focus)
        return [path] if stands_alone else ["direct", path]
    deduces = "passes" in chosen and TRIPLE.search(case.source)
    return ["direct", *chosen, *(["update-vce"] if deduces else [])]


def _judge_compiles(member: _Member) -> None:
    case, paths, tally = member.case, member.paths, member.verdict.tally
    if "direct" not in paths:
        for path, lowered in paths.items():
            member.note(path, oracle.judge(path, lowered))
        return
    direct = paths["direct"]
    tally.reach("cases")
    tally.features = dict.fromkeys(case.features, 1)
    if oracle.EXPECTS_ERROR.search(case.source):
        member.note("direct", oracle.judge_ill_typed(direct))
        if not case.generated:
            tally.reach("functions")
        if not member.symptoms:
            tally.reach("compiled")
        return
    if reason := oracle.refusal(paths):
        member.err(f"MLIR refuses the source: {reason}")
        return
    if not case.generated and (excuse := oracle.authors_fault(direct)):
        member.err(f"the source makes no valid SPIR-V: {excuse}")
        for path, lowered in paths.items():
            member.note(path, oracle.judge_regardless(path, lowered))
        return
    member.note("direct", oracle.judge("direct", direct))
    if member.symptoms:
        return
    member.modules = {
        path: Module(paths[path].binary)
        for path in _BINARY_PATHS
        if path in paths and paths[path].binary
    }
    if "llvm" in paths and INCONVERTIBLE.intersection(case.features):
        # It is tried all the same, for the day that the conversion learns more.
        symptom = oracle.judge("llvm", paths["llvm"])
        if symptom and symptom.kind == "nyi":
            tally.leave_unchecked("the llvm path cannot take the program's features")
            del paths["llvm"]
    for path, lowered in paths.items():
        if path == "update-vce":
            member.note(path, oracle.judge_deduction(member.modules["direct"], lowered))
        else:
            member.note(path, oracle.judge(path, lowered))
    if not any(symptom.failing for symptom in member.symptoms.values()):
        tally.reach("compiled")
    if not case.generated:
        tally.reach("functions", len(member.modules["direct"].functions))


def _make_shaders(testbed: Testbed, members: Sequence[_Member]) -> None:
    """Wrap each function that is to run, and drop the launches that Vulkan would not allow."""
    for member in members:
        direct, tally = member.modules["direct"], member.verdict.tally
        for launch in member.case.launches or launches_for(direct, testbed.buffer_size, tally):
            if not fits(direct, launch):
                tally.skip_run("the stored inputs do not fit the module")
                continue
            made: dict[PathName, bytes] = {}
            for path in member.modules:
                if shader := _shader(member, path, launch):
                    made[path] = shader
            member.shaders.append((launch, made))
    everything = [x for member in members for _, made in member.shaders for x in made.values()]
    distinct = dict(enumerate(dict.fromkeys(everything)))
    refused = {
        distinct[at]: why for at, why in validate(testbed.validator, distinct, VULKAN).items()
    }
    for member in members:
        for _, made in member.shaders:
            for path in list(made):
                if made[path] in refused:
                    reason = normalise(refused[made.pop(path)].partition("\n")[0])
                    member.verdict.tally.leave_unchecked(f"{path} is not for Vulkan: {reason}")


def _shader(member: _Member, path: PathName, launch: Launch) -> bytes | None:
    module, original = member.modules[path], member.modules["direct"].function(launch.kernel)
    function = module.function(launch.kernel)
    if not function or not original or _signature(function) != _signature(original):
        # The inliner may drop a function that is private.
        if function or "private" not in member.case.source:
            member.note(path, oracle.lost_function(path, launch.kernel))
        return None
    if launch.kernel in module.entry_points:
        return module.binary
    return with_entry_point(module, function, launch.lanes)


def _signature(function: Function) -> list[object]:
    return [function.result, *(type_ for _, type_ in function.parameters)]


def _run_binaries(testbed: Testbed, member: _Member, focus: Symptom | None) -> None:
    case, entry_points = member.case, member.modules["direct"].entry_points
    expectations = dict(zip(case.launches, case.expected, strict=False))
    for launch, shaders in member.shaders:
        if "direct" not in shaders:
            continue
        entry = launch.kernel if launch.kernel in entry_points else ENTRY
        trial = Trial(
            testbed.device, testbed.validator, launch, entry, shaders, expectations.get(launch)
        )
        if not case.generated and trial.meaning.status in ("fault", "endless"):
            member.verdict.tally.leave_unchecked(f"inputs were dropped: {trial.meaning.reason}")
            continue
        member.trials.append(trial)
        for path in shaders:
            if "direct" not in member.symptoms and (not focus or path == focus.side):
                member.note(path, trial.judge_binary(path))


def _run_native_code(testbed: Testbed, members: Sequence[_Member]) -> None:
    jobs, trials = {}, {}
    for at, member in enumerate(members):
        if "llvm" not in member.paths or member.symptoms.keys() & {"direct", "llvm"}:
            continue
        direct, ir = member.modules["direct"], member.paths["llvm"].text
        # The lanes of a native run follow one another, and would share global variables.
        trials[at] = [] if direct.variables or direct.entry_points else member.trials
        if trials[at] != member.trials:
            member.verdict.tally.leave_unchecked(
                "the llvm path runs no entry point or global variable"
            )
            member.static.add("llvm")
        calls = []
        for trial in trials[at]:
            name = trial.launch.kernel
            function = direct.function(name)
            assert function
            if not llvm_ir.Module(ir).defines(name):
                member.note("llvm", oracle.lost_function("llvm", name))
            parameters = [scalar_of(type_) for _, type_ in function.parameters]
            calls.append(Call(trial.launch, scalar_of(function.result), parameters))
        if calls and "llvm" not in member.symptoms:
            jobs[at] = Job(ir, calls)
    for at, result in run_natively(testbed.mlir, jobs).items():
        if isinstance(result, Finished):
            members[at].note("llvm", oracle.judge_back_end(result))
            continue
        for trial, outputs in zip(trials[at], result, strict=True):
            members[at].note("llvm", trial.judge_native(outputs))


def _verdict(member: _Member, *, alone: bool) -> Verdict:
    verdict, tally = member.verdict, member.verdict.tally
    found = [member.symptoms[path] for path in STEPS if path in member.symptoms]
    failing = sorted((x for x in found if x.failing), key=lambda x: x.oracle != "compile")
    verdict.symptoms += failing if member.case.generated else failing[:1]
    verdict.symptoms += [symptom for symptom in found if not symptom.failing]
    doubts = sorted({doubt for trial in member.trials for doubt in trial.doubts})
    for doubt in doubts:
        tally.leave_unchecked(doubt)
    if any(trial.compared for trial in member.trials):
        tally.reach("executed")
        if member.case.expected:
            tally.reach("reference")
    elif member.shaders and not tally.not_run:
        tally.skip_run(next(iter(doubts), "no two paths could be run on defined inputs"))
    if alone:
        verdict.commands = {
            path: [" | ".join(pipeline(path, "repro.mlir"))]
            for path in member.paths
            if path != "update-vce"
        }
        verdict.ir = {path: each.text for path, each in member.paths.items() if each.text}
    return verdict


def _decisions(member: _Member) -> list[dict[str, Decision]]:
    """By path, for the case if it is generated, and else for each of its functions."""
    symptoms, tally = member.verdict.symptoms, member.verdict.tally
    if not member.modules:
        # A diagnostic is what an ill-typed module should get.
        return [{EVERY_PATH: decided_by(symptoms) or Decision("agreed")}]
    direct = member.modules["direct"]
    reason = next(iter([*tally.not_run, *tally.unchecked]), "it takes no inputs that can be made")

    def decide(path: PathName, function: Function | None) -> Decision | None:
        if path in member.symptoms and (decision := decided_by([member.symptoms[path]])):
            return decision
        if path in member.static or (path == "direct" and not member.case.expected):
            return None
        trials = [each for each in member.trials if _runs(direct, each.launch.kernel, function)]
        identical = path != "direct" and member.paths[path].binary == direct.binary
        if identical or any(path in trial.agreed for trial in trials):
            return Decision("agreed")
        return Decision("undecided", reason)

    functions = [each for each in direct.functions.values() if each.body]
    return [
        {path: decision for path in member.paths if (decision := decide(path, function))}
        for function in ([None] if member.case.generated or not functions else functions)
    ]


def _runs(module: Module, entry: str, function: Function | None) -> bool:
    """Whether a launch of `entry` reaches the function."""
    start = module.function(entry)
    reached = [start.id] if start else []
    for caller in reached:  # it grows
        calls = (
            operands for name, operands in module.functions[caller].body if name == "FunctionCall"
        )
        reached += dict.fromkeys(operands[2] for operands in calls if operands[2] not in reached)
    return function is None or function.id in reached
