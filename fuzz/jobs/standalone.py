"""The jobs on single programs: write them out, and reduce a stored one."""

from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...corpus.files import writing
from ...corpus.finding import Finding
from ...corpus.folder import read_finding
from ...corpus.settings import Settings
from ...corpus.store import Store
from ...lowering.flags import check_stored
from ..families import load_family
from ..reduction.script import write_script
from ..triage.sorting import reduce_finding
from .run.seeds import first_seed


def write_cases(settings: Settings, seed: int, count: int, folder: Path) -> list[Path]:
    """The same programs that `run` takes for this seed, each with its flags in a comment."""
    family = load_family(settings)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        files = []
        for index in range(count):
            case = family.case(family.generate(first_seed(seed) + index))
            files.append(folder / f"case-{seed}-{index:05}{case.suffix}")
            files[-1].write_text(_header(case) + case.source)
    return files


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
    store = Store.create(
        out or (parent.parent if parent.name == "findings" else Path("lowerdiff-out"))
    )
    store.add(smaller)
    path = store.folder(smaller.id)
    lines = len(smaller.case.source.splitlines())
    return Reduction(True, path, f"{smaller.cause.title}\nReduced to {lines} lines in {path}")


def _reduce_from_seed(settings: Settings, finding: Finding) -> Finding | None:
    """None where the generator no longer gives the finding's source, or never did."""
    case = check_stored(finding.case)
    if not case.generated or case.seed is None:
        return None
    settings = structs.replace(
        settings, family=case.family, run_all=finding.symptom.oracle == "reference"
    )
    if case.family == "hip":
        shape = "call" if case.depth == "ir" else "kernel"
        settings = structs.replace(
            settings, shape=shape, targets=settings.targets or (case.target,)
        )
    family = load_family(settings)
    program = family.generate(case.seed)
    if family.case(program).source != case.source:
        return None
    if reduced := reduce_finding(family, program, finding.symptom):
        return reduced
    raise LowerdiffError(f"{finding.id} does not fail with this compiler")


def _header(case: Case) -> str:
    flags = [f"--offload-arch={case.target}", *case.flags] if case.target else []
    return f"// flags: {' '.join(flags)}\n" if flags else ""
