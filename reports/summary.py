"""What every report tells, and the exit status that follows from it.

A summary is of one run, or of all the runs in a folder. A *row* is a finding with its standing:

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

from ..corpus.folder import Entry
from ..corpus.known import Issue, KnownIssues
from ..corpus.runs import Run, read_runs
from ..corpus.store import Store
from ..corpus.verdict import Kind, Stage, Tally
from .text import plural

Status = Literal["new", "seen", "fixed"]

_KIND_ORDER = {kind: place for place, kind in enumerate(get_args(Kind))}
_COMPARISONS: tuple[Stage, ...] = (
    "ir-equal", "ir-different", "ir-unproven", "abi", "identical", "executed", "functions",
    "refused",
)  # fmt: skip


@dataclass(frozen=True)
class Row:
    entry: Entry
    status: Status
    count: int
    """The cases that hit it. None did where only its stored repro was replayed."""
    issue: Issue | None
    in_base: bool
    first_hit: datetime | None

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
        excused = self.issue or self.in_base
        return self.hit and self.entry.record.symptom.failing and not excused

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

    @cached_property
    def tally(self) -> Tally:
        total = Tally()
        for run in self.runs:
            total.add(run.tally)
        return total

    def reached(self, stage: Stage) -> int:
        return self.tally.stages.get(stage, 0)

    @property
    def compiler(self) -> str:
        return _distinct(run.compiler for run in self.runs)

    @property
    def device(self) -> str:
        return _distinct(run.device for run in self.runs)

    @property
    def exit_status(self) -> Literal[0, 1, 2]:
        if any(row.fails for row in self.rows):
            return 1
        return 0 if compared(self.tally) or any(row.hit for row in self.rows) else 2

    @property
    def verdict(self) -> str:
        """The exit status in words."""
        cases = plural(self.reached("cases"), "case")
        if self.exit_status == 2:
            reasons = self.tally.unchecked | self.tally.not_run
            cause = f": {max(reasons, key=reasons.__getitem__)}" if reasons else ""
            return f"Nothing was compared in {cases}{cause}"
        if failing := [row for row in self.rows if row.fails]:
            new = sum(row.status == "new" for row in failing)
            return f"{plural(len(failing), 'failing finding')} ({new:,} new) in {cases}"
        excused = sum(row.hit and row.entry.record.symptom.failing for row in self.rows)
        aside = f", but for {excused:,} known or in the base build" if excused else ""
        return f"No failing finding in {cases}{aside}"


def compared(tally: Tally) -> bool:
    return any(map(tally.stages.get, _COMPARISONS))


def summarise(store: Store, known: KnownIssues, run: Run | list[Run] | None = None) -> Summary:
    """Of the runs given, or with none, of the whole folder."""
    runs = [run] if isinstance(run, Run) else run or read_runs(store)
    mentions: dict[str, list[Run]] = {}
    for each in runs:
        for finding_id in each.counts.keys() | each.seen | each.fixed:
            mentions.setdefault(finding_id, []).append(each)
    entries = {entry.id: entry for entry in store.entries(mentions if run else None)}
    if mentions.keys() - entries.keys():
        entries = {entry.id: entry for entry in known.repros if entry.id in mentions} | entries
    rows = [_row(entry, mentions.get(entry.id, []), known) for entry in entries.values()]
    return Summary(store.root, runs, sorted(rows, key=_urgency))


def _row(entry: Entry, runs: Sequence[Run], known: KnownIssues) -> Row:
    name = entry.id
    hits = [run for run in runs if name in run.counts]
    showed = max((run.updated for run in runs if name not in run.fixed), default=None)
    status: Status = "seen" if any(name in run.seen for run in runs) else "new"
    if any(name in run.fixed and (not showed or run.started > showed) for run in runs):
        status = "fixed"
    times = [run.started + timedelta(seconds=run.first_hits.get(name, 0)) for run in hits]
    return Row(
        entry=entry,
        status=status,
        # A run can be killed between storing a finding and counting it.
        count=sum(run.counts[name] for run in hits) if runs else 1,
        issue=known.match(entry.record),
        in_base=bool(hits) and name in hits[-1].in_base,
        first_hit=min(times, default=None),
    )


def _urgency(row: Row) -> tuple[object, ...]:
    standings = ("new", "fixed", "seen before", "known", "in base")
    harmless = not row.entry.record.symptom.failing
    place = standings.index(row.standing)
    return not row.fails, harmless, place, _KIND_ORDER[row.kind], row.title, row.entry.id


def _distinct(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))
