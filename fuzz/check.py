"""Put the user's own sources through the oracles."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ..corpus.case import SUFFIXES, FamilyName
from ..corpus.errors import LowerdiffError
from ..corpus.finding import Finding
from ..corpus.runs import RunLog
from ..corpus.store import Store
from ..corpus.verdict import Tally
from .executors import map_tasks
from .family import load_family
from .reduction.triage import unreduced_finding
from .settings import Settings

SOURCE_LIMIT = 4 << 20
NESTING_LIMIT = 256
"""Of brackets. Deeper sources overflow the compilers' stacks, which is no fault worth a report."""

_FAMILIES: dict[str, FamilyName] = {suffix: name for name, suffix in SUFFIXES.items()}
_FOLDER_SUFFIXES = (*_FAMILIES, ".cu")
_BRACKETS = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|\'.\'|([({\[])|([)}\]])', re.DOTALL
)


class Checked(NamedTuple):
    tally: Tally
    findings: list[Finding]

    @property
    def outcome(self) -> str:
        """In a line."""
        found = [each for each in self.findings if each.symptom.kind != "hint"]
        titles = dict.fromkeys(f"{each.symptom.kind}: {each.cause.title}" for each in found)
        if titles:
            return "; ".join(titles)
        stages = self.tally.stages
        if not stages.get("functions") and not stages.get("executed"):
            reasons = [*self.tally.unchecked, *self.tally.not_run, "nothing to compare"]
            return f"not checked: {reasons[0]}"
        if self.tally.not_run:
            return f"no difference found in the IR, but not run: {next(iter(self.tally.not_run))}"
        ran = stages.get("executed") or stages.get("identical")
        return "no difference found" if stages.get("ir-unproven") and not ran else "the paths agree"


def family_of(path: Path) -> FamilyName:
    return _FAMILIES.get(path.suffix, "hip")


def read_source(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            source = file.read(SOURCE_LIMIT + 1)
    except OSError as error:
        raise LowerdiffError(f"cannot read {path}: {error.strerror}") from error
    return _within_limits(source, str(path))


def source_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and those in the folders named. Like lit, this skips Inputs folders."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = []
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if name != "Inputs"]
            found += [Path(folder, name) for name in names if name.endswith(_FOLDER_SUFFIXES)]
        if not found:
            raise LowerdiffError(f"{path} holds no {' or '.join(_FOLDER_SUFFIXES)} file")
        files += sorted(found)
    return list(dict.fromkeys(files))


def check_source(
    settings: Settings, source: str, path: Path | None = None, flags: Sequence[str] = ()
) -> Checked:
    family = load_family(settings)
    checked = Checked(Tally(), [])
    for case in family.read(_within_limits(source, "the source"), path, flags):
        [verdict] = family.examine([case])
        checked.tally.add(verdict.tally)
        checked.findings.extend(
            unreduced_finding(family, case, symptom, verdict) for symptom in verdict.symptoms
        )
    return checked


def check_file(settings: Settings, path: Path, flags: Sequence[str] = ()) -> Checked:
    settings = structs.replace(settings, family=family_of(path))
    return check_source(settings, read_source(path), path, flags)


def check_files(
    settings: Settings,
    paths: Sequence[Path],
    flags: Sequence[str],
    *,
    out: Path,
    jobs: int,
    command: str,
    report: Callable[[Path, Checked], None],
) -> RunLog:
    files = source_files(paths)
    for file in files:
        read_source(file)
    names: list[FamilyName] = sorted({family_of(file) for file in files})
    families = [load_family(structs.replace(settings, family=name)) for name in names]
    log = RunLog(
        Store.create(out),
        command=command,
        family=names[0],
        compiler="; ".join(family.compiler for family in families),
        device=", ".join(family.device for family in families),
    )
    results = map_tasks(check_file, [(settings, file, flags) for file in files], jobs)
    for file, checked in zip(files, results, strict=True):
        record(log, checked)
        report(file, checked)
    log.save("finished")
    return log


def record(log: RunLog, checked: Checked) -> None:
    log.run.tally.add(checked.tally)
    for finding in checked.findings:
        if finding.id in log.run.counts:
            log.count(finding.id)
        else:
            log.add(finding)


def _within_limits(source: str, name: str) -> str:
    if len(source) > SOURCE_LIMIT:
        raise LowerdiffError(f"{name} is larger than the limit of {SOURCE_LIMIT >> 20} MiB")
    if "\0" in source:
        raise LowerdiffError(f"{name} is not UTF-8 text")
    depth = 0
    for opening, closing in _BRACKETS.findall(source):
        depth = max(0, depth + bool(opening) - bool(closing))
        if depth > NESTING_LIMIT:
            raise LowerdiffError(f"{name} nests brackets deeper than the limit of {NESTING_LIMIT}")
    return source
