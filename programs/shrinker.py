"""What a family tells the reducer about its programs.

An *edit* is one change that may make a program simpler. The reducer never looks into one. It tries
many side by side, and then has all that kept the symptom applied together.

A *pass* offers the edits of one sort, the most promising first.

A *trait* is a general description of a construct, such as "?: on a vector mask". The traits that
survive reduction are the ones to blame.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Protocol

from ..corpus.finding import Cause
from ..corpus.verdict import Kind, Symptom

type Pass[Program] = Callable[[Program, Symptom], Iterable[Hashable]]
"""Gets the symptom as this very program showed it, outputs and all. An edit that equals one that
has lost the symptom is not tried again until all the passes start over."""

type Probe[Program] = Callable[[Sequence[Program]], list[bool]]
"""Whether each of some programs shows the symptom. A call costs a round."""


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

    def cause(self, program: Program, symptom: Symptom, fails: Probe[Program]) -> Cause:
        """Name what is left in a reduced program. Only asked where the signature cannot."""
        ...

    def without(self, program: Program, cause: Cause) -> Program | None:
        """The program rid of that cause and of little else, or None if it lacks the traits."""
        ...
