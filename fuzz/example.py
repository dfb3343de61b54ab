"""What the Hypothesis strategies draw."""

from typing import Any

from ..corpus.case import Case


class Example:
    """Not a dataclass, of which Hypothesis would print every field, texels and all."""

    def __init__(self, program: Any, case: Case) -> None:
        self.program = program
        """The family's own tree, which the reducer needs."""
        self.case = case

    @property
    def source(self) -> str:
        return self.case.source

    def __repr__(self) -> str:
        options = " ".join((self.case.target, *self.case.flags))
        return f"<program of {len(self.source.splitlines())} lines, {options}>"
