"""Named features. Each case draws a subset, so that none crowds out the rest: swarm testing."""

from collections.abc import Iterable, Mapping

from ..corpus.errors import LowerdiffError
from .choices import Choices


class Features(dict[str, float]):
    """Those of one family, each with the share of cases in which it is on."""

    def __init__(self, shares: Mapping[str, float]) -> None:
        super().__init__(shares)
        self._listed = len(shares)

    def declare(self, name: str, share: float) -> str:
        """Add a construct's feature from its own file: `GOTO = FEATURES.declare("goto", 0.2)`."""
        if name in self:
            raise ValueError(f"the feature {name!r} is declared twice")
        self[name] = share
        # What a seed draws must not depend on the order in which files were imported.
        for each in sorted(list(self)[self._listed :]):
            self[each] = self.pop(each)
        return name

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self:
                raise LowerdiffError(f"{name!r} is not a feature: choose from {', '.join(self)}")

    def draw(self, choices: Choices, always: Iterable[str], never: Iterable[str]) -> set[str]:
        drawn = {name for name, share in self.items() if choices.chance(share)}
        return drawn.union(always).difference(never)
