"""What every report tells, and the exit status that follows from it.

A summary is of one job, or of all the runs in a folder, of which only the latest job has a say in
the status. A *row* is a finding, or an error, with its standing:

- *new*: no run met it already stored;
- *seen*: it was stored before, and showed again;
- *fixed*: its repro has stopped failing, and no case has hit it since.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from msgspec import structs

from ..corpus.folder import Entry
from ..corpus.jobs import Run, Shard, latest_job, unfinished_part
from ..corpus.known import Issue, KnownIssues
from ..corpus.runs import read_runs
from ..corpus.store import Store
from ..corpus.verdict import Kind, Milestone, Tally
from .status import Hit, Status, judge
from .text import plural

Novelty = Literal["new", "seen", "fixed"]

_KIND_ORDER = {kind: place for place, kind in enumerate(get_args(Kind))}


@dataclass(frozen=True)
class Row:
    entry: Entry
    status: Novelty
    count: int
    """The cases that hit it. None did where only its stored repro was replayed."""
    latest_count: int
    """Those of them that belong to the latest job."""
    issue: Issue | None
    in_base: bool
    regressed: bool
    first_hit: datetime | None
    seen_in: Sequence[Run]
    """The runs that hit it or found its repro to fail, oldest first."""

    @property
    def title(self) -> str:
        return self.entry.record.cause.title

    @property
    def kind(self) -> Kind:
        return self.entry.record.symptom.kind

    @property
    def hit(self) -> bool:
        return self.count > 0 and self.status != "fixed"

    @property
    def fails(self) -> bool:
        """An earlier run's having stored it is no excuse, or a second try would turn CI green."""
        counts = self.regressed or (self.entry.record.symptom.failing and not self.in_base)
        return self.hit and self.latest_count > 0 and counts and not self.issue

    @property
    def standing(self) -> str:
        if self.status == "fixed":
            return "fixed"
        if self.issue or self.in_base:
            return "known" if self.issue else "in base"
        return "new" if self.status == "new" else "seen before"


@dataclass(frozen=True)
class Summary:
    root: Path
    runs: Sequence[Run]
    rows: Sequence[Row]
    """What most needs reading comes first."""
    latest: Sequence[Run]
    gone: Sequence[str]
    """Findings that the latest job counted, and that the folder no longer has."""
    unmatched_patterns: Sequence[str]

    @cached_property
    def tally(self) -> Tally:
        return Tally().add(*(run.tally for run in self.runs))

    @property
    def avoided(self) -> dict[str, str]:
        return {trait: why for run in self.latest for trait, why in run.avoided.items()}

    def reached(self, stage: Milestone) -> int:
        return self.tally.stages.get(stage, 0)

    @property
    def compiler(self) -> str:
        return _distinct(run.compiler for run in self.runs)

    @property
    def device(self) -> str:
        return _distinct(run.device for run in self.runs)

    @cached_property
    def status(self) -> Status:
        hits = [
            Hit(row.kind, row.title, row.latest_count, row.fails, row.issue is not None)
            for row in self.rows
            if row.latest_count
        ]
        gone = f"{self.gone[0]} has gone from {self.root}" if self.gone else None
        parts = [(run.job, run.tally) for run in self.latest]
        return judge(parts, hits, gone or unfinished_part(self.latest))

    @property
    def verdict(self) -> str:
        """The exit status in words."""
        cases = plural(sum(run.tally.stages.get("cases", 0) for run in self.latest), "case")
        if failing := [row for row in self.rows if row.fails]:
            new = sum(row.status == "new" for row in failing)
            found = f"{plural(len(failing), 'failing finding')} ({new:,} new) in {cases}"
            return ". ".join(filter(None, (found, self.status.shortfall)))
        excused = sum(
            row.latest_count > 0 and row.entry.record.symptom.failing for row in self.rows
        )
        aside = f", but for {excused:,} known or in the base build" if excused else ""
        return self.status.shortfall or f"No failing finding in {cases}{aside}"


def summarise(store: Store, known: KnownIssues, run: Run | list[Run] | None = None) -> Summary:
    """Of the runs given, or with none, of the whole folder."""
    runs = [run] if isinstance(run, Run) else run or read_runs(store)
    latest = runs if run else latest_job(runs)
    if isinstance(run, Run):
        # A shard answers for itself. It is `merge` that asks for the others.
        runs = latest = [structs.replace(run, job=structs.replace(run.job, shard=Shard()))]
    mentions: dict[str, list[Run]] = {}
    for each in runs:
        for finding_id in each.counts.keys() | each.seen | each.fixed:
            mentions.setdefault(finding_id, []).append(each)
    entries = {entry.id: entry for entry in store.entries(mentions if run else None)}
    if mentions.keys() - entries.keys():
        entries = {entry.id: entry for entry in known.repros if entry.id in mentions} | entries
    latest_ids = {each.id for each in latest}
    rows = [_row(each, mentions.get(each.id, []), latest_ids, known) for each in entries.values()]
    return Summary(
        store.root,
        runs,
        sorted(rows, key=_urgency),
        latest,
        gone=sorted({name for each in latest for name in each.counts} - entries.keys()),
        unmatched_patterns=known.unmatched_patterns(entry.record for entry in entries.values()),
    )


def _row(entry: Entry, runs: Sequence[Run], latest: set[str], known: KnownIssues) -> Row:
    name = entry.id
    hits = [run for run in runs if name in run.counts]
    latest_hits = [run for run in hits if run.id in latest]
    showed = max((run.updated for run in runs if name not in run.fixed), default=None)
    status: Novelty = "seen" if any(name in run.seen for run in runs) else "new"
    if any(name in run.fixed and (not showed or run.started > showed) for run in runs):
        status = "fixed"
    times = [run.started + timedelta(seconds=run.first_hits.get(name, 0)) for run in hits]
    return Row(
        entry=entry,
        status=status,
        # A run can be killed between storing a finding and counting it.
        count=sum(run.counts[name] for run in hits) if runs else 1,
        latest_count=sum(run.counts[name] for run in latest_hits) if runs else 1,
        issue=known.match(entry.record),
        in_base=bool(hits) and all(name in run.in_base for run in latest_hits or hits[-1:]),
        regressed=any(name in run.regressed for run in latest_hits),
        first_hit=min(times, default=None),
        seen_in=[run for run in runs if name not in run.fixed],
    )


def _urgency(row: Row) -> tuple[object, ...]:
    standings = ("new", "fixed", "seen before", "known", "in base")
    harmless = row.kind in ("nyi", "hint")
    place = standings.index(row.standing)
    return not row.fails, harmless, place, _KIND_ORDER[row.kind], row.title, row.entry.id


def _distinct(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))
