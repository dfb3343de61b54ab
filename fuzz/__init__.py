"""Generators, the reducer and the jobs. The names below are lowerdiff's Python API.

    from lowerdiff.fuzz import assert_paths_agree, kernels

Each is imported on first use, since pytest loads this package in every project that has lowerdiff
installed.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..corpus.errors import LowerdiffError
    from ..corpus.folder import read_finding
    from .checker import Checker, PathsDisagree, assert_paths_agree
    from .hip.strategies import calls, kernels
    from .settings import Settings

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

_MODULES = {
    "Checker": ".checker",
    "LowerdiffError": "..corpus.errors",
    "PathsDisagree": ".checker",
    "Settings": ".settings",
    "assert_paths_agree": ".checker",
    "calls": ".hip.strategies",
    "kernels": ".hip.strategies",
    "read_finding": "..corpus.folder",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
