"""The `sweep` command: run each part of the sweep, and store what it finds."""

from collections.abc import Callable
from pathlib import Path

from ...corpus.jobs import Job, Run
from ...corpus.runs import RunLog
from ...corpus.settings import Settings
from ...corpus.store import Store
from ..families import load_family
from ..families.hip.sweep import parts, sweep_part
from ..workers.local import map_tasks
from .check import record


def run_sweep(
    settings: Settings, *, out: Path, jobs: int, command: str, report: Callable[[Run, float], None]
) -> RunLog:
    store = Store.create(out)
    compiler = load_family(settings).compiler
    job = Job("sweep", settings.allow_undecided)
    log = RunLog(store, command=command, job=job, family="hip", compiler=compiler, device="none")
    calls = [(settings, part) for part in parts(settings)]
    for done, checked in enumerate(map_tasks(sweep_part, calls, jobs), 1):
        record(log, checked)
        report(log.run, done / len(calls))
    log.save("finished")
    return log
