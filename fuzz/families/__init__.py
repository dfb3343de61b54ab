"""The seam between the jobs, which know no language, and a family of programs.

A *program* is a family's own tree, which the jobs never look into. A *case* is a program printed,
with its options and inputs.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from ...corpus.case import Case
from ...corpus.settings import Settings
from ...corpus.verdict import Symptom, Verdict
from ...programs.shrinker import Shrinker


class Family[Program](Protocol):
    @property
    def compiler(self) -> str:
        """The version of what is being tested."""
        ...

    @property
    def device(self) -> str: ...

    @property
    def block_size(self) -> int:
        """How many seeds, from a multiple of this number on, share their compile options."""
        ...

    @property
    def avoided(self) -> Mapping[str, str]:
        """The traits that ordinary cases keep clear of, each with how it was seen to fail."""
        ...

    @property
    def shrinker(self) -> Shrinker[Program]: ...

    def generate(self, seed: int) -> Program:
        """A pure function of the seed, the settings and the compiler."""
        ...

    def case(self, program: Program) -> Case: ...

    def read(self, source: str, path: Path | None, flags: Sequence[str]) -> list[Case]:
        """The cases in a user's source: one for each target, or each set of RUN line flags."""
        ...

    def examine(self, cases: Sequence[Case], focus: Symptom | None = None) -> list[Verdict]:
        """Put cases through the oracles, in as few tool calls as will do.

        With `focus`, the only question is whether that symptom shows, and all work that cannot
        answer it is left out.
        """
        ...


@cache
def load_family(settings: Settings) -> Family[Any]:
    """Find the family's toolchain and device, once for each process."""
    return import_module(f".{settings.family}.family", __name__).load(settings)
