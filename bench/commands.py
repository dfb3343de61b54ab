"""Everything else that a user calls, at the usual size and at ten times that."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .meter import Cost, cost, lowerdiff, print_rows

_SOURCES = sorted((Path(__file__).parents[1] / "tests" / "cases" / "agreeing").glob("*.hip"))
_PROPERTY = """
from hypothesis import given, settings
from lowerdiff.fuzz import assert_paths_agree, calls

@settings(max_examples={examples}, derandomize=True, deadline=None, database=None)
@given(calls())
def test_calls(case):
    assert_paths_agree(case)
"""


def measure(quick: bool) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            ("--help", _best(lambda: lowerdiff("--help"))),
            ("check, one file", _best(lambda: lowerdiff("check", _SOURCES[0], cwd=folder))),
            *(_check(folder, files) for files in ((50,) if quick else (50, 500))),
            ("replay, the shipped corpus", lowerdiff("replay")),
            *(_property(folder, examples) for examples in ((20,) if quick else (20, 200))),
            *_pytest_start(folder),
        ]
    return [
        (label, f"{each.clock:.2f} s by the clock, {each.cpu:.2f} CPU-s") for label, each in rows
    ]


def _best(command: Callable[[], Cost]) -> Cost:
    return min(command() for _ in range(5))


def _check(folder: Path, files: int) -> tuple[str, Cost]:
    suite = folder / f"suite-{files}"
    suite.mkdir()
    for number in range(files):
        source = _SOURCES[number % len(_SOURCES)].read_text()
        (suite / f"{number}.hip").write_text(source.replace("void k(", f"void k{number}("))
    return f"check, {files} files", lowerdiff("check", suite, cwd=folder)


def _pytest(folder: Path, text: str, *options: str) -> Cost:
    (folder / "test_it.py").write_text(text)
    result = cost(sys.executable, "-m", "pytest", "-q", "test_it.py", *options, cwd=folder)
    assert "1 passed" in result.stdout, result.stdout
    return result


def _property(folder: Path, examples: int) -> tuple[str, Cost]:
    return f"a Hypothesis test, {examples} calls", _pytest(
        folder, _PROPERTY.format(examples=examples)
    )


def _pytest_start(folder: Path) -> list[tuple[str, Cost]]:
    text = "def test_it(): assert 1 + 1 == 2"
    return [
        ("pytest elsewhere, with the plugin", _best(lambda: _pytest(folder, text))),
        ("pytest elsewhere, without it", _best(lambda: _pytest(folder, text, "-pno:lowerdiff"))),
    ]


if __name__ == "__main__":
    print_rows(measure(quick="--quick" in sys.argv))
