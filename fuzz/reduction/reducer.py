"""The reducer loop, which knows no family.

A *round* is one call of `examine` on many candidates. Starting the tools costs as much as a dozen
small candidates do, so each round tries many edits side by side, and all that keep the symptom are
then merged. A *step* is one candidate, and a round costs `ROUND_STEPS` more.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ...corpus.case import Case
from ...corpus.verdict import Kind, Symptom, Verdict
from ...programs.shrinker import Pass
from ..families import Examiner

ROUND_STEPS = 10
ROUND_WIDTH = 48
WIDENING = 3
PATIENCE = 100
"""After this many steps in vain, make sure that the program fails at all outside its batch."""
DEFAULT_BUDGET = 1500
BUDGETS: dict[Kind, int] = {"nyi": 600, "hint": 600}
EXHAUSTING_STEPS = 350
"""What a candidate costs that takes a tool to its limit of time or of memory."""
_OUT_OF_MEMORY = "out of memory"  # as every LLVM tool words it


@dataclass(frozen=True)
class FailingProgram[Program]:
    """A program, and the symptom as it showed there."""

    program: Program
    symptom: Symptom


def shown(verdict: Verdict, wanted: Symptom) -> Symptom | None:
    return next((symptom for symptom in verdict.symptoms if symptom.key == wanted.key), None)


def shrink[Program](
    family: Examiner[Program], start: FailingProgram[Program]
) -> list[FailingProgram[Program]]:
    """Each program that the reduction went through, from `start` to the smallest."""
    reducer = _Reducer(family, start)
    reducer.run()
    return reducer.trail


def _success_steps(symptom: Symptom, spoiling_kinds: frozenset[Kind]) -> int:
    """What a candidate costs beyond its one step, if it keeps the symptom."""
    if symptom.kind == "hang" or symptom.signature == _OUT_OF_MEMORY:
        return EXHAUSTING_STEPS
    return ROUND_STEPS if symptom.kind in spoiling_kinds else 0


class _Candidate[Program](NamedTuple):
    size: tuple[int, ...]
    edit: Hashable
    program: Program


class _Reducer[Program]:
    def __init__(self, family: Examiner[Program], start: FailingProgram[Program]) -> None:
        self.family = family
        self.shrinker = family.shrinker
        self.trail = [start]
        self.success_steps = _success_steps(start.symptom, self.shrinker.spoiling_kinds)
        self.steps_left = BUDGETS.get(start.symptom.kind, DEFAULT_BUDGET)
        self.answers: dict[Case, Symptom | None] = {}
        self.refused: set[Hashable] = set()

    @property
    def best(self) -> FailingProgram[Program]:
        return self.trail[-1]

    @property
    def _affordable(self) -> int:
        """How many candidates the next round may have, should they all keep the symptom."""
        return (self.steps_left - ROUND_STEPS) // (1 + self.success_steps)

    def run(self) -> None:
        passes = self.shrinker.passes(self.best.symptom)
        patience = self.steps_left - PATIENCE
        settled = 0
        while settled < len(self.trail):
            settled = len(self.trail)
            # An edit that lost the symptom in a bigger program may keep it now.
            self.refused.clear()
            for offer in passes:
                while self._affordable > 0 and self._advance(offer):
                    pass
                stuck = len(self.trail) == 1 and self.steps_left < patience
                if stuck and not any(self._ask([self.best.program])):
                    return

    def _advance(self, offer: Pass[Program]) -> bool:
        """Try a pass's edits until some keep the symptom, and say whether any did."""
        candidates = self._candidates(offer)
        # Where each success is dear, the boldest edit goes alone, and only failures widen a round.
        width = 1 if self.success_steps else ROUND_WIDTH
        while window := sorted(islice(candidates, ROUND_WIDTH), key=lambda each: each.size):
            while window:
                if (room := min(width, self._affordable)) <= 0:
                    return False
                if self._round(window[:room]):
                    return True
                window, width = window[room:], min(width * WIDENING, ROUND_WIDTH)
        return False

    def _candidates(self, offer: Pass[Program]) -> Iterator[_Candidate[Program]]:
        limit = self.shrinker.size(self.best.program)
        for edit in offer(self.best.program, self.best.symptom):
            if edit not in self.refused and (candidate := self._edited([edit], limit)):
                yield candidate

    def _edited(
        self, edits: Sequence[Hashable], limit: tuple[int, ...]
    ) -> _Candidate[Program] | None:
        program = self.shrinker.apply(self.best.program, edits)
        if program is None or (size := self.shrinker.size(program)) >= limit:
            return None
        return _Candidate(size, edits[0], program)

    def _round(self, candidates: Sequence[_Candidate[Program]]) -> bool:
        """The candidates come smallest first."""
        answers = list(
            zip(candidates, self._ask([each.program for each in candidates]), strict=True)
        )
        self.refused.update(candidate.edit for candidate, symptom in answers if not symptom)
        kept = [(candidate, symptom) for candidate, symptom in answers if symptom]
        if kept:
            smallest, symptom = kept[0]
            merged = self._merge([candidate.edit for candidate, _ in kept], smallest.size)
            self.trail.append(merged or FailingProgram(smallest.program, symptom))
        return bool(kept)

    def _merge(
        self, edits: Sequence[Hashable], limit: tuple[int, ...]
    ) -> FailingProgram[Program] | None:
        """Apply as many of the edits together as the symptom will stand."""
        count = len(edits)
        while count > 1:
            if merged := self._edited(edits[:count], limit):
                [symptom] = self._ask([merged.program])
                if symptom:
                    return FailingProgram(merged.program, symptom)
            count //= 2
        return None

    def _ask(self, programs: Sequence[Program]) -> list[Symptom | None]:
        wanted = self.best.symptom
        cases = [self.family.case(program) for program in programs]
        if new := [case for case in dict.fromkeys(cases) if case not in self.answers]:
            self.steps_left -= ROUND_STEPS + len(new)
            for case, verdict in zip(new, self.family.examine(new, wanted), strict=True):
                self.answers[case] = shown(verdict, wanted)
                if self.answers[case]:
                    self.steps_left -= self.success_steps
        return [self.answers[case] for case in cases]
