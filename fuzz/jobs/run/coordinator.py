"""Keep the workers busy, and store what they find as it comes."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any

from ....corpus.finding import Finding
from ....corpus.runs import RunLog
from ....corpus.settings import Settings
from ....corpus.verdict import Tally
from ....programs.avoided import Calibration
from ...errors import error_verdict, symptom_of
from ...triage.causes import Causes, Checked, outline
from ...workers.local import Executor
from ..replay import Replayed, replay_finding
from .backlog import Backlog
from .tasks import Examined, FailingSeed, error_finding, examine_seeds, triage_seeds, unwritten_case

CHECKPOINT_SECONDS = 10
GRACE_SECONDS = 30
"""How long a timed run may go on reducing, where it has misjudged what that would take."""
BAD_BATCHES = 3
"""A run stops after this many in a row of which most cases were errors."""
_TIMINGS_KEPT = 16


@dataclass
class _Task:
    call: tuple[Any, ...]
    """A function and its arguments."""
    done: Callable[[Any], None]
    seeds: range = range(0)
    failing: list[FailingSeed] = field(default_factory=list)
    from_backlog: bool = False
    started: float = 0


class Coordinator:
    def __init__(
        self,
        settings: Settings,
        avoided: Calibration,
        base: Settings | None,
        log: RunLog,
        *,
        reduce: bool,
    ) -> None:
        self._settings, self._base, self._log, self._reduce = settings, base, log, reduce
        self._avoided = avoided
        self._backlog = Backlog()
        self._urgent: deque[_Task] = deque()
        self._running: dict[Future[Any], _Task] = {}
        self._causes = Causes()
        self._inherited_left = 0
        self._bad_batches = 0
        self._batch_seconds: deque[float] = deque(maxlen=_TIMINGS_KEPT)
        self._triage_seconds: deque[float] = deque([2], maxlen=_TIMINGS_KEPT)

    def inherit(self, finding: Finding) -> None:
        """Replay an earlier finding before any fuzzing, to learn whether it has been fixed."""

        def done(replayed: Replayed) -> None:
            self._inherited_left -= 1
            if replayed.outcome != "unknown":
                self._log.replayed(finding.id, fails=replayed.outcome == "fails")
            worth_keeping = finding.reduced or not self._reduce
            if replayed.outcome == "fails" and finding.id in self._log.store and worth_keeping:
                self._remember(finding)

        self._inherited_left += 1
        self._urgent.append(_Task((replay_finding, self._settings, finding), done))

    def run(
        self,
        executor: Executor,
        batches: Iterator[range],
        deadline: float,
        stop: threading.Event,
        report: Callable[[], None],
    ) -> None:
        """Until the batches or the time are used up, `stop` is set, or errors pile up."""
        checkpoint = time.monotonic()
        try:
            while not stop.is_set() and not self._log.run.stopped and not self._overdue(deadline):
                while len(self._running) < executor.slots and (
                    task := self._next(batches, executor.slots, deadline)
                ):
                    task.started = time.monotonic()
                    self._running[executor.submit(*task.call)] = task
                if not self._running:
                    break
                for future in wait(self._running, 0.2, FIRST_COMPLETED).done:
                    self._collect(future, self._running.pop(future))
                if time.monotonic() > checkpoint + CHECKPOINT_SECONDS:
                    checkpoint = time.monotonic()
                    self._log.save()
                report()
        finally:
            executor.close()
        self._wind_down(executor.slots)

    def _overdue(self, deadline: float) -> bool:
        return bool(self._batch_seconds) and time.monotonic() > deadline + GRACE_SECONDS

    def _next(self, batches: Iterator[range], slots: int, deadline: float) -> _Task | None:
        if self._urgent:
            return self._urgent.popleft()
        if not self._inherited_left and (failing := self._backlog.take(slots)):
            return self._triaging(failing, reduce=self._reduce, from_backlog=True)
        may_fuzz = not self._backlog.crowded and self._has_time(slots, deadline)
        if may_fuzz and (seeds := next(batches, None)):
            return _Task(
                (examine_seeds, self._settings, self._avoided, seeds), self._examined, seeds
            )
        return None

    def _has_time(self, slots: int, deadline: float) -> bool:
        """For another batch, and to reduce what is in hand. The first batch always has."""
        if not self._batch_seconds:
            return True
        owed = (len(self._backlog.queues) / slots + 1) * fmean(self._triage_seconds)
        return time.monotonic() + fmean(self._batch_seconds) + owed < deadline

    def _triaging(
        self, failing: list[FailingSeed], *, reduce: bool, from_backlog: bool = False
    ) -> _Task:
        known = dict(self._causes.findings)
        call = (triage_seeds, self._settings, self._avoided, failing, list(known.values()), reduce)
        done = partial(self._triaged, known)
        return _Task(call, done, failing=failing, from_backlog=from_backlog)

    def _collect(self, future: Future[Any], task: _Task) -> None:
        if task.seeds:
            self._batch_seconds.append(time.monotonic() - task.started)
            self._log.run.seeds_done += len(task.seeds)
        elif task.from_backlog:
            self._triage_seconds.append(time.monotonic() - task.started)
            self._backlog.finish(task.failing)
        if isinstance(error := future.exception(), Exception):
            self._lost(task, error)
        else:
            task.done(future.result())

    def _lost(self, task: _Task, error: Exception) -> None:
        symptom = symptom_of(error)
        seed = next(iter([*task.seeds[:1], *(each.seed for each in task.failing)]), 0)
        case = unwritten_case(self._settings.family, seed)
        finding = error_finding(case, symptom, self._log.run.compiler)
        if task.seeds:
            tally = Tally().add(*[error_verdict(symptom).tally] * len(task.seeds))
            self._examined(Examined(tally, [], [finding] * len(task.seeds)))
            return
        self._log.add(finding)
        if task.from_backlog:
            self._urgent.append(self._triaging(task.failing, reduce=False))
        elif task.failing:
            self._give_up(f"failing cases cannot be stored: {symptom.signature}")
        else:
            task.done(Replayed("unknown", symptom.signature))

    def _give_up(self, reason: str) -> None:
        self._log.run.stopped = self._log.run.stopped or reason

    def _examined(self, result: Examined) -> None:
        tally, failing, errors = result
        self._log.run.tally.add(tally)
        for error in errors:
            self._log.record(error)
        mostly_errors = 2 * len(errors) > tally.stages.get("cases", 0)
        self._bad_batches = self._bad_batches + 1 if mostly_errors else 0
        if self._bad_batches >= BAD_BATCHES:
            self._give_up(f"errors piled up: {errors[-1].cause.title}")
        self._admit(failing)

    def _admit(self, failing: Iterable[FailingSeed]) -> None:
        """A repeat that its signature gives away needs no worker."""
        for each in failing:
            case = unwritten_case(self._settings.family, each.seed)
            if each.symptom.names_cause and (
                repeated := self._causes.by_signature(case, each.symptom)
            ):
                self._count(repeated, 1, new=False)
            else:
                self._backlog.add(each)

    def _triaged(self, known: Container[str], result: Checked) -> None:
        self._log.run.tally.add(result.tally)
        counts = Counter(finding.id for finding in result.findings)
        for name, finding in Causes(result.findings).findings.items():
            self._count(finding, counts[name], new=name not in known)

    def _count(self, finding: Finding, count: int, *, new: bool) -> None:
        """One that is not `new` is only an outline."""
        first = finding.id not in self._log.run.counts
        if new:
            self._log.add(finding, count)
        else:
            self._log.count(finding.id, count)
        if first and self._base:
            self._try_on_base(self._base, finding if new else self._log.store.load(finding.id))
        if new:
            self._remember(finding)

    def _remember(self, finding: Finding) -> None:
        self._causes.add(outline(finding))
        if finding.symptom.names_cause:
            self._admit(self._backlog.queues.pop(finding.symptom.key, ()))

    def _try_on_base(self, base: Settings, finding: Finding) -> None:
        if not finding.cause.may_be_several:
            call = (replay_finding, base, finding)
            self._urgent.append(_Task(call, partial(self._tried_on_base, finding)))

    def _tried_on_base(self, finding: Finding, replayed: Replayed) -> None:
        if replayed.outcome == "fails":
            self._log.run.in_base.add(finding.id)
        elif replayed.outcome == "passes" and finding.symptom.kind == "nyi":
            self._log.run.regressed.add(finding.id)

    def _wind_down(self, slots: int) -> None:
        """Store, unreduced, each failing seed that is still in hand."""
        for task in self._running.values():
            if not task.seeds:
                self._urgent.append(
                    self._triaging(task.failing, reduce=False) if task.failing else task
                )
        queues, self._backlog = self._backlog.queues, Backlog()
        self._urgent += (self._triaging(failing, reduce=False) for failing in queues.values())
        with ThreadPoolExecutor(slots) as threads:
            while tasks := list(self._urgent):
                self._urgent.clear()
                for future, task in [(threads.submit(*task.call), task) for task in tasks]:
                    self._collect(future, task)
