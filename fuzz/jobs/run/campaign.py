"""Set a campaign up, run it, and leave a whole record of it however it ends."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from ....corpus.jobs import Ending, Job, Run, Shard
from ....corpus.known import KnownIssues
from ....corpus.runs import RunLog
from ....corpus.settings import Settings
from ....corpus.store import Store
from ...families import family_type, load_family
from ...workers.local import Executor, LocalExecutor
from . import seeds
from .coordinator import Coordinator
lazy from ...workers.cluster import DaskExecutor


@dataclass(frozen=True)
class Plan:
    """How much to run, and where. None of it changes what a case is."""

    out: Path
    jobs: int
    command: str
    seed: int | None = None
    cases: int | None = None
    seconds: float | None = None
    shard: Shard = Shard()  # noqa: RUF009 (immutable)
    scheduler: str | None = None
    base_clang: str | None = None
    reduce: bool = True


class Campaign:
    """Making one finds the toolchain and the workers, which does not count against its time."""

    def __init__(self, settings: Settings, plan: Plan, known: KnownIssues) -> None:
        self._plan = plan
        store = Store.create(plan.out)
        # With a cluster, the GPUs are the workers'.
        family = load_family(
            structs.replace(settings, device="auto") if plan.scheduler else settings
        )
        base = _base_settings(settings, plan.base_clang)
        self._block_size, avoided = family.block_size, family.calibrate()
        entries = {entry.id: entry for entry in [*known.repros, *store.entries()]}
        self._executor, device = _executor(settings, plan, family.compiler)
        self.log = RunLog(
            store,
            command=plan.command,
            job=Job.of_shard(
                settings.family, plan.seed, plan.shard, allow_undecided=settings.allow_undecided
            ),
            family=settings.family,
            compiler=family.compiler,
            device=device or family.device,
            seed="unused" if plan.seed is None else seeds.first_seed(plan.seed),
        )
        self.log.run.avoided = {each.trait: each.cause for each in avoided}
        self._coordinator = Coordinator(settings, avoided, base, self.log, reduce=plan.reduce)
        for entry in entries.values():
            record = entry.record
            tested = record.case.family == settings.family and record.symptom.path in (
                "",
                *family.paths,
            )
            if tested and record.symptom.kind != "error":
                self._coordinator.inherit(entry.load())

    def run(self, stop: threading.Event, report: Callable[[Run, float], None]) -> None:
        """`report` is told, now and then, the run so far and the share of it that is done."""
        plan, run = self._plan, self.log.run
        started = time.monotonic()

        def progress() -> None:
            by_time = (time.monotonic() - started) / plan.seconds if plan.seconds else 0
            by_cases = run.seeds_done * plan.shard.total / plan.cases if plan.cases else 0
            report(run, max(by_time, by_cases))

        batches = seeds.batches(
            run.first_seed or 0, plan.cases, plan.shard, self._block_size, self._executor.slots
        )
        deadline = started + plan.seconds if plan.seconds else math.inf
        ending: Ending = "unfinished"
        try:
            self._coordinator.run(self._executor, batches, deadline, stop, progress)
            ending = "interrupted" if stop.is_set() else "finished"
        finally:
            self.log.save(ending)


def _base_settings(settings: Settings, base_clang: str | None) -> Settings | None:
    if base_clang is None:
        return None
    base = family_type(settings.family).settings_for_base(settings, base_clang)
    load_family(structs.replace(base, device="emulator"))
    return base


def _executor(settings: Settings, plan: Plan, compiler: str) -> tuple[Executor, str | None]:
    """The executor, and the device of its workers where they are not on this machine."""
    if plan.scheduler is None:
        return LocalExecutor(plan.jobs), None
    cluster = DaskExecutor(plan.scheduler, settings, compiler)
    return cluster, cluster.device
