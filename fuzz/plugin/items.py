"""What `--lowerdiff` collects: a test for each source file, and one for each stored finding.

A known issue is a strict xfail. The test xfails only if known issues are all that is wrong with
it, and it fails once a known issue that was seen in it has gone.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ...corpus.errors import LowerdiffError
from ...corpus.finding import Finding
from ...corpus.folder import RECORD, Entry, read_finding
from ...corpus.local_paths import local_path
from ...corpus.store import Store
from ...reports.text import one_line, printable
from ..checker import Checker, NotCompared, PathsDisagree
from ..jobs.sources import is_source, read_source
from ..triage.causes import Checked


class Collection:
    def __init__(self, checker: Checker) -> None:
        self.checker = checker

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """What earlier sessions found is no test, unless the user names that folder."""
        return True if collection_path == self.checker.out else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        is_test = is_source(file_path) and file_path.parent.name != "Inputs"
        is_repro = file_path.with_name(RECORD).exists() and not parent.session.isinitpath(file_path)
        if file_path.name == RECORD or (is_test and not is_repro):
            return _File.from_parent(parent, path=file_path, collection=self)
        return None

    def known_in(self, path: Path) -> set[str]:
        """The known issues that were found in this file."""
        return {
            entry.id
            for entry in self._known_by_name.get(path.name, ())
            if local_path(entry.record.case.origin).resolve() == path.resolve()
            or entry.source() == read_source(path)
        }

    @cached_property
    def _known_by_name(self) -> dict[str, list[Entry]]:
        known, out = self.checker.known, self.checker.out
        stored = Store(out).entries() if out and known.issues else []
        # A pattern is about no one file, and so promises nothing of it.
        listed = {issue.id for issue in known.issues}
        by_name: dict[str, list[Entry]] = {}
        for entry in (*known.repros, *stored):
            if entry.id in listed and entry.record.symptom.failing:
                by_name.setdefault(Path(entry.record.case.origin).name, []).append(entry)
        return by_name


class _File(pytest.File):
    def __init__(self, *, collection: Collection, **options: Any) -> None:
        super().__init__(**options)
        self._collection = collection

    def collect(self) -> Iterator[pytest.Item]:
        name = "replay" if self.path.name == RECORD else "paths_agree"
        yield _Item.from_parent(self, name=name, collection=self._collection)


class _Item(pytest.Item):
    def __init__(self, *, collection: Collection, **options: Any) -> None:
        super().__init__(**options)
        self._collection, self._checker = collection, collection.checker

    def runtest(self) -> None:
        subject = read_finding(self.path.parent) if self.path.name == RECORD else self.path
        checked = self._checker.check(subject)
        if harmless := _harmless_obstacle(subject, checked):
            pytest.xfail(one_line(f"{harmless.symptom.kind}: {harmless.cause.title}"))
        if known := self._checker.judge(subject, checked):
            pytest.xfail("; ".join(map(self._reason, known)))
        if isinstance(subject, Finding):
            expected = {subject.id} if self._checker.known.match(subject) else set()
        else:
            expected = self._collection.known_in(subject)
        if expected:
            names = ", ".join(sorted(expected))
            pytest.fail(f"[XPASS(strict)] {names} is fixed: take it out of the known issues", False)

    def _reason(self, finding: Finding) -> str:
        issue = self._checker.known.match(finding)
        return one_line(f"known: {finding.cause.title} {issue.link if issue else ''}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, PathsDisagree | NotCompared | LowerdiffError):
            return printable(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.parent.name if self.path.name == RECORD else self.path.name


def _harmless_obstacle(subject: Finding | Path, checked: Checked) -> Finding | None:
    """An NYI, or a stored hint that still shows. It fails no run, but neither is it a pass."""
    worse = ("error", "undecided")
    if any(map(checked.tally.outcomes.get, worse)) or any(
        x.symptom.failing for x in checked.findings
    ):
        return None
    obstacles = (each for each in checked.findings if each.symptom.kind == "nyi" or each is subject)
    return next(obstacles, None)
