"""A path is a list of steps. What is run, stored, shown and exported is the step's own command."""

import shlex
from typing import NamedTuple

from ..corpus.verdict import Stage


class Step(NamedTuple):
    """One tool call, from one artefact to the next."""

    stage: Stage
    tool: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return shlex.join([self.tool, *self.arguments])
