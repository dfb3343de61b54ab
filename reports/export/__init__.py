"""Turn one finding into the files that a maintainer wants: tests, a script and a bug report."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ...corpus.errors import LowerdiffError
from ...corpus.files import write_atomically, writing
from ...corpus.finding import Finding
from ...corpus.folder import to_files
from ...corpus.local_paths import shareable
from ...lowering.flags import check_names, check_stored
from . import bug_report
from .seam import Repro, Tools, fill


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    notes: list[str]


def export(
    finding: Finding, folder: Path, *, clang: str | None = None, mlir: str | None = None
) -> Exported:
    if finding.symptom.kind == "error":
        raise LowerdiffError(
            f"{finding.id} is a case that could not be tried, and no fault of the compiler's: "
            "there is nothing to export"
        )
    finding = shareable(finding)
    symptom = finding.symptom
    check_stored(finding.case)
    check_names([symptom.function, symptom.launch.kernel if symptom.launch else ""])
    family = import_module(f".{finding.case.family}", __package__)
    repro: Repro = family.repro(finding, Tools(clang, mlir))
    name = re.sub(r"\W", "_", finding.id)
    files = repro.files | {
        "report.md": bug_report.render(shareable(repro.finding or finding), repro),
        f"test_{name}.py": fill("test.py", id=finding.id, name=name),
    }
    copy = folder / finding.id
    if copy.is_symlink():
        raise LowerdiffError(f"{copy} is a link, and lowerdiff follows none in there")
    with writing(folder):
        copy.mkdir(parents=True, exist_ok=True)
        for file, text in to_files(finding).items():
            write_atomically(copy / file, text)
        for file, text in files.items():
            write_atomically(folder / file, text)
            if file.endswith(".sh"):
                (folder / file).chmod(0o755)
    return Exported([*(folder / file for file in files), copy], repro.notes)
