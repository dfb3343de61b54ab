"""The pytest plugin's hooks. pytest loads them in every project, so they import nothing of ours
until a test asks for it. `session` and `items` do the work.
"""

import os
import re
from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from .. import sessions
lazy from ..checker import Checker
lazy from .items import Collection
lazy from .session import Session, settings_for_compiling

OPTIONS = {
    "clang": ("PATH", "the clang for both paths"),
    "cir-clang": ("PATH", "another build for the CIR path"),
    "mlir": ("DIR", "the folder that holds mlir-opt"),
    "path": ("NAME", "cir, gisel, opt or all; may be repeated"),
    "target": ("GFX", "an AMDGPU target; may be repeated"),
    "device": ("NAME", "auto, emulator or hip"),
    "known": ("FILE", "known issues, which become strict xfails"),
    "out": ("DIR", "where findings and reports go (default: lowerdiff-out)"),
}
_RUNS = "lowerdiff_runs"
"""The key under which an xdist worker hands its runs' ids to the controller."""
_COMPILES = re.compile(rb"\bassert_paths_agree\b|\bdef \w+\([^)]*\blowerdiff\s*[,:)]")
_SESSION = pytest.StashKey["Session"]()


def __dir__() -> list[str]:
    """pytest fetches every name listed here, which would set off the lazy imports."""
    return [name for name in globals() if name.startswith(("pytest_", "lowerdiff"))]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lowerdiff", "differential compiler tests")
    group.addoption(
        "--lowerdiff",
        action="store_true",
        help="collect each .hip or .mlir file and each stored finding as a test",
    )
    group.addoption(
        "--lowerdiff-allow-undecided",
        action="append_const",
        const="true",
        help="count what is undecided as compared",
    )
    for name, (metavar, text) in OPTIONS.items():
        group.addoption(f"--lowerdiff-{name}", action="append", metavar=metavar, help=text)


def pytest_configure(config: pytest.Config) -> None:
    sessions.append(supply := partial(_checker, config))
    config.add_cleanup(partial(sessions.remove, supply))
    if config.getoption("lowerdiff"):
        config.pluginmanager.register(Collection(_session(config).checker))


@pytest.fixture(scope="session")
def lowerdiff(pytestconfig: pytest.Config) -> "Checker":  # noqa: UP037 (pytest would import it)
    """Puts sources, examples and findings through lowerdiff's oracles."""
    return _checker(pytestconfig)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """Hypothesis fixes a test's settings when its file is imported, which happens in here."""
    is_module = isinstance(collector, pytest.Module) and os.access(collector.path, os.R_OK)
    if not (is_module and _COMPILES.search(collector.path.read_bytes())):
        return (yield)
    with settings_for_compiling():
        return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if runs := getattr(node, "workeroutput", {}).get(_RUNS):
        _session(node.config).run_ids.update(runs)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    if used := session.config.stash.get(_SESSION, None):
        used.finish(_RUNS)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if (used := config.stash.get(_SESSION, None)) and used.closing_line:
        terminalreporter.write_line(used.closing_line)


def _session(config: pytest.Config) -> Session:
    if _SESSION not in config.stash:
        config.stash[_SESSION] = Session(config, OPTIONS)
    return config.stash[_SESSION]


def _checker(config: pytest.Config) -> Checker:
    return _session(config).checker
