"""Put failing cases down to findings, one for each cause.

Where the signature names the cause, a repeat costs nothing. Elsewhere the program is *cleaned*: the
causes so far are taken out of it. If it then passes, it was a repeat. If not, it is reduced from
the cleaned program, so that a frequent fault cannot hide a rare one.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec import structs

from ...corpus.case import Case
from ...corpus.finding import Cause, Finding, finding_id
from ...corpus.verdict import Symptom, Tally, Verdict, error_symptom
from ..families import Examiner
from ..reduction.reducer import FailingProgram, shown, shrink
from .causes import Causes, Checked
from .naming import cause_by_signature, retitled

UNCONFIRMED = "an NYI or a hint did not show again outside its batch"
UNDEFINED = "a generated program's outputs depend on something undefined"


class FailingCase(NamedTuple):
    program: Any
    """None where there is no tree to reduce, as for a hand-written case."""
    case: Case
    symptom: Symptom


def triage(
    family: Examiner[Any],
    failing: Iterable[FailingCase],
    causes: Causes,
    tally: Tally,
    *,
    reduce: bool = True,
) -> list[Finding]:
    """A finding for each case, and the new ones join `causes`.

    Only a harmless symptom may be counted as unchecked instead.
    """
    sorter = _Sorter(family, causes, tally, reduce)
    sorter.sort(failing)
    # What showed alone in place of the batch's symptom is as real, and gets one turn of its own.
    instead, sorter.instead = sorter.instead, None
    sorter.sort(instead or ())
    return sorter.findings


def triage_verdicts(
    family: Examiner[Any], examined: Iterable[tuple[Any, Case, Verdict]], causes: Causes
) -> Checked:
    """For programs, each with its case and verdict."""
    tally, failing = Tally(), []
    for program, case, verdict in examined:
        tally.add(verdict.tally)
        failing += [FailingCase(program, case, symptom) for symptom in verdict.symptoms]
    return Checked(tally, triage(family, failing, causes, tally))


def reduce_finding[Program](
    family: Examiner[Program], program: Program, symptom: Symptom
) -> Finding | None:
    """The smallest confirmed finding, or None if the program does not show the symptom."""

    def fails(programs: Sequence[Program]) -> list[bool]:
        verdicts = family.examine([family.case(each) for each in programs], symptom)
        return [shown(verdict, symptom) is not None for verdict in verdicts]

    trail = shrink(family, FailingProgram(program, symptom))
    programs = [step.program for step in trail]
    # A candidate was only asked about one symptom, and may have gained another that outranks it.
    for at, each in enumerate([family.shrinker.tidy(programs[-1]), *programs[:0:-1][:3], program]):
        case = family.case(each)
        [verdict] = family.examine([case], path=symptom.path)
        if confirmed := shown(verdict, symptom):
            reduced = len(trail) == 1 or at == 0 or each is not program
            cause = None
            if reduced and family.blame and not confirmed.names_cause:
                cause = family.blame.cause(each, confirmed, fails)
            return finding_of(family, case, confirmed, verdict, cause, reduced=reduced)
    return None


def finding_of(
    family: Examiner[Any],
    case: Case,
    symptom: Symptom,
    verdict: Verdict,
    cause: Cause | None = None,
    *,
    reduced: bool = False,
) -> Finding:
    """For a symptom of a case that was examined alone."""
    cause = cause or cause_by_signature(case, symptom)
    finding = Finding(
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
    return retitled(family.locate(finding)) if symptom.failing and not symptom.flaky else finding


class _Sorter:
    def __init__(self, family: Examiner[Any], causes: Causes, tally: Tally, reduce: bool) -> None:
        self.family, self.causes, self.tally, self.reduce = family, causes, tally, reduce
        self.findings: list[Finding] = []
        self.instead: list[FailingCase] | None = []
        self.examine_alone = cache(lambda case, path: family.examine([case], path=path)[0])

    def sort(self, failing: Iterable[FailingCase]) -> None:
        alike: dict[object, list[FailingCase]] = {}
        for each in failing:
            if each.symptom.batch:
                self._sort_by_signature(_whole_batch(each))
            elif each.symptom.names_cause or each.program is None:
                self._sort_by_signature(each)
            else:
                alike.setdefault(each.symptom.key, []).append(each)
        for group in alike.values():
            self._sort_by_traits(group)

    def _sort_by_signature(self, failing: FailingCase) -> None:
        program, case, symptom = failing
        if repeated := self.causes.by_signature(case, symptom):
            self.findings.append(repeated)
        elif symptom.kind == "error":
            self._record(failing, finding_of(self.family, case, symptom, Verdict()))
        elif self.reduce and program is not None:
            self._record(failing, reduce_finding(self.family, program, symptom))
        else:
            self._record(failing, self._confirm(case, symptom))

    def _sort_by_traits(self, group: Sequence[FailingCase]) -> None:
        """The cases share one symptom key."""
        known = self.causes.with_traits(group[0].symptom)
        pending = self._drop_repeats(sorted(group, key=lambda each: len(each.case.source)), known)
        if not self.reduce:
            # As they were generated, so that `reduce` can make each again from its seed.
            left = {each.case.seed for each in pending}
            for each in group:
                if each.case.seed in left:
                    self._sort_by_signature(each)
            return
        while pending:
            each = pending.pop(0)
            finding = reduce_finding(self.family, each.program, each.symptom)
            if self._record(each, finding) and finding and finding.cause.traits:
                pending = self._drop_repeats(pending, [finding])

    def _drop_repeats(
        self, group: Sequence[FailingCase], known: Sequence[Finding]
    ) -> list[FailingCase]:
        """Count the cases that pass once they are cleaned, and return the others, cleaned."""
        cleanings = [self._clean(each, known) for each in group]
        cases = [cleaned.case for cleaned, blamed in cleanings if blamed]
        verdicts = iter(self.family.examine(cases, group[0].symptom) if cases else ())
        remaining = []
        for each, (cleaned, blamed) in zip(group, cleanings, strict=True):
            if not blamed or _obstructed(verdict := next(verdicts), each.symptom):
                remaining.append(each)
            elif symptom := shown(verdict, each.symptom):
                remaining.append(cleaned._replace(symptom=symptom))
            else:
                self.findings.append(blamed)
        return remaining

    def _clean(
        self, failing: FailingCase, known: Sequence[Finding]
    ) -> tuple[FailingCase, Finding | None]:
        """The cleaned case, and the first finding whose cause was taken out."""
        program, blamed, blame = failing.program, None, self.family.blame
        for finding in known:
            if blame and (cleaned := blame.without(program, finding.cause)) is not None:
                program, blamed = cleaned, blamed or finding
        case = self.family.case(program) if blamed else failing.case
        return FailingCase(program, case, failing.symptom), blamed

    def _confirm(self, case: Case, wanted: Symptom) -> Finding | None:
        verdict = self.examine_alone(case, wanted.path)
        for each in verdict.symptoms:
            if each.key == wanted.key and (case.generated or each.function == wanted.function):
                symptom = structs.replace(each, batch=wanted.batch)
                return finding_of(self.family, case, symptom, verdict)
        return None

    def _record(self, failing: FailingCase, finding: Finding | None) -> bool:
        """Note what became of a case, and say whether it was a new finding."""
        if (finding := finding or self._unconfirmed(failing)) is None:
            return False
        self.findings.append(self.causes.add(finding))
        return self.findings[-1] is finding

    def _unconfirmed(self, failing: FailingCase) -> Finding | None:
        """What to store for a symptom that does not show again. A failing one is never dropped."""
        program, case, symptom = failing
        if not symptom.failing:
            self.tally.leave_unchecked(UNCONFIRMED)
            return None
        verdict = self.examine_alone(case, symptom.path)
        # A member's NYI may have been blamed for what another member did to their file.
        stops = ("error", "nyi") if symptom.oracle == "compile" else ("error",)
        others = [each for each in verdict.symptoms if each.failing or each.kind in stops]
        if others and self.instead is not None:
            self.instead += [
                FailingCase(None if x.kind == "error" else program, case, x) for x in others
            ]
            return None
        # Only a case that is examined alone, and in full, is tested for undefined outputs.
        if symptom.outputs and shown(self.family.examine([case], symptom)[0], symptom):
            symptom = error_symptom(UNDEFINED, symptom.detail, names_cause=False)
        else:
            symptom = structs.replace(symptom, flaky=True)
        return finding_of(self.family, case, symptom, verdict)


def _whole_batch(failing: FailingCase) -> FailingCase:
    _, case, symptom = failing
    whole = Case(
        family=case.family,
        source=symptom.batch,
        target=case.target,
        flags=case.flags,
        depth=symptom.goal,
    )
    return FailingCase(None, whole, symptom)


def _obstructed(verdict: Verdict, wanted: Symptom) -> bool:
    """A cleaned program that no longer compiles, or cannot be run, has not passed."""
    stops = any(each.oracle == "compile" and each.key != wanted.key for each in verdict.symptoms)
    return stops or bool(verdict.tally.not_run)
