"""Put the user's own sources through the oracles."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import structs

from ...corpus.case import Case, FamilyName
from ...corpus.files import storable
from ...corpus.jobs import Job
from ...corpus.runs import RunLog
from ...corpus.settings import Settings
from ...corpus.store import Store
from ...corpus.verdict import Tally
from ..errors import error_verdict, examine_or_err, symptom_of
from ..families import load_family
from ..triage.causes import Checked
from ..triage.sorting import finding_of
from ..workers.local import map_tasks
from .sources import family_of, read_source, source_files, within_limits


def check_source(
    settings: Settings, source: str, path: Path | None = None, flags: Sequence[str] = ()
) -> Checked:
    family = load_family(settings)
    checked = Checked(Tally(), [])
    for case in family.read(within_limits(source, "the source"), path, flags):
        [verdict] = examine_or_err(family, [case])
        checked.tally.add(verdict.tally)
        checked.findings.extend(
            finding_of(family, case, symptom, verdict) for symptom in verdict.symptoms
        )
    return checked


def check_file(settings: Settings, path: Path, flags: Sequence[str] = ()) -> Checked:
    settings = structs.replace(settings, family=family_of(path))
    return check_source(settings, read_source(path), path, flags)


def _check_or_err(settings: Settings, path: Path, flags: Sequence[str]) -> Checked:
    """A file of a folder that cannot be read costs only itself."""
    try:
        return check_file(settings, path, flags)
    except Exception as error:
        verdict = error_verdict(symptom := symptom_of(error))
    family = load_family(structs.replace(settings, family=family_of(path)))
    case = Case(family=family_of(path), source="// Not read\n", origin=storable(path.name))
    return Checked(verdict.tally, [finding_of(family, case, symptom, verdict)])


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
    for file in set(files) & set(paths):
        read_source(file)
    names: list[FamilyName] = sorted({family_of(file) for file in files})
    families = [load_family(structs.replace(settings, family=name)) for name in names]
    log = RunLog(
        Store.create(out),
        command=command,
        job=Job("check", settings.allow_undecided),
        family=names[0],
        compiler="; ".join(family.compiler for family in families),
        device=", ".join(family.device for family in families),
    )
    results = map_tasks(_check_or_err, [(settings, file, flags) for file in files], jobs)
    for file, checked in zip(files, results, strict=True):
        checked.record(log)
        report(file, checked)
    log.save("finished")
    return log
