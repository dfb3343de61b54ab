"""The `generate` command: write a run's programs as files."""

from pathlib import Path

from ...corpus.case import Case
from ...corpus.files import writing
from ...corpus.settings import Settings
from ..families import load_family
from .run.seeds import first_seed


def write_cases(settings: Settings, seed: int, count: int, folder: Path) -> list[Path]:
    """The same programs that `run` takes for this seed, each with its flags in a comment."""
    family = load_family(settings)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        files, avoided = [], family.calibrate()
        for index in range(count):
            case = family.case(family.generate(first_seed(seed) + index, avoided))
            files.append(folder / f"case-{seed}-{index:05}{case.suffix}")
            files[-1].write_text(_header(case) + case.source)
    return files


def _header(case: Case) -> str:
    flags = [f"--offload-arch={case.target}", *case.flags] if case.target else []
    return f"// flags: {' '.join(flags)}\n" if flags else ""
