"""The loop and its users. The names below are lowerdiff's Python API.

    from lowerdiff.fuzz import assert_paths_agree, kernels

Each is imported on first use, since pytest loads this package in every project that has lowerdiff
installed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

lazy from ..corpus.case import FamilyName
lazy from ..corpus.errors import LowerdiffError
lazy from ..corpus.folder import read_finding
lazy from ..corpus.settings import Settings
lazy from .checker import Checker, PathsDisagree, Subject, project_checker
lazy from .families.hip.strategies import calls, kernels

__all__ = [
    "Checker",
    "LowerdiffError",
    "PathsDisagree",
    "Settings",
    "assert_paths_agree",
    "calls",
    "kernels",
    "read_finding",
]

sessions: list[Callable[[], Checker]] = []
"""For each pytest session under way, innermost last, what gives its checker."""


def assert_paths_agree(
    subject: Subject, *, flags: Sequence[str] = (), family: FamilyName = "hip"
) -> None:
    """Raise PathsDisagree, with the reduced repro and the difference, for a failing finding."""
    __tracebackhide__ = True
    checker = sessions[-1]() if sessions else project_checker(Path.cwd())
    checker.assert_paths_agree(subject, flags=flags, family=family)
