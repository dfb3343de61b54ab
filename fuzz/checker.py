"""Put one thing through the oracles from Python, and fail as a test would want.

A *subject* is a source string, a file, an example from a strategy, a case or a stored finding.
"""

import os
import secrets
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec import structs
lazy import hypothesis

from ..corpus.case import Case, FamilyName
from ..corpus.errors import LowerdiffError
from ..corpus.finding import Finding
from ..corpus.jobs import Job
from ..corpus.known import KnownIssues, read_known
from ..corpus.runs import RunLog
from ..corpus.settings import Settings
from ..corpus.store import Store
from ..corpus.verdict import EVERY_PATH, Decision, Tally, decided_by
from ..reports.status import Hit, judge
from ..reports.text import explain
from .errors import examine_or_err
from .example import Example
from .families import load_family
from .jobs.check import check_file, check_source
from .jobs.replay import replay_finding
from .jobs.sources import family_of
from .project import find_project
from .triage.causes import Causes, Checked
from .triage.sorting import FailingCase, finding_of, triage

Subject = str | Path | Example | Case | Finding


class PathsDisagree(AssertionError):
    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = findings


class NotCompared(AssertionError):
    """Something was undecided or could not be tried, which is not the same as agreement."""


class NotRunWarning(UserWarning):
    """The IR was compared, but the binaries could not be run."""


class Checker:
    """It never downloads a toolchain. With `out`, it stores what it finds there."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        known: Path | None = None,
        out: Path | None = None,
    ) -> None:
        self.settings = structs.replace(settings or Settings(), install=False)
        self.known: KnownIssues = read_known(known)
        self.out = out
        self.logs: dict[FamilyName, RunLog] = {}
        session = os.environ.get("PYTEST_XDIST_TESTRUNUID") or secrets.token_hex(8)
        self._job = Job("check", self.settings.allow_undecided, group=session)
        self._causes = Causes()

    def check(
        self, subject: Subject, *, flags: Sequence[str] = (), family: FamilyName = "hip"
    ) -> Checked:
        """The findings of every kind, known ones too, and a tally of what was checked."""
        if isinstance(flags, str) or (flags and not isinstance(subject, str | Path)):
            raise TypeError("flags are a list of strings, and go with a source string or a file")
        if isinstance(subject, Path):
            family = family_of(subject)
        elif not isinstance(subject, str):
            family = (subject if isinstance(subject, Case) else subject.case).family
        settings = structs.replace(self.settings, family=family)
        log = self._log(settings)
        match subject:
            case str():
                source = subject.removeprefix("\ufeff").replace("\r\n", "\n")
                checked = check_source(settings, source, None, flags)
            case Path():
                checked = check_file(settings, subject, flags)
            case Finding():
                checked = _replay(settings, subject)
            case Example():
                checked = self._examine(settings, subject.case, subject.program)
            case Case():
                checked = self._examine(settings, subject, None)
        if log:
            checked.record(log)
        return checked

    def assert_paths_agree(
        self, subject: Subject, *, flags: Sequence[str] = (), family: FamilyName = "hip"
    ) -> None:
        __tracebackhide__ = True
        self.judge(subject, self.check(subject, flags=flags, family=family))

    def judge(self, subject: Subject, checked: Checked) -> list[Finding]:
        """Raise unless the paths agree, and return the known issues that stood in the way."""
        __tracebackhide__ = True
        known = list(filter(self.known.match, checked.findings))
        # A stored finding of any kind is a test of that very symptom.
        failing = [each for each in checked.findings if each.symptom.failing or each is subject]
        unknown = [each for each in failing if each not in known]
        hits = [
            Hit(each.symptom.kind, each.cause.title, 1, each in unknown, each in known)
            for each in checked.findings
        ]
        status = judge([(self._job, checked.tally)], hits)
        if status.failing:
            raise PathsDisagree("\n\n".join(map(self._explain, unknown)), unknown)
        if status.shortfall:
            errors = [x for x in checked.findings if x.symptom.kind == "error" and x not in known]
            if isinstance(subject, Example) and not errors:
                _reject_example()
            if known and not errors and not checked.tally.undecided:
                return known
            message = f"the paths were not compared: {checked.outcome}"
            raise NotCompared("\n\n".join([message, *(each.symptom.detail for each in errors)]))
        for reason in checked.tally.not_run:
            warnings.warn(NotRunWarning(f"not run: {reason}"), stacklevel=3)
        return [each for each in known if each in failing or each.symptom.kind == "error"]

    def _log(self, settings: Settings) -> RunLog | None:
        family = load_family(settings)
        if self.out and settings.family not in self.logs:
            self.logs[settings.family] = RunLog(
                Store.create(self.out),
                command="pytest",
                job=self._job,
                family=settings.family,
                compiler=family.compiler,
                device=family.device,
            )
        return self.logs.get(settings.family)

    def _examine(self, settings: Settings, case: Case, program: object) -> Checked:
        family = load_family(settings)
        [verdict] = examine_or_err(family, [case])
        findings = []
        for symptom in verdict.symptoms:
            if program is not None and symptom.failing:
                failing = FailingCase(program, case, symptom)
                findings += triage(family, [failing], self._causes, verdict.tally)
            else:
                findings.append(finding_of(family, case, symptom, verdict))
        return Checked(verdict.tally, findings)

    def _explain(self, finding: Finding) -> str:
        log = self.logs.get(finding.case.family)
        return explain(finding) + (f"\n\nStored in {log.store.folder(finding.id)}" if log else "")


def configured(folder: Path, given: Mapping[str, Sequence[str]], out: Path | None) -> Checker:
    """A checker with the options of the project in `folder`, but for those that are `given`."""
    project = find_project(folder)

    def values(key: str) -> Sequence[str]:
        return given.get(key) or project.texts(key, multiple=key in ("path", "target"))

    def last(key: str) -> str | None:
        text = next(reversed(values(key)), None)
        # A test may change directory before the tool is first looked for.
        is_path = text and (key == "mlir" or "/" in text)
        return str(Path(text).expanduser().absolute()) if text and is_path else text

    named = {key.replace("-", "_"): last(key) for key in ("clang", "cir-clang", "mlir", "device")}
    fields = {
        **{key: value for key, value in named.items() if value},
        "paths": values("path"),
        "targets": values("target"),
        "allow_undecided": bool(given.get("allow-undecided")) or project.flag("allow-undecided"),
    }
    try:
        settings = msgspec.convert(fields, Settings)
    except msgspec.ValidationError as error:
        raise LowerdiffError(f"a lowerdiff option is wrong: {error}") from error
    known = last("known")
    out = out and Path(last("out") or out).absolute()
    return Checker(settings, known=Path(known) if known else None, out=out)


@cache
def project_checker(folder: Path) -> Checker:
    return configured(folder, {}, None)


def _replay(settings: Settings, finding: Finding) -> Checked:
    replayed = replay_finding(settings, finding)
    findings = [finding] if replayed.outcome == "fails" else []
    shown = Decision("undecided" if replayed.outcome == "unknown" else "agreed", replayed.reason)
    tally = Tally(stages={"cases": 1})
    tally.decide({EVERY_PATH: decided_by(each.symptom for each in findings) or shown})
    return Checked(tally, findings)


def _reject_example() -> None:
    """Have Hypothesis draw another. It fails the test itself if too few can be compared."""
    if hypothesis.currently_in_test_context():
        hypothesis.reject()
