"""What a family tells the reducer about its programs.

An *edit* is one change that may make a program simpler. The reducer never looks into one. It tries
many side by side, and then has all that kept the symptom applied together.

A *pass* offers the edits of one sort, the most promising first.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Protocol

from ..corpus.verdict import Kind, Symptom

type Pass[Program] = Callable[[Program, Symptom], Iterable[Hashable]]
"""Gets the symptom as this very program showed it, outputs and all. An edit that equals one that
has lost the symptom is not tried again until all the passes start over."""


class Shrinker[Program](Protocol):
    @property
    def spoiling_kinds(self) -> frozenset[Kind]:
        """The symptoms that stop a whole batch, so that a case with one needs a call to itself."""
        ...

    def passes(self, symptom: Symptom) -> Sequence[Pass[Program]]:
        """The big cuts first. Each pass runs until it is stuck, and the list until all are."""
        ...

    def apply(self, program: Program, edits: Sequence[Any]) -> Program | None:
        """The edited program, valid and fully defined, or None if there is no such program.

        The edits were all offered for `program`. Where two clash, the earlier one wins.
        """
        ...

    def size(self, program: Program) -> tuple[int, ...]:
        """An edit counts only if it lowers this."""
        ...

    def tidy(self, program: Program) -> Program:
        """The same program, as a person would have written it."""
        ...
