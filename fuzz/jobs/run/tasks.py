"""What workers do for a campaign. Programs never travel: a seed stands for each."""

from collections.abc import Sequence
from typing import NamedTuple

from ....corpus.case import Case, FamilyName
from ....corpus.finding import Finding, finding_id
from ....corpus.settings import Settings
from ....corpus.verdict import Symptom, Tally
from ....programs.avoided import Calibration
from ...errors import error_verdict, examine_or_err, symptom_of
from ...families import load_family
from ...triage.causes import Causes, Checked
from ...triage.naming import cause_by_signature
from ...triage.sorting import FailingCase, triage


class FailingSeed(NamedTuple):
    """A symptom that has not yet been put down to a finding."""

    seed: int
    symptom: Symptom


class Examined(NamedTuple):
    tally: Tally
    failing: list[FailingSeed]
    errors: list[Finding]


def examine_seeds(settings: Settings, avoided: Calibration, seeds: range) -> Examined:
    family = load_family(settings)
    result = Examined(Tally(), [], [])
    cases: dict[int, Case] = {}
    verdicts = {}
    for seed in seeds:
        try:
            cases[seed] = family.case(family.generate(seed, avoided))
        except Exception as error:
            verdicts[seed] = error_verdict(symptom_of(error))
    verdicts |= zip(cases, examine_or_err(family, list(cases.values())), strict=True)
    for seed, verdict in verdicts.items():
        result.tally.add(verdict.tally)
        for symptom in verdict.symptoms:
            if symptom.kind == "error":
                case = cases.get(seed) or unwritten_case(settings.family, seed)
                result.errors.append(error_finding(case, symptom, family.compiler))
            else:
                result.failing.append(FailingSeed(seed, symptom))
    return result


def unwritten_case(family: FamilyName, seed: int) -> Case:
    return Case(family=family, source=f"// The case of seed {seed}\n", generated=True, seed=seed)


def error_finding(case: Case, symptom: Symptom, compiler: str) -> Finding:
    cause = cause_by_signature(case, symptom)
    name = finding_id(case.family, symptom, cause)
    return Finding(id=name, cause=cause, symptom=symptom, case=case, compiler=compiler)


def triage_seeds(
    settings: Settings,
    avoided: Calibration,
    failing: Sequence[FailingSeed],
    known: Sequence[Finding],
    reduce: bool,
) -> Checked:
    family, tally, cases = load_family(settings), Tally(), []
    for seed, symptom in failing:
        program = family.generate(seed, avoided)
        cases.append(FailingCase(program, family.case(program), symptom))
    return Checked(tally, triage(family, cases, Causes(known), tally, reduce=reduce))
