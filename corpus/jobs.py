"""Which of the runs in a folder are its latest job, and which are history.

Each run records the runs that it *supersedes*: those that were the latest when it began. That needs
no clock, so the folders of several machines can be merged.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from .case import FamilyName
from .files import FORMAT, Name
from .verdict import Tally

SEED_SPAN = 1 << 32
"""A run owns this many seeds from its first, since one with a time limit cannot say how many."""

Moment = Annotated[datetime, Meta(tz=True)]
Ending = Literal["unfinished", "finished", "interrupted"]


class Shard(NamedTuple):
    number: Annotated[int, Meta(ge=1)] = 1
    total: Annotated[int, Meta(ge=1)] = 1


class Job(Struct, frozen=True):
    """What a run is, or is a part of."""

    kind: Literal["run", "check", "sweep"] = "run"
    allow_undecided: bool = False
    shard: Shard = Shard()
    group: str = ""
    """What the runs of one job share, where it has several: shards, or pytest's workers."""

    @classmethod
    def of_shard(
        cls, family: FamilyName, seed: int | None, shard: Shard, *, allow_undecided: bool = False
    ) -> Job:
        """`seed` is the one that the user gave, if any."""
        group = f"{shard.total} shards of {family}, seed {seed}" if shard.total > 1 else ""
        return cls("run", allow_undecided, shard, group)


class Run(Struct, kw_only=True):
    format: int = FORMAT
    id: Name
    command: str
    job: Job = Job()
    supersedes: set[Name] = set()
    family: FamilyName
    compiler: str
    device: str
    started: Moment
    updated: Moment
    ending: Ending = "unfinished"
    """Stays `unfinished` while the run goes on, and if it is killed."""
    stopped: str = ""
    """Why it gave up."""
    avoided: dict[str, str] = {}
    """The traits that its ordinary cases kept clear of, each with how it was seen to fail."""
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
    regressed: set[Name] = set()
    """NYIs whose repros the base build compiles."""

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


def superseded_by(job: Job, runs: Sequence[Run]) -> set[str]:
    """The runs of a folder that become history when a run of this job begins in it."""
    latest = _unsuperseded(runs)
    fellows = [run for run in latest if job.group and run.job.group == job.group]
    if job.shard.total > 1:
        # A shard that has ended once begins the next set. One that was killed is tried again.
        again = any(run.job.shard == job.shard and run.ending != "unfinished" for run in fellows)
        fellows = [run for run in fellows if not again and run.job.shard != job.shard]
    return {run.id for run in latest} - {run.id for run in fellows}


def latest_job(runs: Sequence[Run]) -> list[Run]:
    """Where folders were merged, that of each of them. The runs come oldest first."""
    parts = {
        (run.job.group, run.job.shard) if run.job.shard.total > 1 else run.id: run
        for run in _unsuperseded(runs)
    }
    latest = sorted(parts.values(), key=lambda run: run.started)
    shards = [run for run in latest if run.job.shard.total > 1]
    begun = [run.started for run in shards if run.job.group == shards[-1].job.group]
    start = min(begun, default=datetime.min.replace(tzinfo=UTC))
    return [run for run in latest if run.updated >= start]


def unfinished_part(runs: Sequence[Run]) -> str | None:
    """What keeps the runs of a job from being the whole of it."""
    present = {(run.job.group, run.job.shard.number) for run in runs}
    for run in runs:
        number, total = run.job.shard
        name = f"Shard {number}/{total}" if total > 1 else f"The {run.job.kind}"
        if run.stopped:
            return f"{name} stopped early, since {run.stopped}"
        if run.ending == "unfinished":
            return f"{name} was killed, or is still under way"
        for other in range(1, total + 1):
            if (run.job.group, other) not in present:
                return f"Shard {other}/{total} is missing"
    return None


def _unsuperseded(runs: Sequence[Run]) -> list[Run]:
    history = {name for run in runs for name in run.supersedes}
    return [run for run in runs if run.id not in history]
