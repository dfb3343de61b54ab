"""Turn the symptoms of a batch into findings, one for each cause.

A *suspect* is a case with a symptom. A *sighting* says which finding it belongs to.

Where the signature names the cause, a repeat costs nothing. Elsewhere the suspect is *cleaned*: the
causes that are already stored are taken out of it. If that cures it, it was a repeat. If not, it is
reduced from the cleaned program, so that a frequent fault cannot hide a rare one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic

from msgspec import Struct, structs

from ...corpus.case import Case
from ...corpus.finding import Cause, Finding, finding_id
from ...corpus.verdict import Kind, Oracle, Symptom, Tally, Verdict
from ..family import Family
from .naming import cause_by_signature
from .reducer import Witness, shown, shrink
from .shrinker import Program

UNCONFIRMED = "a symptom did not show again outside its batch"
UNSORTED = "a failing case was not reduced, after others like it had proved to be repeats"

FRUITLESS_LIMIT = 2
"""How many reductions for one symptom of one batch may end in no new finding."""

# One fault in code generation shows as either, depending on the inputs.
_WRONG_CODE: frozenset[Kind] = frozenset({"miscompile", "ir-mismatch"})


@dataclass(frozen=True)
class Suspect(Generic[Program]):
    program: Program | None
    """None for a hand-written case."""
    case: Case
    symptom: Symptom


class Stored(Struct, frozen=True):
    """As much of a stored finding as it takes to spot a repeat."""

    id: str
    symptom_key: tuple[Kind, str, Oracle, str]
    cause: Cause

    @classmethod
    def of(cls, finding: Finding) -> "Stored":
        return cls(finding.id, finding.symptom.key, finding.cause)

    def may_explain(self, symptom: Symptom) -> bool:
        kind, side, _, _ = self.symptom_key
        alike = side == symptom.side and {kind, symptom.kind} <= _WRONG_CODE
        return bool(self.cause.traits) and (alike or self.symptom_key == symptom.key)


class Sighting(Struct, frozen=True):
    id: str
    seed: int | None
    finding: Finding | None = None
    """None for a repeat."""


def triage(
    family: Family[Program],
    suspects: Iterable[Suspect[Program]],
    stored: Iterable[Stored],
    tally: Tally,
    *,
    reduce: bool = True,
) -> list[Sighting]:
    """A sighting for each suspect, but for those that `tally` then counts as unchecked."""
    sorter = _Sorter(family, stored, tally, reduce)
    alike: dict[object, list[Suspect[Program]]] = {}
    for suspect in suspects:
        symptom = suspect.symptom
        if symptom.names_cause or suspect.program is None or not reduce:
            sorter.sort_by_signature(suspect)
        else:
            alike.setdefault(symptom.key, []).append(suspect)
    for group in alike.values():
        sorter.sort_by_traits(group)
    return sorter.sightings


def reduce_finding(family: Family[Program], program: Program, symptom: Symptom) -> Finding | None:
    """The smallest confirmed finding, or None if the program does not show the symptom."""
    trail = shrink(family, Witness(program, symptom))
    smallest = replace(trail[-1], program=family.shrinker.tidy(trail[-1].program))
    # A candidate was only asked about one symptom, and may have gained another that outranks it.
    for witness in (smallest, *trail[:0:-1][:3], trail[0]):
        case = family.case(witness.program)
        [verdict] = family.examine([case])
        if confirmed := shown(verdict, symptom):
            reduced = len(trail) == 1 or witness is not trail[0]
            if reduced and not confirmed.names_cause:
                cause = family.shrinker.cause(witness.program, confirmed)
            else:
                cause = cause_by_signature(case, confirmed)
            return _finding(family, case, confirmed, cause, verdict, reduced=reduced)
    return None


def unreduced_finding(
    family: Family[Program], case: Case, symptom: Symptom, verdict: Verdict
) -> Finding:
    """For a symptom of a case that was examined alone."""
    cause = cause_by_signature(case, symptom)
    return _finding(family, case, symptom, cause, verdict, reduced=False)


def _finding(
    family: Family[Program],
    case: Case,
    symptom: Symptom,
    cause: Cause,
    verdict: Verdict,
    *,
    reduced: bool,
) -> Finding:
    return Finding(
        id=finding_id(case.family, symptom, cause),
        cause=cause,
        symptom=symptom,
        case=case,
        compiler=family.compiler,
        device=family.device if symptom.outputs else "",
        reduced=reduced,
        commands=verdict.commands,
        ir=verdict.ir,
    )


class _Sorter(Generic[Program]):
    def __init__(
        self, family: Family[Program], stored: Iterable[Stored], tally: Tally, reduce: bool
    ) -> None:
        self.family = family
        self.stored = {entry.id: entry for entry in stored}
        self.tally = tally
        self.reduce = reduce
        self.sightings: list[Sighting] = []
        self.alone: dict[Case, Verdict] = {}

    def sort_by_signature(self, suspect: Suspect[Program]) -> None:
        case, symptom = suspect.case, suspect.symptom
        cause = cause_by_signature(case, symptom)
        name = finding_id(case.family, symptom, cause)
        if name in self.stored:
            self.sightings.append(Sighting(name, case.seed))
        elif self.reduce and suspect.program is not None:
            self._record(suspect, reduce_finding(self.family, suspect.program, symptom))
        else:
            self._record(suspect, self._confirm(case, symptom, cause))

    def sort_by_traits(self, suspects: Sequence[Suspect[Program]]) -> None:
        """The suspects share one symptom key."""
        pending = sorted(suspects, key=lambda suspect: len(suspect.case.source))
        pending = self._drop_repeats(pending, list(self.stored.values()))
        fruitless = 0
        while pending and fruitless < FRUITLESS_LIMIT:
            suspect = pending.pop(0)
            assert suspect.program is not None
            finding = reduce_finding(self.family, suspect.program, suspect.symptom)
            if self._record(suspect, finding) and finding:
                pending = self._drop_repeats(pending, [Stored.of(finding)])
            else:
                fruitless += 1
        for _ in pending:
            self.tally.leave_unchecked(UNSORTED)

    def _drop_repeats(
        self, suspects: Sequence[Suspect[Program]], stored: Sequence[Stored]
    ) -> list[Suspect[Program]]:
        """Count the suspects that cleaning cures, and return the others, cleaned."""
        stored = sorted(stored, key=lambda entry: (-len(entry.cause.traits), entry.id))
        cleanings = [self._clean(suspect, stored) for suspect in suspects]
        cases = [cleaned.case for cleaned, blamed in cleanings if blamed]
        verdicts = iter(self.family.examine(cases, suspects[0].symptom) if cases else ())
        remaining = []
        for cleaned, blamed in cleanings:
            if not blamed:
                remaining.append(cleaned)
            elif symptom := shown(next(verdicts), cleaned.symptom):
                remaining.append(replace(cleaned, symptom=symptom))
            else:
                self.sightings.append(Sighting(blamed, cleaned.case.seed))
        return remaining

    def _clean(
        self, suspect: Suspect[Program], stored: Sequence[Stored]
    ) -> tuple[Suspect[Program], str | None]:
        """The cleaned suspect, and the id of the first cause that was taken out."""
        program, blamed = suspect.program, None
        assert program is not None
        for entry in stored:
            if entry.may_explain(suspect.symptom):
                cleaned = self.family.shrinker.without(program, entry.cause)
                if cleaned is not None:
                    program, blamed = cleaned, blamed or entry.id
        if not blamed:
            return suspect, None
        case = structs.replace(self.family.case(program), seed=suspect.case.seed)
        return Suspect(program, case, suspect.symptom), blamed

    def _confirm(self, case: Case, wanted: Symptom, cause: Cause) -> Finding | None:
        if case not in self.alone:
            [self.alone[case]] = self.family.examine([case])
        verdict = self.alone[case]
        for symptom in verdict.symptoms:
            # In a batch, a generated function goes by another name.
            if symptom.key == wanted.key and (
                case.generated or symptom.function == wanted.function
            ):
                return _finding(self.family, case, symptom, cause, verdict, reduced=False)
        return None

    def _record(self, suspect: Suspect[Program], finding: Finding | None) -> bool:
        """Note what became of a suspect, and say whether it was a new finding."""
        if finding is None:
            self.tally.leave_unchecked(UNCONFIRMED)
            return False
        new = finding.id not in self.stored
        self.stored[finding.id] = Stored.of(finding)
        self.sightings.append(Sighting(finding.id, suspect.case.seed, finding if new else None))
        return new
