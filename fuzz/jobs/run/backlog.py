"""The failing seeds that wait for a worker, in one queue for each symptom key."""

from collections import Counter
from collections.abc import Hashable

from .tasks import FailingSeed

QUEUE_LIMIT = 256
"""No more cases are made while a queue is longer."""
SEEDS_A_TASK = 24


class Backlog:
    """Seeds with one key mostly share a cause, so few workers take them at a time: the later ones
    are cheap to sort once the first has been reduced.
    """

    def __init__(self) -> None:
        self.queues: dict[Hashable, list[FailingSeed]] = {}
        self._under_way: Counter[Hashable] = Counter()
        self._served: Counter[Hashable] = Counter()

    @property
    def crowded(self) -> bool:
        return any(len(queue) > QUEUE_LIMIT for queue in self.queues.values())

    def add(self, each: FailingSeed) -> None:
        self.queues.setdefault(each.symptom.key, []).append(each)

    def take(self, slots: int) -> list[FailingSeed]:
        """The next seeds to triage, if any may be. `finish` must hear of them afterwards."""
        ready = [key for key in self.queues if self._under_way[key] < self._width(key, slots)]
        if not ready:
            return []
        key = min(
            ready, key=lambda key: (not self.queues[key][0].symptom.failing, self._served[key])
        )
        queue = self.queues.pop(key)
        if rest := queue[SEEDS_A_TASK:]:
            self.queues[key] = rest
        self._under_way[key] += 1
        self._served[key] += 1
        return queue[:SEEDS_A_TASK]

    def finish(self, failing: list[FailingSeed]) -> None:
        self._under_way[failing[0].symptom.key] -= 1

    def _width(self, key: Hashable, slots: int) -> int:
        queue = self.queues[key]
        if queue[0].symptom.names_cause:
            return 1
        return min(slots, 1 + len(queue) // SEEDS_A_TASK // 2)
