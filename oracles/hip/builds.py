"""Take a batch down its paths, each step once, and put each failure to the compile oracle."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import structs

from ...corpus.verdict import Goal, Symptom
from ...lowering.batching import Failed, fewest, isolate
from ...lowering.hip import HipPath
from ...lowering.hip_batch import Batch, work
from ...lowering.process import Finished
from ..diagnostics import Failure, classify
from .compile import judge


class Built(NamedTuple):
    """How far some members got on the two sides of a pair."""

    groups: list[tuple[list[int], dict[str, Any]]]
    """Those that got through on both, with the product of each side, classic's first."""
    symptoms: list[tuple[int, Symptom]]
    refused: dict[int, str]
    """Those that both sides turn down with a diagnostic, and classic's."""


class Builds:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._made: dict[Hashable, dict[int, Any | Failure]] = defaultdict(dict)
        self._batch_failures: dict[Hashable, tuple[Sequence[int], Failure]] = {}
        """Of files whose members all compile."""

    def both(
        self, pair: Sequence[HipPath], goal: Goal, members: Sequence[int], risky: Collection[int]
    ) -> Built:
        """The `risky` members are likely to fail on the tested path, and are tried apart first."""
        classic, tested = pair
        theirs = self.take(tested, goal, members, risky)
        # In like files, the two sides' constants lie alike, and more of their code is identical.
        self.take(classic, goal, [at for at in members if not isinstance(theirs[at], Failure)])
        ours = self.take(classic, goal, members)
        built = Built([], [], {})
        groups: dict[tuple[int, int], list[int]] = defaultdict(list)
        for member in members:
            failures = [
                x if isinstance(x, Failure) else None for x in (ours[member], theirs[member])
            ]
            if not any(failures):
                groups[id(ours[member]), id(theirs[member])].append(member)
            elif symptom := judge(tested.side, goal, *failures):
                built.symptoms.append((member, symptom))
            else:
                built.refused[member] = ours[member].signature
        for group in groups.values():
            built.groups.append(
                (group, {classic.side: ours[group[0]], tested.side: theirs[group[0]]})
            )
        files, failures = zip(
            *(self._batch_failures.pop(work(x, goal), ((), None)) for x in pair), strict=True
        )
        if symptom := judge(tested.side, goal, *failures):
            file = files[0] if symptom.side == classic.side else files[1]
            built.symptoms.append(
                (file[0], structs.replace(symptom, batch=self.batch.source(file)))
            )
        return built

    def take(
        self,
        path: HipPath,
        goal: Goal,
        members: Sequence[int],
        risky: Collection[int] = (),
        *,
        together: bool = False,
    ) -> dict[int, Any | Failure]:
        """Each member's product, which it shares with the others of its file, or its failure.

        Unless they go `together`, members stay in the files whose IR has been made.
        """
        made, irs = self._made[work(path, goal)], self._made[work(path, "ir")]
        files: dict[int, list[int]] = defaultdict(list)
        for member in members:
            if member not in made:
                files[0 if together else id(irs.get(member))].append(member)
        for file in files.values():
            made |= self._isolate(path, goal, file, risky)
        return made

    def _isolate(
        self, path: HipPath, goal: Goal, members: Sequence[int], risky: Collection[int]
    ) -> dict[int, Any | Failure]:
        failed_files: list[Sequence[int]] = []

        def attempt(group: Sequence[int]) -> Any | Failed[Finished]:
            if isinstance(result := self.batch.make(path, goal, group), Failed):
                failed_files.append(group)
            return result

        _, calls = isolate([at for at in members if at in risky], attempt, mostly_bad=True)
        products, others = isolate([at for at in members if at not in calls], attempt)
        calls |= others
        if unexplained := [file for file in failed_files if calls.keys().isdisjoint(file)]:
            self._note_batch_failure(path, goal, min(unexplained, key=len))
        return {at: product for group, product in products for at in group} | {
            at: classify(call, partial(self.batch.symbolised, path, [at]))
            for at, call in calls.items()
        }

    def _note_batch_failure(self, path: HipPath, goal: Goal, file: Sequence[int]) -> None:
        """Keep a crash that no member shows alone, with as few of them as show it together."""

        def failure(group: Sequence[int]) -> Failure | None:
            result = self.batch.make(path, goal, group)
            again = partial(self.batch.symbolised, path, group)
            return classify(result.failure, again) if isinstance(result, Failed) else None

        seen = failure(file)
        # That a file of many runs out of time or memory is no fault of the compiler's.
        if seen and seen.kind in ("crash", "invalid-ir") and seen.signature != "out of memory":
            file = fewest(file, lambda rest: (failure(rest) or ())[:2] == seen[:2])
            self._batch_failures[work(path, goal)] = file, seen
