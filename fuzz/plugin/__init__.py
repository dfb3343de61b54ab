"""The pytest plugin's hooks. pytest loads them in every project, so they import nothing of ours
until a test asks for it. `plugin_session` and `plugin_items` do the work.
"""

import inspect
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from .. import sessions

if TYPE_CHECKING:
    from ..checker import Checker
    from .session import Session

OPTIONS = {
    "clang": ("PATH", "the clang for both paths"),
    "cir-clang": ("PATH", "another build for the CIR path"),
    "mlir": ("DIR", "the folder that holds mlir-opt"),
    "target": ("GFX", "an AMDGPU target; may be repeated"),
    "device": ("NAME", "auto, emulator or hip"),
    "known": ("FILE", "known issues, which become strict xfails"),
    "out": ("DIR", "where findings and reports go (default: lowerdiff-out)"),
}
RUNS = "lowerdiff_runs"
"""The key under which an xdist worker hands its runs' ids to the controller."""
_SESSION = pytest.StashKey["Session"]()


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
        from .items import Collection

        config.pluginmanager.register(Collection(_session(config).checker))


@pytest.fixture(scope="session")
def lowerdiff(pytestconfig: pytest.Config) -> Checker:
    """Puts sources, examples and findings through lowerdiff's oracles."""
    return _checker(pytestconfig)


def pytest_itemcollected(item: pytest.Item) -> None:
    if not isinstance(item, pytest.Function) or not hasattr(item.function, "hypothesis"):
        return
    body = inspect.unwrap(getattr(item.function.hypothesis, "inner_test", item.function))
    names = body.__code__.co_names if inspect.isfunction(body) else ()
    if "assert_paths_agree" in names or "lowerdiff" in item.fixturenames:
        from .session import allow_for_compiling

        allow_for_compiling(item.function)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if runs := getattr(node, "workeroutput", {}).get(RUNS):
        _session(node.config).run_ids.update(runs)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    if used := session.config.stash.get(_SESSION, None):
        used.finish()


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if (used := config.stash.get(_SESSION, None)) and used.closing_line:
        terminalreporter.write_line(used.closing_line)


def _session(config: pytest.Config) -> Session:
    if _SESSION not in config.stash:
        from .session import Session

        config.stash[_SESSION] = Session(config)
    return config.stash[_SESSION]


def _checker(config: pytest.Config) -> Checker:
    return _session(config).checker
