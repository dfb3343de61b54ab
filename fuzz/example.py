"""What the Hypothesis strategies draw."""

from dataclasses import dataclass
from typing import Any

from ..corpus.case import Case


@dataclass(frozen=True, repr=False)
class Example:
    program: Any
    """The family's own tree, which the reducer needs."""
    case: Case

    @property
    def source(self) -> str:
        return self.case.source

    def __repr__(self) -> str:
        # Hypothesis prints it on failure, where the reduced repro is the thing to read.
        options = " ".join((self.case.target, *self.case.flags))
        return f"<program of {len(self.source.splitlines())} lines, {options}>"
