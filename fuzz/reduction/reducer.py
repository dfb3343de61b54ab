"""The reducer loop, which knows no family.

A *round* is one call of `examine` on many candidates. Starting the tools costs as much as a dozen
small candidates do, so each round tries many edits side by side, and all that keep the symptom are
then merged. A *step* is one candidate, and a round costs `ROUND_STEPS` more.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic

from ...corpus.case import Case
from ...corpus.verdict import Kind, Symptom, Verdict
from ..family import Family
from .shrinker import Pass, Program

ROUND_STEPS = 10
ROUND_WIDTH = 48
DEFAULT_BUDGET = 1500
# Each candidate that hangs costs the whole time limit.
BUDGETS: dict[Kind, int] = {"nyi": 400, "hint": 100, "hang": ROUND_STEPS + 8}


@dataclass(frozen=True)
class Witness(Generic[Program]):
    """A program, and the symptom as it showed there."""

    program: Program
    symptom: Symptom


def shown(verdict: Verdict, wanted: Symptom) -> Symptom | None:
    return next((symptom for symptom in verdict.symptoms if symptom.key == wanted.key), None)


def shrink(family: Family[Program], start: Witness[Program]) -> list[Witness[Program]]:
    """Each program that the reduction went through, from `start` to the smallest."""
    reducer = _Reducer(family, start)
    reducer.run()
    return reducer.trail


class _Reducer(Generic[Program]):
    def __init__(self, family: Family[Program], start: Witness[Program]) -> None:
        self.family = family
        self.shrinker = family.shrinker
        self.trail = [start]
        self.steps_left = BUDGETS.get(start.symptom.kind, DEFAULT_BUDGET)
        self.answers: dict[Case, Symptom | None] = {}
        self.refused: set[Hashable] = set()

    @property
    def best(self) -> Witness[Program]:
        return self.trail[-1]

    def run(self) -> None:
        passes = self.shrinker.passes(self.best.symptom)
        settled = 0
        while settled < len(self.trail):
            settled = len(self.trail)
            for offer in passes:
                while self._round(offer):
                    pass

    def _round(self, offer: Pass[Program]) -> bool:
        """Try the next edits of a pass, and say whether there were any."""
        room = min(ROUND_WIDTH, self.steps_left - ROUND_STEPS)
        candidates = list(islice(self._candidates(offer), max(room, 0)))
        kept: list[tuple[Hashable, Witness[Program]]] = []
        symptoms = self._ask([case for _, _, case in candidates])
        for (edit, program, _), symptom in zip(candidates, symptoms, strict=True):
            if symptom:
                kept.append((edit, Witness(program, symptom)))
            else:
                self.refused.add(edit)
        if kept:
            kept.sort(key=lambda pair: self.shrinker.size(pair[1].program))
            self.trail.append(self._merge([edit for edit, _ in kept], kept[0][1]))
        return bool(candidates)

    def _candidates(self, offer: Pass[Program]) -> Iterator[tuple[Hashable, Program, Case]]:
        size = self.shrinker.size(self.best.program)
        for edit in offer(self.best.program, self.best.symptom):
            if edit in self.refused:
                continue
            program = self.shrinker.apply(self.best.program, [edit])
            if program is not None and self.shrinker.size(program) < size:
                case = self.family.case(program)
                if self.answers.get(case, True):
                    yield edit, program, case

    def _merge(self, edits: Sequence[Hashable], best_alone: Witness[Program]) -> Witness[Program]:
        """Apply as many of the edits together as the symptom will stand."""
        size = self.shrinker.size(best_alone.program)
        count = len(edits)
        while count > 1:
            program = self.shrinker.apply(self.best.program, edits[:count])
            if program is not None and self.shrinker.size(program) < size:
                [symptom] = self._ask([self.family.case(program)])
                if symptom:
                    return Witness(program, symptom)
            count //= 2
        return best_alone

    def _ask(self, cases: Sequence[Case]) -> list[Symptom | None]:
        wanted = self.best.symptom
        if new := [case for case in dict.fromkeys(cases) if case not in self.answers]:
            self.steps_left -= ROUND_STEPS + len(new)
            for case, verdict in zip(new, self.family.examine(new, wanted), strict=True):
                self.answers[case] = shown(verdict, wanted)
        return [self.answers[case] for case in cases]
