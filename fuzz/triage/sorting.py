"""Turn the symptoms of a batch into findings, one for each cause.

A *suspect* is a case with a symptom. A *sighting* says which finding it belongs to.

Where the signature names the cause, a repeat costs nothing. Elsewhere the suspect is *cleaned*: the
causes that are already stored are taken out of it. If that cures it, it was a repeat. If not, it is
reduced from the cleaned program, so that a frequent fault cannot hide a rare one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from msgspec import Struct, structs

from ...corpus.case import Case
from ...corpus.finding import Cause, Finding, finding_id
from ...corpus.verdict import Kind, Oracle, Symptom, Tally, Verdict, error_symptom
from ..families import Family
from ..reduction.reducer import Witness, shown, shrink
from .naming import cause_by_signature

UNCONFIRMED = "an NYI or a hint did not show again outside its batch"
UNDEFINED = "a generated program's outputs depend on something undefined"


@dataclass(frozen=True)
class Suspect[Program]:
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
    def of(cls, finding: Finding) -> Stored:
        return cls(finding.id, finding.symptom.key, finding.cause)


class Sighting(Struct, frozen=True):
    id: str
    seed: int | None
    finding: Finding | None = None
    """None for a repeat."""


def triage[Program](
    family: Family[Program],
    suspects: Iterable[Suspect[Program]],
    stored: Iterable[Stored],
    tally: Tally,
    *,
    reduce: bool = True,
) -> list[Sighting]:
    """A sighting for each suspect. Only a harmless one may be counted as unchecked instead."""
    sorter = _Sorter(family, stored, tally, reduce)
    sorter.sort(suspects)
    # What showed alone in place of the batch's symptom is as real, and gets one turn of its own.
    surprises, sorter.surprises = sorter.surprises, None
    sorter.sort(surprises or ())
    return sorter.sightings


def reduce_finding[Program](
    family: Family[Program], program: Program, symptom: Symptom
) -> Finding | None:
    """The smallest confirmed finding, or None if the program does not show the symptom."""

    def fails(programs: Sequence[Program]) -> list[bool]:
        verdicts = family.examine([family.case(each) for each in programs], symptom)
        return [shown(verdict, symptom) is not None for verdict in verdicts]

    trail = shrink(family, Witness(program, symptom))
    smallest = replace(trail[-1], program=family.shrinker.tidy(trail[-1].program))
    # A candidate was only asked about one symptom, and may have gained another that outranks it.
    for witness in (smallest, *trail[:0:-1][:3], trail[0]):
        case = family.case(witness.program)
        [verdict] = family.examine([case])
        if confirmed := shown(verdict, symptom):
            reduced = len(trail) == 1 or witness is not trail[0]
            if reduced and not confirmed.names_cause:
                cause = family.shrinker.cause(witness.program, confirmed, fails)
            else:
                cause = cause_by_signature(case, confirmed)
            return _finding(family, case, confirmed, cause, verdict, reduced=reduced)
    return None


def unreduced_finding[Program](
    family: Family[Program], case: Case, symptom: Symptom, verdict: Verdict
) -> Finding:
    """For a symptom of a case that was examined alone."""
    cause = cause_by_signature(case, symptom)
    return _finding(family, case, symptom, cause, verdict, reduced=False)


def _finding[Program](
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
        symptom=structs.replace(symptom, batch=""),
        case=case,
        compiler=family.compiler,
        device=family.device if symptom.outputs else "",
        reduced=reduced,
        commands=verdict.commands,
        ir=verdict.ir,
    )


class _Sorter[Program]:
    def __init__(
        self, family: Family[Program], stored: Iterable[Stored], tally: Tally, reduce: bool
    ) -> None:
        self.family = family
        self.stored = {entry.id: entry for entry in stored}
        self.tally = tally
        self.reduce = reduce
        self.sightings: list[Sighting] = []
        self.surprises: list[Suspect[Program]] | None = []
        self.examine_alone = cache(lambda case: family.examine([case])[0])

    def sort(self, suspects: Iterable[Suspect[Program]]) -> None:
        alike: dict[object, list[Suspect[Program]]] = {}
        for suspect in suspects:
            if suspect.symptom.batch:
                self._sort_by_signature(_whole_batch(suspect))
            elif suspect.symptom.names_cause or suspect.program is None:
                self._sort_by_signature(suspect)
            else:
                alike.setdefault(suspect.symptom.key, []).append(suspect)
        for group in alike.values():
            self._sort_by_traits(group)

    def _sort_by_signature(self, suspect: Suspect[Program]) -> None:
        case, symptom = suspect.case, suspect.symptom
        name = finding_id(case.family, symptom, cause_by_signature(case, symptom))
        if name in self.stored:
            self.sightings.append(Sighting(name, case.seed))
        elif symptom.kind == "error":
            self._record(suspect, unreduced_finding(self.family, case, symptom, Verdict()))
        elif self.reduce and suspect.program is not None:
            self._record(suspect, reduce_finding(self.family, suspect.program, symptom))
        else:
            self._record(suspect, self._confirm(case, symptom))

    def _sort_by_traits(self, suspects: Sequence[Suspect[Program]]) -> None:
        """The suspects share one symptom key."""
        key = suspects[0].symptom.key
        known = [e for e in self.stored.values() if e.symptom_key == key and e.cause.traits]
        pending = self._drop_repeats(sorted(suspects, key=lambda s: len(s.case.source)), known)
        if not self.reduce:
            # As they were generated, so that `reduce` can make each again from its seed.
            left = {suspect.case.seed for suspect in pending}
            for suspect in suspects:
                if suspect.case.seed in left:
                    self._sort_by_signature(suspect)
            return
        while pending:
            suspect = pending.pop(0)
            assert suspect.program is not None
            finding = reduce_finding(self.family, suspect.program, suspect.symptom)
            if self._record(suspect, finding) and finding and finding.cause.traits:
                pending = self._drop_repeats(pending, [Stored.of(finding)])

    def _drop_repeats(
        self, suspects: Sequence[Suspect[Program]], known: Sequence[Stored]
    ) -> list[Suspect[Program]]:
        """Count the suspects that cleaning cures, and return the others, cleaned."""
        known = sorted(known, key=lambda entry: (-len(entry.cause.traits), entry.id))
        cleanings = [self._clean(suspect, known) for suspect in suspects]
        cases = [cleaned.case for cleaned, blamed in cleanings if blamed]
        verdicts = iter(self.family.examine(cases, suspects[0].symptom) if cases else ())
        remaining = []
        for suspect, (cleaned, blamed) in zip(suspects, cleanings, strict=True):
            if not blamed or _obstructed(verdict := next(verdicts), suspect.symptom):
                remaining.append(suspect)
            elif symptom := shown(verdict, suspect.symptom):
                remaining.append(replace(cleaned, symptom=symptom))
            else:
                self.sightings.append(Sighting(blamed, suspect.case.seed))
        return remaining

    def _clean(
        self, suspect: Suspect[Program], known: Sequence[Stored]
    ) -> tuple[Suspect[Program], str | None]:
        """The cleaned suspect, and the id of the first cause that was taken out."""
        program, blamed = suspect.program, None
        assert program is not None
        for entry in known:
            if (cleaned := self.family.shrinker.without(program, entry.cause)) is not None:
                program, blamed = cleaned, blamed or entry.id
        case = self.family.case(program) if blamed else suspect.case
        return Suspect(program, case, suspect.symptom), blamed

    def _confirm(self, case: Case, wanted: Symptom) -> Finding | None:
        verdict = self.examine_alone(case)
        for symptom in verdict.symptoms:
            if symptom.key == wanted.key and (
                case.generated or symptom.function == wanted.function
            ):
                symptom = structs.replace(symptom, batch=wanted.batch)
                return unreduced_finding(self.family, case, symptom, verdict)
        return None

    def _record(self, suspect: Suspect[Program], finding: Finding | None) -> bool:
        """Note what became of a suspect, and say whether it was a new finding."""
        if (finding := finding or self._unconfirmed(suspect)) is None:
            return False
        new = finding.id not in self.stored
        self.stored[finding.id] = Stored.of(finding)
        self.sightings.append(Sighting(finding.id, suspect.case.seed, finding if new else None))
        return new

    def _unconfirmed(self, suspect: Suspect[Program]) -> Finding | None:
        """What to store for a symptom that does not show again. A failing one is never dropped."""
        case, symptom = suspect.case, suspect.symptom
        if not symptom.failing:
            self.tally.leave_unchecked(UNCONFIRMED)
            return None
        verdict = self.examine_alone(case)
        others = [each for each in verdict.symptoms if each.failing or each.kind == "error"]
        if others and self.surprises is not None:
            self.surprises += [
                Suspect(suspect.program if each.failing else None, case, each) for each in others
            ]
            return None
        # Only a case that is examined alone, and in full, is tested for undefined outputs.
        if symptom.outputs and shown(self.family.examine([case], symptom)[0], symptom):
            symptom = error_symptom(UNDEFINED, symptom.detail, names_cause=False)
        else:
            symptom = structs.replace(symptom, flaky=True)
        return unreduced_finding(self.family, case, symptom, verdict)


def _whole_batch[Program](suspect: Suspect[Program]) -> Suspect[Program]:
    case, symptom = suspect.case, suspect.symptom
    whole = Case(
        family=case.family,
        source=symptom.batch,
        target=case.target,
        flags=case.flags,
        depth=symptom.goal,
    )
    return Suspect(None, whole, symptom)


def _obstructed(verdict: Verdict, wanted: Symptom) -> bool:
    """A cleaned program that no longer compiles, or cannot be run, has not been cured."""
    stops = any(each.oracle == "compile" and each.key != wanted.key for each in verdict.symptoms)
    return stops or bool(verdict.tally.not_run)
