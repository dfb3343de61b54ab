"""The jobs on single programs: write them out, and reduce a stored one."""

from pathlib import Path

from msgspec import structs

from ..corpus.case import SUFFIXES, Case
from ..corpus.errors import LowerdiffError
from ..corpus.files import writing
from ..corpus.finding import Finding
from ..lowering.flags import check_stored
from .campaign.seeds import first_seed
from .family import load_family
from .reduction.triage import reduce_finding
from .settings import Settings


def write_cases(settings: Settings, seed: int, count: int, folder: Path) -> list[Path]:
    """The same programs that `run` takes for this seed, each with its flags in a comment."""
    family = load_family(settings)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        files = []
        for index in range(count):
            case = family.case(family.generate(first_seed(seed) + index))
            files.append(folder / f"case-{seed}-{index:05}{SUFFIXES[case.family]}")
            files[-1].write_text(_header(case) + case.source)
    return files


def reduce_stored(settings: Settings, finding: Finding) -> Finding | None:
    """None where the generator no longer gives the finding's source, or never did."""
    case = check_stored(finding.case)
    if not case.generated or case.seed is None:
        return None
    settings = structs.replace(
        settings,
        family=case.family,
        shape="call" if case.depth == "ir" else "kernel",
        targets=settings.targets or tuple(filter(None, [case.target])),
        run_all=finding.symptom.oracle == "reference",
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
