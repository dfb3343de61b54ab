"""The `sweep` command: run each part of the sweep, and store what it finds."""

from collections.abc import Callable
from pathlib import Path

from ...corpus.jobs import Job, Run
from ...corpus.runs import RunLog
from ...corpus.settings import Settings
from ...corpus.store import Store
from ..families import SweepPart, load_family
from ..triage.causes import Checked
from ..workers.local import map_tasks


def run_sweep(
    settings: Settings, *, out: Path, jobs: int, command: str, report: Callable[[Run, float], None]
) -> RunLog:
    store = Store.create(out)
    family = load_family(settings)
    job = Job("sweep", settings.allow_undecided)
    log = RunLog(
        store,
        command=command,
        job=job,
        family=settings.family,
        compiler=family.compiler,
        device="none",
    )
    lacking = family.lacking()
    log.run.avoided = {each.trait: each.cause for each in lacking}
    calls = [(settings, part) for part in family.sweep_parts(lacking)]
    for done, checked in enumerate(map_tasks(_sweep, calls, jobs), 1):
        checked.record(log)
        report(log.run, done / len(calls))
    log.save("finished")
    return log


def _sweep(settings: Settings, part: SweepPart) -> Checked:
    return part(load_family(settings))
