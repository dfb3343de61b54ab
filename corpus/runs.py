"""What each run into an output folder did, which seeds it took, and the joining of folders."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from .case import FamilyName
from .errors import LowerdiffError
from .files import FORMAT, decode_versioned, encode, read_text
from .finding import Finding
from .folder import Name
from .store import Store, names_in
from .verdict import Tally

SEED_SPAN = 1 << 32
"""A run owns this many seeds from its first, since one with a time limit cannot say how many."""
_SPANS = 10**6

Moment = Annotated[datetime, Meta(tz=True)]
Ending = Literal["unfinished", "finished", "interrupted"]


class Run(Struct, kw_only=True):
    format: int = FORMAT
    id: Name
    command: str
    family: FamilyName
    compiler: str
    device: str
    started: Moment
    updated: Moment
    ending: Ending = "unfinished"
    """Stays `unfinished` while the run goes on, and if it is killed."""
    first_seed: int | None = None
    seeds_done: int = 0
    tally: Tally = field(default_factory=Tally)
    counts: dict[Name, int] = {}
    """How many of this run's cases showed each finding."""
    first_hits: dict[Name, float] = {}
    """Seconds into the run."""
    seen: set[Name] = set()
    """Stored before the run began, and hit again or found by a replay to fail still."""
    fixed: set[Name] = set()
    """Their repros have stopped failing, and the run did not hit them."""
    in_base: set[Name] = set()
    """The base build has them too."""

    @property
    def new(self) -> set[str]:
        return self.counts.keys() - self.seen

    @property
    def seed(self) -> int | None:
        """The number of the run's span of seeds, which is what `--seed` takes."""
        return None if self.first_seed is None else self.first_seed // SEED_SPAN

    @property
    def seconds(self) -> float:
        return (self.updated - self.started).total_seconds()


class RunLog:
    """A run under way. Its record reaches the disk at the start and at each `save`."""

    def __init__(
        self,
        store: Store,
        *,
        command: str,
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
            self.run = Run(
                id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}",
                command=command,
                family=family,
                compiler=compiler,
                device=device,
                started=now,
                updated=now,
                first_seed=_unused_seed(read_runs(store)) if seed == "unused" else seed,
            )
            _write(store, self.run)

    def add(self, finding: Finding, count: int = 1) -> None:
        """Store a finding and count it. The record is saved too if the run had not met it."""
        first = finding.id not in self.run.counts
        self.store.add(finding, overwrite=finding.id in self.run.fixed)
        self.count(finding.id, count)
        if first:
            self.save()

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
    return sorted(latest.values(), key=lambda run: (run.started, run.id))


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
