"""The findings so far, one for each cause. Every job spots a repeat by asking these."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import structs

from ...corpus.case import Case
from ...corpus.finding import Finding, finding_id
from ...corpus.runs import RunLog
from ...corpus.verdict import Symptom, Tally
from .naming import cause_by_signature


class Causes:
    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self.findings = {finding.id: finding for finding in findings}

    def add(self, finding: Finding) -> Finding:
        """The first finding with this one's cause."""
        return self.findings.setdefault(finding.id, finding)

    def by_signature(self, case: Case, symptom: Symptom) -> Finding | None:
        """The finding that an unreduced case would be a repeat of."""
        return self.findings.get(
            finding_id(case.family, symptom, cause_by_signature(case, symptom))
        )

    def with_traits(self, symptom: Symptom) -> list[Finding]:
        """Those that a program with this symptom may hold, the most particular first."""
        alike = [
            x for x in self.findings.values() if x.symptom.key == symptom.key and x.cause.traits
        ]
        return sorted(alike, key=lambda finding: (-len(finding.cause.traits), finding.id))


def outline(finding: Finding) -> Finding:
    """As much of it as it takes to spot a repeat, which is cheap to send to a worker."""
    symptom = structs.replace(finding.symptom, detail="", launch=None, outputs={})
    case = Case(family=finding.case.family, source="")
    return structs.replace(finding, symptom=symptom, case=case, commands={}, ir={}, extras={})


class Checked(NamedTuple):
    tally: Tally
    findings: list[Finding]
    """One for each symptom, and so with repeats."""

    def record(self, log: RunLog) -> None:
        log.run.tally.add(self.tally)
        for finding in self.findings:
            log.record(finding)

    @property
    def outcome(self) -> str:
        """In a line."""
        found = [each for each in self.findings if each.symptom.kind != "hint"]
        titles = dict.fromkeys(f"{each.symptom.kind}: {each.cause.title}" for each in found)
        if titles:
            return "; ".join(titles)
        if reason := next(iter(self.tally.undecided), None):
            return f"undecided: {reason}"
        if not self.tally.outcomes:
            return f"not checked: {next(iter(self.tally.unchecked), 'nothing to compare')}"
        if reason := next(iter(self.tally.not_run), None):
            return f"the paths agree in the IR, but were not run: {reason}"
        return "the paths agree"
