"""Keep the workers busy, and store what they find as it comes."""

import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...corpus.errors import LowerdiffError
from ...corpus.finding import Finding
from ...corpus.runs import RunLog
from ...corpus.verdict import Tally
from ..executors import Executor
from ..reduction.triage import Sighting, Stored
from ..replay import Replayed, replay_finding
from ..settings import Settings
from .backlog import Backlog
from .tasks import Lead, examine_seeds, follow_leads

OUT_OF_TIME = "a case failed like a stored finding, and there was no time to name its cause"
CHECKPOINT_SECONDS = 10
CONFIRM_SECONDS = 0.4
"""What it takes to store a lead unreduced, which is owed to each new one before the run ends."""


@dataclass
class _Task:
    call: tuple[Any, ...]
    """A function and its arguments."""
    done: Callable[[Any], None]
    seeds: range = range(0)
    leads: list[Lead] = field(default_factory=list)
    started: float = 0


class Coordinator:
    def __init__(
        self, settings: Settings, base: Settings | None, log: RunLog, *, reduce: bool
    ) -> None:
        self._settings, self._base, self._log, self._reduce = settings, base, log, reduce
        self._backlog = Backlog()
        self._abandoned: list[Lead] = []
        self._replays: deque[_Task] = deque()
        self._running: dict[Future[Any], _Task] = {}
        self._stored: dict[str, Stored] = {}
        self._named: dict[Hashable, str] = {}
        """Finding ids by the symptom keys that name their cause."""
        self._inherited_left = 0
        self._seconds = {"fuzzing": 0.0, "reducing": 0.0}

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
        self._replays.append(_Task((replay_finding, self._settings, finding), done))

    def run(
        self,
        executor: Executor,
        batches: Iterator[range],
        deadline: float | None,
        stop: threading.Event,
        report: Callable[[], None],
    ) -> None:
        """Until the batches are used up, the clock passes `deadline`, or `stop` is set."""
        checkpoint = time.monotonic()
        try:
            while not stop.is_set() and not self._out_of_time(deadline, executor.slots):
                while len(self._running) < executor.slots and (
                    task := self._next(batches, executor.slots, timed=deadline is not None)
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

    def _out_of_time(self, deadline: float | None, slots: int) -> bool:
        if deadline is None or not self._seconds["fuzzing"]:
            return False
        owed = len(self._unmet_keys()) * CONFIRM_SECONDS / slots
        return time.monotonic() + owed >= deadline

    def _next(self, batches: Iterator[range], slots: int, *, timed: bool) -> _Task | None:
        if self._replays:
            return self._replays.popleft()
        # Against the clock, reduction gets half of the time at most.
        may_reduce = not timed or self._seconds["reducing"] <= self._seconds["fuzzing"]
        if may_reduce and not self._inherited_left and (leads := self._backlog.take(slots)):
            return self._following(leads, reduce=self._reduce)
        if (timed or not self._backlog.crowded) and (seeds := next(batches, None)):
            return _Task((examine_seeds, self._settings, seeds), self._examined, seeds)
        return None

    def _following(self, leads: list[Lead], *, reduce: bool) -> _Task:
        call = (follow_leads, self._settings, leads, list(self._stored.values()), reduce)
        return _Task(call, self._followed, leads=leads)

    def _collect(self, future: Future[Any], task: _Task) -> None:
        if task.seeds or task.leads:
            self._seconds["fuzzing" if task.seeds else "reducing"] += (
                time.monotonic() - task.started
            )
        if task.leads:
            self._backlog.finish(task.leads)
        try:
            result = future.result()
        except LowerdiffError, OSError:
            raise
        except Exception as error:
            self._lost(task, error)
        else:
            self._log.run.seeds_done += len(task.seeds)
            task.done(result)

    def _lost(self, task: _Task, error: Exception) -> None:
        """A fault of our own costs one task, and not the night."""
        reason = f"lowerdiff itself failed ({type(error).__name__})"
        tally = self._log.run.tally
        if reason not in tally.unchecked:
            seeds = task.seeds or [lead.seed for lead in task.leads]
            print(f"lowerdiff: an internal error, on seeds {seeds}:", file=sys.stderr)
            traceback.print_exception(error)
        tally.add(Tally(unchecked={reason: len(task.seeds) or 1}))
        for lead in task.leads:
            self._abandon(lead)
        if not task.seeds and not task.leads:
            task.done(Replayed("unknown", reason))

    def _abandon(self, lead: Lead) -> None:
        if any(other.symptom.key == lead.symptom.key for other in self._abandoned):
            self._log.run.tally.leave_unchecked(OUT_OF_TIME)
        else:
            self._abandoned.append(lead)

    def _examined(self, result: tuple[Tally, list[Lead]]) -> None:
        tally, leads = result
        self._log.run.tally.add(tally)
        for lead in leads:
            if name := self._named.get(lead.symptom.key):
                self._count(name)
            elif not self._backlog.add(lead):
                self._log.run.tally.leave_unchecked(OUT_OF_TIME)

    def _followed(self, result: tuple[Tally, list[Sighting]]) -> None:
        tally, sightings = result
        self._log.run.tally.add(tally)
        for sighting in sightings:
            self._count(sighting.id, sighting.finding)

    def _count(self, name: str, finding: Finding | None = None) -> None:
        first = name not in self._log.run.counts
        if finding:
            self._log.add(finding)
            self._remember(finding)
        else:
            self._log.count(name)
        if first and self._base:
            call = (replay_finding, self._base, finding or self._log.store.load(name))
            self._replays.append(_Task(call, partial(self._tried_on_base, name)))

    def _remember(self, finding: Finding) -> None:
        self._stored[finding.id] = Stored.of(finding)
        if finding.symptom.names_cause:
            self._named[finding.symptom.key] = finding.id
            for _ in self._backlog.queues.pop(finding.symptom.key, ()):
                self._count(finding.id)

    def _tried_on_base(self, name: str, replayed: Replayed) -> None:
        if replayed.outcome == "fails":
            self._log.run.in_base.add(name)

    def _open_leads(self) -> dict[Hashable, list[Lead]]:
        groups: list[Sequence[Lead]] = [task.leads for task in self._running.values()]
        groups += [*self._backlog.queues.values(), *([lead] for lead in self._abandoned)]
        leads: dict[Hashable, list[Lead]] = {}
        for group in filter(None, groups):
            leads.setdefault(group[0].symptom.key, []).extend(group)
        return leads

    def _unmet_keys(self) -> set[Hashable]:
        met = {self._stored[name].symptom_key for name in self._log.run.counts}
        return self._open_leads().keys() - met

    def _wind_down(self, slots: int) -> None:
        """Store, unreduced, each kind of lead that this run has no finding for yet."""
        unmet = self._unmet_keys()
        tasks = [task for task in self._running.values() if not task.seeds and not task.leads]
        for key, leads in self._open_leads().items():
            if key in unmet:
                tasks.append(self._following(leads, reduce=False))
            else:
                self._log.run.tally.add(Tally(unchecked={OUT_OF_TIME: len(leads)}))
        self._backlog = Backlog()
        with ThreadPoolExecutor(slots) as threads:
            while tasks := [*tasks, *self._replays]:
                self._replays.clear()
                for future, task in [(threads.submit(*task.call), task) for task in tasks]:
                    self._collect(future, task)
                tasks = []
