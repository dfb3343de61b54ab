"""The one rule that turns outcomes into an exit status, a JUnit result or a pytest result."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..corpus.jobs import Job
from ..corpus.verdict import EVERY_PATH, Kind, Tally
from .text import plural


class Hit(NamedTuple):
    """A finding, or an error, that cases of the job showed."""

    kind: Kind
    title: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    fails: bool
    known: bool


class Status(NamedTuple):
    failing: int
    """How many findings fail the job."""
    shortfall: str | None
    """Why the job cannot pass even without them."""

    def code(self, *, exit_zero: bool = False) -> Literal[0, 1, 2]:
        return 1 if self.failing and not exit_zero else 2 if self.shortfall else 0


def judge(
    parts: Sequence[tuple[Job, Tally]], hits: Sequence[Hit], unfinished: str | None = None
) -> Status:
    """`parts` are the job's runs, and `unfinished` says what is missing from them."""
    shortfall = unfinished or _errors(Tally().add(*(tally for _, tally in parts)), hits)
    for kind, allowed in {(job.kind, job.allow_undecided) for job, _ in parts}:
        alike = (
            tally for job, tally in parts if (job.kind, job.allow_undecided) == (kind, allowed)
        )
        rule = _undecided_functions if kind == "check" else _too_few_compared
        shortfall = shortfall or rule(Tally().add(*alike), allowed)
    return Status(sum(hit.fails for hit in hits), shortfall if parts else "No job has run here")


def _errors(tally: Tally, hits: Sequence[Hit]) -> str | None:
    errors = [hit for hit in hits if hit.kind == "error"]
    if unknown := [hit for hit in errors if not hit.known]:
        commonest = max(unknown, key=lambda hit: hit.count)
        return f"{plural(sum(hit.count for hit in unknown), 'error')}: {commonest.title}"
    unexplained = tally.outcomes.get("error", 0) - sum(hit.count for hit in errors)
    return plural(unexplained, "error") if unexplained > 0 else None


def _undecided_functions(tally: Tally, allowed: bool) -> str | None:
    if (undecided := tally.outcomes.get("undecided", 0)) and not allowed:
        return f"{plural(undecided, 'function')} undecided{_why_undecided(tally)}"
    decided = undecided or tally.outcomes.get("differs") or any(tally.compared_on.values())
    return None if decided else f"Nothing was compared{_cause(tally)}"


def _too_few_compared(tally: Tally, allowed: bool) -> str | None:
    def total(counts: dict[str, int], path: str) -> int:
        return sum(counts.get(each, 0) for each in {path, EVERY_PATH})

    for path in sorted(tally.made_for.keys() - {EVERY_PATH}) or [EVERY_PATH]:
        made = total(tally.made_for, path)
        compared = total(tally.compared_on, path) + allowed * total(tally.undecided_on, path)
        if not compared:
            return f"Nothing was compared{f' on {path}' if path else ''}{_cause(tally)}"
        if 2 * compared < made:
            return f"Only {compared:,} of {made:,} were compared on {path}{_cause(tally)}"
    return None


def _cause(tally: Tally) -> str:
    if tally.outcomes.get("nyi", 0) > tally.outcomes.get("undecided", 0):
        return ": a path says Not Yet Implemented"
    return _why_undecided(tally)


def _why_undecided(tally: Tally) -> str:
    if tally.undecided:
        reason = max(tally.undecided, key=tally.undecided.__getitem__)
        return f": {reason}. --allow-undecided counts these as compared"
    return ""
