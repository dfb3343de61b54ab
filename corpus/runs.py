"""What each run into an output folder did, which seeds it took, and the joining of folders."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from .case import FamilyName
from .errors import LowerdiffError
from .files import decode_versioned, encode, read_text
from .finding import Finding
from .jobs import SEED_SPAN, Ending, Job, Run, superseded_by
from .migration import migrate_runs
from .store import Store, names_in

_SPANS = 10**6


class RunLog:
    """A run under way. Its record reaches the disk at the start and at each `save`."""

    def __init__(
        self,
        store: Store,
        *,
        command: str,
        job: Job,
        family: FamilyName,
        compiler: str,
        device: str,
        seed: int | Literal["unused"] | None = None,
    ) -> None:
        """With "unused", take seeds that no other run into the folder has or will."""
        self.store = store
        self.inherited = store.ids()
        now = datetime.now(UTC)
        with store.locked():
            earlier = read_runs(store)
            self.run = Run(
                id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}",
                command=command,
                job=job,
                supersedes=superseded_by(job, earlier),
                family=family,
                compiler=compiler,
                device=device,
                started=now,
                updated=now,
                first_seed=_unused_seed(earlier) if seed == "unused" else seed,
            )
            _write(store, self.run)

    def add(self, finding: Finding, count: int = 1) -> None:
        """Store a finding and count it. The record is saved too if the run had not met it."""
        first = finding.id not in self.run.counts
        self.store.add(finding, overwrite=finding.id in self.run.fixed)
        self.count(finding.id, count)
        if first:
            self.save()

    def record(self, finding: Finding) -> None:
        """Count one case of a finding, of which the run keeps the first that it meets."""
        if finding.id in self.run.counts:
            self.count(finding.id)
        else:
            self.add(finding)

    def count(self, finding_id: str, count: int = 1) -> None:
        """Count repeats of a finding that is in the store."""
        run = self.run
        run.counts[finding_id] = run.counts.get(finding_id, 0) + count
        elapsed = (datetime.now(UTC) - run.started).total_seconds()
        run.first_hits.setdefault(finding_id, round(elapsed, 1))
        run.fixed.discard(finding_id)
        if finding_id in self.inherited:
            run.seen.add(finding_id)

    def replayed(self, finding_id: str, *, fails: bool) -> None:
        """Note what became of the repro of a stored finding or of a known issue."""
        if fails:
            self.run.seen.add(finding_id)
        elif finding_id not in self.run.counts:
            self.run.fixed.add(finding_id)

    def save(self, ending: Ending = "unfinished") -> None:
        self.run.ending = ending
        self.run.updated = datetime.now(UTC)
        with self.store.locked():
            _write(self.store, self.run)


def read_runs(store: Store) -> list[Run]:
    """Oldest first."""
    paths = [store.runs / name for name in names_in(store.runs) if name.endswith(".json")]
    runs = [decode_versioned(read_text(path), Run, path) for path in paths]
    # A copy of a record under another name is still one run.
    latest = {run.id: run for run in sorted(runs, key=lambda run: run.updated)}
    return migrate_runs(sorted(latest.values(), key=lambda run: (run.started, run.id)))


def merge(sources: Iterable[Path], destination: Path) -> Store:
    """Join output folders. Neither their order nor a folder given twice changes the result."""
    stores = [Store.open(source) for source in dict.fromkeys(sources)]
    if not stores:
        raise LowerdiffError("there is no folder to merge")
    runs = [run for store in stores for run in read_runs(store)]
    merged = Store.create(destination)
    for store in stores:
        for finding_id in sorted(store.ids()):
            merged.add(store.load(finding_id), sync=False)
    with merged.locked():
        checkpoints = {run.id: run.updated for run in read_runs(merged)}
        for run in runs:
            if run.id not in checkpoints or run.updated > checkpoints[run.id]:
                checkpoints[run.id] = run.updated
                _write(merged, run)
    return merged


def _write(store: Store, run: Run) -> None:
    store.write(store.runs / f"{run.id}.json", encode(run))


def _unused_seed(runs: Iterable[Run]) -> int:
    taken = {
        seed // SEED_SPAN
        for run in runs
        if run.first_seed is not None
        for seed in (run.first_seed, run.first_seed + SEED_SPAN - 1)
    }
    # At random, so that a nightly job that starts from an empty folder does not repeat itself.
    while (span := secrets.randbelow(_SPANS)) in taken:
        pass
    return span * SEED_SPAN
