"""Take a batch down both paths, one step at a time, and put each failure to the compile oracle."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

from msgspec import structs

from ...corpus.verdict import Symptom
from ...lowering.batching import Failed, isolate
from ...lowering.hip import SIDES, Side
from ...lowering.hip_batch import Batch
from ...lowering.process import Finished
from ...oracles.compile import judge
from ...oracles.diagnostics import Failure, classify

Stage = Literal["ir", "code"]
type Step[Product] = Callable[[Batch, Sequence[int]], Product | Failed[Finished]]


class Builds:
    def __init__(self, batches: Mapping[Side, Batch]) -> None:
        self.batches = batches
        self.symptoms: dict[int, Symptom] = {}
        self.refused: dict[int, tuple[Stage, str]] = {}
        """Members that both paths turn down with a diagnostic: where, and classic's."""

    def both[Product](
        self, step: Step[Product], members: Sequence[int], stage: Stage, troubled: Collection[int]
    ) -> Iterator[tuple[Sequence[int], dict[Side, Product]]]:
        """The members that get through the step on both paths, with their two products.

        The `troubled` ones are likely to fail on the CIR path, and are tried apart first.
        """
        made: dict[tuple[Side, tuple[int, ...]], Product] = {}

        def attempt(side: Side, group: Sequence[int]) -> Product | Failed[Finished]:
            if (side, tuple(group)) not in made:
                result = step(self.batches[side], group)
                if isinstance(result, Failed):
                    return result
                made[side, tuple(group)] = result
            return made[side, tuple(group)]

        cir = self._failures("cir", partial(attempt, "cir"), members, troubled)
        sound = [member for member in members if member not in cir]
        classic = self._failures("classic", partial(attempt, "classic"), sound, ())
        classic |= self._failures("classic", partial(attempt, "classic"), list(cir), ())
        self._judge(stage, classic, cir)
        pending = [[member for member in sound if member not in classic]]
        while group := pending.pop() if pending else None:
            results: dict[Side, Product | Failed[Finished]] = {
                side: attempt(side, group) for side in SIDES
            }
            products: dict[Side, Product] = {
                side: each for side, each in results.items() if not isinstance(each, Failed)
            }
            if len(products) == len(SIDES):
                yield group, products
            elif len(group) > 1:
                # Each compiles alone, so it is their number that the compiler cannot take.
                pending += [group[len(group) // 2 :], group[: len(group) // 2]]
            else:
                self._judge(
                    stage, *(self._classified(side, group[0], results[side]) for side in SIDES)
                )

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
        troubled: Collection[int],
    ) -> dict[int, Failure]:
        suspects = [member for member in members if member in troubled]
        _, calls = isolate(suspects, attempt, mostly_bad=True)
        if len(suspects) < len(members):
            calls |= isolate([member for member in members if member not in calls], attempt)[1]
        return {member: self._classify(side, member, call) for member, call in calls.items()}

    def _classified(self, side: Side, member: int, result: object) -> dict[int, Failure]:
        failed = isinstance(result, Failed)
        return {member: self._classify(side, member, result.failure)} if failed else {}

    def _classify(self, side: Side, member: int, call: Finished) -> Failure:
        return classify(call, partial(self.batches[side].symbolised, member))

    def _judge(
        self, stage: Stage, classic: Mapping[int, Failure], cir: Mapping[int, Failure]
    ) -> None:
        for member in {*classic, *cir}:
            if symptom := judge(classic.get(member), cir.get(member)):
                self.symptoms[member] = structs.replace(symptom, stage=stage)
            else:
                self.refused[member] = stage, classic[member].signature
