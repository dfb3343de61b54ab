"""The small interface that generators draw from. Smaller answers mean simpler programs."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence


class Choices(ABC):
    @abstractmethod
    def below(self, limit: int) -> int: ...

    @abstractmethod
    def chance(self, probability: float) -> bool: ...

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def pick[T](self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]


class SeededChoices(Choices):
    """The back end for campaigns. Only `random()` is promised to be stable across Pythons."""

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random

    def below(self, limit: int) -> int:
        return int(self._random() * limit)

    def chance(self, probability: float) -> bool:
        return self._random() < probability
