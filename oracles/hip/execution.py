"""Decide which kernels run and which get a third opinion, and count what came of each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from ...corpus.case import Case
from ...corpus.launch import Launch, Outputs
from ...corpus.verdict import Symptom, Tally
from ...devices.host import HostReference
from ...lowering.code_object import CodeObject
from ...lowering.flags import exact
from ...lowering.hip import HipPath
from ...lowering.variants import Variants
from .reference import judge
from .run import NotRun, Ran, Runner
from .unspecified import Unspecified, find_unspecified
from .user_inputs import TAME_SETS

REFERENCE_SAMPLE = 16
"""One generated case in this many is held against the host reference even if the paths agree."""


class Job(NamedTuple):
    """One kernel of one case, ready to run."""

    member: int
    case: Case
    tally: Tally
    codes: Mapping[str, CodeObject]
    symbol: str
    launches: Sequence[Launch]

    @property
    def identical(self) -> bool:
        return len({code.fingerprint(self.symbol) for code in self.codes.values()}) == 1


class Execution:
    def __init__(
        self, runner: Runner, reference: HostReference, focus: Symptom | None, *, samples: bool
    ) -> None:
        """Of several paths, only one `samples` cases for the reference."""
        self._samples = samples
        self._runner, self._reference, self._focus = runner, reference, focus
        self._variants: dict[int, Variants] = {}

    def run(
        self, jobs: Sequence[Job], *, everything: bool
    ) -> Iterator[tuple[Job, Symptom | NotRun | None]]:
        """What came of each job. None is agreement."""
        needed = []
        for job in jobs:
            sampled = self._sampled(job.case, everything)
            if sampled or everything or self._runner.gpu or not job.identical:
                needed.append((job, sampled))
            else:
                job.tally.stages["identical"] = 1
                yield job, None
        for code in {code for job, _ in needed for code in job.codes.values()}:
            code.expect(job.symbol for job, _ in needed if code in job.codes.values())
        runs = [self._launch(job) for job, _ in needed]
        unspecified = [self._settle(job, own) for (job, _), own in zip(needed, runs, strict=True)]
        asked = {
            at: structs.replace(job.case, launches=tuple(job.launches))
            for at, (job, sampled) in enumerate(needed)
            if self._needs_opinion(job.case, runs[at], sampled)
        }
        # Nothing in a generated case is undefined. That is checked when it is confirmed alone.
        alone = len({job.member for job in jobs}) == 1 and not self._focus
        opinions = self._opinions(asked, thorough=alone or not jobs[0].case.generated)
        for at, (job, _) in enumerate(needed):
            yield job, self._conclude(job, runs[at], opinions[at], unspecified[at])

    def _sampled(self, case: Case, everything: bool) -> bool:
        if not (self._samples and case.generated and case.portable):
            return False
        if self._focus:
            return self._focus.oracle == "reference"
        return everything or (case.seed or 0) % REFERENCE_SAMPLE == 0

    def _launch(self, job: Job) -> list[Ran | NotRun]:
        runs: list[Ran | NotRun] = []
        for launch in job.launches:
            placed = structs.replace(launch, kernel=job.symbol)
            run = self._runner.run(job.codes, placed, valid=job.case.generated)
            if isinstance(run, Ran) and run.gpu_refusal:
                job.tally.unchecked[f"not on the GPU, so emulated: {run.gpu_refusal}"] = 1
            runs.append(Ran(launch, run.outputs, run.on_gpu) if isinstance(run, Ran) else run)
        return runs

    def _settle(self, job: Job, runs: list[Ran | NotRun]) -> dict[int, Unspecified]:
        """Take out of `runs` each difference that is the compiler's to choose, and say which.

        A generated program puts no address and no padding in its outputs.
        """
        found = {}
        for at, run in enumerate(runs):
            if job.case.generated or isinstance(run, NotRun):
                continue
            if job.member not in self._variants:
                flags = exact(job.case.flags)
                path = HipPath("classic", self._reference.clang, job.case.target, flags)
                self._variants[job.member] = Variants(path, job.case.source)
            found[at] = find_unspecified(self._runner, self._variants[job.member], job.codes, run)
            runs[at] = found[at].settle(run)
        return found

    def _needs_opinion(self, case: Case, runs: Sequence[Ran | NotRun], sampled: bool) -> bool:
        ran = [run for run in runs if isinstance(run, Ran)]
        # A reducer's candidates are sound by construction, and its result is examined in full.
        presumed = (
            case.generated and self._focus is not None and self._focus.side == self._focus.path
        )
        if not ran or presumed or not case.portable:
            return False
        return sampled or any(run.differs or run.wrong_string for run in ran)

    def _opinions(
        self, cases: Mapping[int, Case], *, thorough: bool
    ) -> dict[int, list[list[Outputs]]]:
        """For each case, the reference's outputs with each value for what is undefined."""
        opinions = defaultdict(list)
        for undefined in ("zero", "pattern") if thorough else ("zero",):
            results = self._reference.run(list(cases.values()), undefined) if cases else []
            for at, outputs in zip(cases, results, strict=True):
                opinions[at].append(outputs)
        return opinions

    def _conclude(
        self,
        job: Job,
        runs: Sequence[Ran | NotRun],
        opinions: Sequence[Sequence[Outputs]],
        unspecified: Mapping[int, Unspecified],
    ) -> Symptom | NotRun | None:
        tally = job.tally
        obstacles: list[NotRun] = []
        compared = False
        symptom = None
        for at, run in enumerate(runs):
            if isinstance(run, NotRun):
                obstacles.append(run)
                continue
            own = [outputs[at] for outputs in opinions]
            if at in unspecified:
                own = [unspecified[at].settle_opinion(opinion) for opinion in own]
            heard = bool(own) and own[0].status != "unsupported"
            if heard:
                tally.stages["reference"] = 1
            elif own:
                tally.unchecked[f"no host reference: {own[0].reason}"] = 1
            result = judge(run, own, generated=job.case.generated)
            wild = not job.case.launches and at >= TAME_SETS
            if isinstance(result, Symptom) and wild and not heard:
                reason = "outputs differ on extreme inputs that the host reference cannot vet"
                result = NotRun(reason)
            if isinstance(result, NotRun):
                obstacles.append(result)
            else:
                compared, symptom = True, symptom or result
        serious = [each for each in obstacles if not each.input_dropped]
        if not compared:
            obstacle = next(iter(serious or obstacles), NotRun("no inputs fit the kernel"))
            tally.skip_run(obstacle.reason)
            return obstacle
        tally.stages["executed"] = 1
        tally.unchecked |= {f"some inputs not run: {each.reason}": 1 for each in serious}
        return symptom
