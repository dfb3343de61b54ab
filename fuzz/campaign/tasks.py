"""What workers do for a campaign. Programs never travel: a seed stands for each."""

from collections.abc import Sequence
from typing import NamedTuple

from ...corpus.verdict import Symptom, Tally
from ..family import load_family
from ..reduction.triage import Sighting, Stored, Suspect, triage
from ..settings import Settings


class Lead(NamedTuple):
    """A symptom that has not yet been put down to a finding."""

    seed: int
    symptom: Symptom


def examine_seeds(settings: Settings, seeds: range) -> tuple[Tally, list[Lead]]:
    family = load_family(settings)
    tally, leads = Tally(), []
    verdicts = family.examine([family.case(family.generate(seed)) for seed in seeds])
    for seed, verdict in zip(seeds, verdicts, strict=True):
        tally.add(verdict.tally)
        leads += [Lead(seed, symptom) for symptom in verdict.symptoms]
    return tally, leads


def follow_leads(
    settings: Settings, leads: Sequence[Lead], stored: Sequence[Stored], reduce: bool
) -> tuple[Tally, list[Sighting]]:
    family = load_family(settings)
    programs = [family.generate(lead.seed) for lead in leads]
    suspects = [
        Suspect(program, family.case(program), lead.symptom)
        for program, lead in zip(programs, leads, strict=True)
    ]
    tally = Tally()
    return tally, triage(family, suspects, stored, tally, reduce=reduce)
