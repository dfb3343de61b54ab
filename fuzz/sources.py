"""Find the user's source files, and read them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..corpus.case import SUFFIXES, FamilyName
from ..corpus.errors import LowerdiffError

SOURCE_LIMIT = 4 << 20
NESTING_LIMIT = 256
"""Of brackets. Deeper sources overflow the compilers' stacks, which is no fault worth a report."""

_FAMILIES: dict[str, FamilyName] = {suffix: name for name, suffix in SUFFIXES.items()}
_FOLDER_SUFFIXES = (*_FAMILIES, ".cu")
_BRACKETS = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|\'.\'|([({\[])|([)}\]])', re.DOTALL
)


def family_of(path: Path) -> FamilyName:
    return _FAMILIES.get(path.suffix, "hip")


def read_source(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            source = file.read(SOURCE_LIMIT + 1)
    except OSError as error:
        raise LowerdiffError(f"cannot read {path}: {error.strerror}") from error
    return within_limits(source, str(path))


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


def within_limits(source: str, name: str) -> str:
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
