"""The `reduce` command: make a stored finding's program again from its seed, and shrink it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ...corpus import DEFAULT_OUT
from ...corpus.errors import LowerdiffError
from ...corpus.finding import Finding
from ...corpus.folder import read_finding
from ...corpus.settings import Settings
from ...corpus.store import Store
from ...lowering.flags import check_stored
from ...programs.avoided import Calibration
from ..families import family_type, load_family
from ..reduction.script import write_script
from ..triage.sorting import reduce_finding
from .replay import settings_for


class Reduction(NamedTuple):
    reduced: bool
    path: Path
    """The reduced finding's folder, or else the script for a text reducer."""
    message: str


def reduce_stored(settings: Settings, folder: Path, out: Path | None) -> Reduction:
    finding = read_finding(folder)
    smaller = _reduce_from_seed(settings, finding)
    if smaller is None:
        script = write_script(
            folder, finding, settings, out or Path("lowerdiff-reduce", finding.id)
        )
        why = "is reduced already" if finding.reduced else "has no program tree to shrink"
        message = f"{finding.id} {why}. For C-Vise or Shrink Ray, follow the top of {script}"
        return Reduction(False, script, message)
    parent = folder.resolve().parent
    store = Store.create(out or (parent.parent if parent.name == "findings" else DEFAULT_OUT))
    store.add(smaller)
    path = store.folder(smaller.id)
    lines = len(smaller.case.source.splitlines())
    return Reduction(True, path, f"{smaller.cause.title}\nReduced to {lines} lines in {path}")


def _reduce_from_seed(settings: Settings, finding: Finding) -> Finding | None:
    """None where the generator no longer gives the finding's source, or never did."""
    case = check_stored(finding.case)
    if not case.generated or case.seed is None:
        return None
    generating = family_type(case.family).settings_for_case(settings_for(settings, finding), case)
    family = load_family(generating)
    for avoided in _calibrations(generating):
        program = family.generate(case.seed, avoided)
        if family.case(program).source == case.source:
            if reduced := reduce_finding(family, program, finding.symptom):
                return reduced
            raise LowerdiffError(f"{finding.id} does not fail with this compiler")
    return None


def _calibrations(settings: Settings) -> Iterator[Calibration]:
    """The run may have had other paths beside the finding's, and avoided what those fail on."""
    yield load_family(settings).calibrate()
    try:
        family = load_family(structs.replace(settings, paths=("all",)))
    except LowerdiffError:  # this toolchain does not serve them all
        return
    yield family.calibrate()
