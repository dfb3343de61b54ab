"""Find the user's source files, and read them."""

import os
import re
import stat
from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path

from ...corpus.case import SUFFIXES, FamilyName
from ...corpus.errors import LowerdiffError

SOURCE_LIMIT = 4 << 20
NESTING_LIMIT = 256
"""Of brackets. Deeper sources overflow the compilers' stacks, which is no fault worth a report."""

_FAMILIES: dict[str, FamilyName] = {suffix: name for name, suffix in SUFFIXES.items()}
_FOLDER_SUFFIXES = (*_FAMILIES, ".cu")
_BRACKETS = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|\'.\'|([({\[])|([)}\]])', re.DOTALL
)


def family_of(path: Path) -> FamilyName:
    return _FAMILIES.get(path.suffix.lower(), "hip")


def is_source(path: Path, suffixes: Collection[str] = _FAMILIES) -> bool:
    """By its name alone. macOS's `._x` files and editors' `.#x` locks only look like sources."""
    return path.suffix.lower() in suffixes and not path.name.startswith(("._", ".#"))


def read_source(path: Path) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace", opener=_open_at_once) as file:
            source = file.read(SOURCE_LIMIT + 1)
    except OSError as error:
        cause = error.strerror
        if isinstance(error, FileNotFoundError) and path.is_symlink():
            cause = "it is a broken link"
        raise LowerdiffError(f"cannot read {path}: {cause}") from error
    return within_limits(source, str(path))


def _open_at_once(path: str, flags: int) -> int:
    """A pipe may never end, and a second read of it would find it empty."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        return descriptor
    os.close(descriptor)
    raise LowerdiffError(f"cannot read {path}: it is not a plain file")


def source_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and those in the folders named. Like lit, this skips Inputs folders.

    What cannot be read is listed too, a subfolder included, so that `read_source` says why.
    """
    files: dict[str, Path] = {}
    for path in paths:
        found = _sources_in(path) if path.is_dir() else [path]
        if not found:
            raise LowerdiffError(f"{path} holds no {' or '.join(_FOLDER_SUFFIXES)} file")
        for file in found:
            files.setdefault(_identity(file), file)
    return list(files.values())


def _identity(file: Path) -> str:
    """Two links to one file are one source, but each broken link is a fault of its own."""
    return os.path.realpath(file) if file.exists() else f"{file.absolute()}\0"


def _sources_in(root: Path) -> list[Path]:
    """Each file once, by a way without links where it has one."""
    found: list[Path] = []
    seen: set[Path] = set()
    pending = deque([root])
    while pending:
        folder = pending.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            found.append(folder)
            continue
        for entry in entries:
            path = Path(entry)
            if _may_be_folder(entry):
                # A link up the tree would bring in all that lies beside the folder too.
                if entry.name != "Inputs" and not real.is_relative_to(path.resolve()):
                    (pending.append if entry.is_symlink() else pending.appendleft)(path)
            elif is_source(path, _FOLDER_SUFFIXES):
                found.append(path)
    once: dict[str, Path] = {}
    for file in sorted(found, key=os.path.islink):
        once.setdefault(_identity(file), file)
    return sorted(once.values())


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError as error:
        # A link that we may not follow could lead to sources. One that loops leads nowhere.
        return isinstance(error, PermissionError)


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
