"""Which of a case's symptoms are reported."""

from collections.abc import Sequence
from typing import get_args

from ...corpus.verdict import Oracle, Symptom
from ...lowering.hip import CLASSIC, PATHS

_ORACLES: tuple[Oracle, ...] = get_args(Oracle)


def first_of_each_function(symptoms: Sequence[Symptom]) -> list[Symptom]:
    """One failing symptom for each path, and none twice where paths share a fault."""
    first: dict[object, Symptom] = {}
    for symptom in sorted(
        symptoms, key=lambda each: (not each.failing, _ORACLES.index(each.oracle))
    ):
        first.setdefault(
            (symptom.path, symptom.function) if symptom.failing else symptom.key, symptom
        )
    # The build that `opt` tests is the one that the other paths are held against.
    blamed = {
        each.function
        for each in first.values()
        if each.failing and each.key[1] == CLASSIC and not _tests_classic(each.path)
    }
    kept = [
        x
        for x in first.values()
        if not (x.failing and _tests_classic(x.side) and x.function in blamed)
    ]
    distinct = {(each.key, each.function): each for each in reversed(kept)}
    return list(reversed(distinct.values()))


def _tests_classic(side: str) -> bool:
    return side in PATHS and PATHS[side].against_unoptimised
