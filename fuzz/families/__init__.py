"""The seam between the jobs, which know no language, and a family of programs.

A *program* is a family's own tree, which the jobs never look into. A *case* is a program printed,
with its options and inputs.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from ...corpus.case import Case, FamilyName
from ...corpus.finding import Cause, Finding
from ...corpus.settings import Settings
from ...corpus.verdict import Symptom, Verdict
from ...programs.avoided import Calibration
from ...programs.shrinker import Shrinker
from ..triage.causes import Checked

type Fails[Program] = Callable[[Sequence[Program]], list[bool]]
"""Whether each of some programs shows the symptom. A call costs a round of the reducer."""

type SweepPart = Callable[[Family[Any]], Checked]
"""A share of the sweep that one process can do alone."""


class Blame[Program](Protocol):
    """Tells causes apart by their traits, where they share a signature.

    A *trait* is a general description of a construct, such as "?: on a vector mask".
    """

    def cause(self, program: Program, symptom: Symptom, fails: Fails[Program]) -> Cause:
        """Name what is left in a reduced program."""
        ...

    def without(self, program: Program, cause: Cause) -> Program | None:
        """The program rid of that cause and of little else, or None if it lacks the traits."""
        ...


class Examiner[Program](Protocol):
    """As much of a family as reduction and triage need."""

    @property
    def compiler(self) -> str:
        """The version of what is being tested."""
        ...

    @property
    def device(self) -> str: ...

    @property
    def shrinker(self) -> Shrinker[Program]: ...

    @property
    def blame(self) -> Blame[Program] | None: ...

    def case(self, program: Program) -> Case: ...

    def examine(
        self, cases: Sequence[Case], focus: Symptom | None = None, *, path: str = ""
    ) -> list[Verdict]:
        """Put cases through the oracles, in as few tool calls as will do.

        With `focus`, the only question is whether that symptom shows, and all work that cannot
        answer it is left out. With `path`, the other paths may be.
        """
        ...

    def locate(self, finding: Finding) -> Finding:
        """The finding with the stage at fault, and the pass where one can be named."""
        ...


class Family[Program](Examiner[Program], Protocol):
    def __init__(self, settings: Settings) -> None: ...

    @property
    def paths(self) -> Sequence[str]:
        """Those that the settings choose."""
        ...

    @property
    def block_size(self) -> int:
        """How many seeds, from a multiple of this number on, share their compile options."""
        ...

    def calibrate(self) -> Calibration:
        """Ask the compiler what ordinary cases should keep clear of."""
        ...

    def generate(self, seed: int, avoided: Calibration = ()) -> Program:
        """A pure function of these and the settings."""
        ...

    def read(self, source: str, path: Path | None, flags: Sequence[str]) -> list[Case]:
        """The cases in a user's source: one for each target, or each set of RUN line flags."""
        ...

    def lacking(self) -> Calibration:
        """What the sweep must leave out, since the compiler does not have it."""
        ...

    def sweep_parts(self, lacking: Calibration) -> Sequence[SweepPart]: ...

    @staticmethod
    def settings_for_case(settings: Settings, case: Case) -> Settings:
        """Those with which a case's seed is likeliest to give it again."""
        ...

    @staticmethod
    def settings_for_base(settings: Settings, base_clang: str) -> Settings:
        """Those that test the base build in place of the patched one."""
        ...


def family_module(name: FamilyName, module: str) -> Any:
    return import_module(f".{name}.{module}", __name__)


def family_type(name: FamilyName) -> type[Family[Any]]:
    """The class, whose static methods need no toolchain."""
    return family_module(name, "family").FAMILY


@cache
def load_family(settings: Settings) -> Family[Any]:
    """Find the family's toolchain and device, once for each process."""
    return family_type(settings.family)(settings)
