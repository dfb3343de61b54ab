"""Take a batch down both paths, one step at a time, and put each failure to the compile oracle."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Literal

from msgspec import structs

from ...corpus.verdict import Symptom
from ...lowering.batching import Failed, fewest, isolate
from ...lowering.hip import SIDES, Side
from ...lowering.hip_batch import Batch
from ...lowering.process import Finished
from ..diagnostics import Failure, classify
from .compile import judge

Stage = Literal["ir", "code"]
type Step[Product] = Callable[[Batch, Sequence[int]], Product | Failed[Finished]]


class Builds:
    def __init__(self, batches: Mapping[Side, Batch]) -> None:
        self.batches = batches
        self.symptoms: dict[int, Symptom] = {}
        self.batch_symptoms: dict[int, Symptom] = {}
        """Those that only a file of several members shows, by the first of them."""
        self.refused: dict[int, tuple[Stage, str]] = {}
        """Members that both paths turn down with a diagnostic: where, and classic's."""

    def both[Product](
        self, step: Step[Product], members: Sequence[int], stage: Stage, risky: Collection[int]
    ) -> list[tuple[Sequence[int], dict[Side, Product]]]:
        """The members that get through the step on both paths, with their two products.

        The `risky` ones are likely to fail on the CIR path, and are tried apart first.
        """
        results: dict[tuple[Side, tuple[int, ...]], Product | Failed[Finished]] = {}

        def attempt(side: Side, group: Sequence[int]) -> Product | Failed[Finished]:
            if (key := (side, tuple(group))) not in results:
                results[key] = step(self.batches[side], group)
            return results[key]

        def pair(group: Sequence[int]) -> dict[Side, Product] | Failed[None]:
            made = {side: attempt(side, group) for side in SIDES}
            return Failed(None) if any(isinstance(x, Failed) for x in made.values()) else made  # pyright: ignore

        cir = self._failures("cir", partial(attempt, "cir"), members, risky)
        sound = [member for member in members if member not in cir]
        classic = self._failures("classic", partial(attempt, "classic"), sound, ())
        classic |= self._failures("classic", partial(attempt, "classic"), list(cir), ())
        products, late = isolate([member for member in sound if member not in classic], pair)
        failures: dict[Side, dict[int, Failure]] = {"classic": classic, "cir": cir}
        for side in SIDES:
            failures[side] |= self._failures(side, partial(attempt, side), list(late), late)
        self._judge(stage, classic, cir)
        unexplained: list[tuple[Side, Sequence[int]]] = [
            (side, group)
            for (side, group), result in results.items()
            if isinstance(result, Failed) and failures[side].keys().isdisjoint(group)
        ]
        for side, group in sorted(unexplained, key=lambda each: len(each[1])):
            if self._note_batch(side, group, attempt, stage):
                break
        return products

    def _note_batch(
        self,
        side: Side,
        group: Sequence[int],
        attempt: Callable[[Side, Sequence[int]], object],
        stage: Stage,
    ) -> bool:
        """Keep a crash of a file whose members all compile, with as few of them as show it."""

        def failure(side: Side, group: Sequence[int]) -> Failure | None:
            result = attempt(side, group)
            again = partial(self.batches[side].symbolised, group)
            return classify(result.failure, again) if isinstance(result, Failed) else None

        seen = failure(side, group)
        # That a file of many runs out of time or memory is no fault of the compiler's.
        if (
            not seen
            or seen.kind not in ("crash", "invalid-ir")
            or seen.signature == "out of memory"
        ):
            return False
        group = fewest(group, lambda rest: (failure(side, rest) or ())[:2] == seen[:2])
        if symptom := judge(*(failure(each, group) for each in SIDES)):
            source = self.batches[side].source(group)
            self.batch_symptoms[group[0]] = structs.replace(symptom, stage=stage, batch=source)
        return True

    def only[Product](
        self, side: Side, step: Step[Product], members: Sequence[int]
    ) -> dict[int, Failure]:
        """The members that fail the step on one path, where many are expected to."""
        return self._failures(side, partial(step, self.batches[side]), members, members)

    def _failures[Product](
        self,
        side: Side,
        attempt: Callable[[Sequence[int]], Product | Failed[Finished]],
        members: Sequence[int],
        risky: Collection[int],
    ) -> dict[int, Failure]:
        suspects = [member for member in members if member in risky]
        _, calls = isolate(suspects, attempt, mostly_bad=True)
        if len(suspects) < len(members):
            calls |= isolate([member for member in members if member not in calls], attempt)[1]
        return {member: self._classify(side, member, call) for member, call in calls.items()}

    def _classify(self, side: Side, member: int, call: Finished) -> Failure:
        return classify(call, partial(self.batches[side].symbolised, [member]))

    def _judge(
        self, stage: Stage, classic: Mapping[int, Failure], cir: Mapping[int, Failure]
    ) -> None:
        for member in {*classic, *cir}:
            if symptom := judge(classic.get(member), cir.get(member)):
                self.symptoms[member] = structs.replace(symptom, stage=stage)
            else:
                self.refused[member] = stage, classic[member].signature
