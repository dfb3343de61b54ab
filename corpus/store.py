"""An output folder, which several processes may fill at once and any of them may die in.

    findings/<id>/   one folder a finding
    runs/<id>.json   one record a run
    .work/           the lock, drafts, and findings that are being replaced

A finding is written as a *draft* and renamed into place. A folder cannot be renamed over another,
so the one that it replaces is first *parked*. Whoever takes the lock after a crash puts it back.
"""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from .errors import LowerdiffError
from .files import Name, NewerFormatError, write_atomically, writing
from .finding import Finding
from .folder import Entry, read_entry, to_files, write_files
from .local_paths import shareable


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.findings = root / "findings"
        self.runs = root / "runs"
        self._work = root / ".work"
        self._draft = self._work / "draft"
        self._parked = self._work / "parked"
        for folder in (self.findings, self.runs, self._work, self._parked):
            if os.path.islink(folder):  # noqa: PTH114 (Path raises where the root is unreadable)
                raise LowerdiffError(f"{folder} is a link, and lowerdiff follows none in there")

    @classmethod
    def create(cls, root: Path) -> Store:
        """Open a folder to write to, and fail now if that cannot be done."""
        store = cls(root)
        with writing(root):
            for folder in (store.findings, store.runs, store._parked):
                folder.mkdir(parents=True, exist_ok=True)
        with store.locked():
            store.write(store._work / ".gitignore", "*\n")
        return store

    @classmethod
    def open(cls, root: Path) -> Store:
        """Open an output folder that is there already. Nothing is written."""
        store = cls(root)
        if not (os.path.isdir(store.findings) or os.path.isdir(store.runs)):  # noqa: PTH112
            raise LowerdiffError(f"{root} is not an output folder: it has no findings/ or runs/")
        return store

    def folder(self, finding_id: str) -> Path:
        return self.findings / msgspec.convert(finding_id, Name)

    def __contains__(self, finding_id: str) -> bool:
        with self._reading():
            return self._place(finding_id) is not None

    def ids(self) -> set[str]:
        with self._reading():
            return self._ids()

    def entries(self, ids: Iterable[str] | None = None) -> list[Entry]:
        """The records of all findings, or of those among `ids` that are here, in order of id."""
        with self._reading():
            found = (self._entry(each) for each in sorted(self._ids() if ids is None else ids))
            return [entry for entry in found if entry]

    def load(self, finding_id: str) -> Finding:
        with self._reading():
            if entry := self._entry(finding_id):
                return entry.load()
        raise LowerdiffError(f"{self.root} has no finding {finding_id}")

    def add(self, finding: Finding, *, overwrite: bool = False, sync: bool = True) -> bool:
        """Store a finding unless a repro as good is here, and say whether it was stored.

        `overwrite` is for a stored repro that has stopped failing though its cause lives on.
        Without `sync`, the finding survives our death but maybe not the machine's.
        """
        finding = shareable(finding)
        with self.locked():
            if not (overwrite or self._improves(finding)):
                return False
            place, parked = self.folder(finding.id), self._parked / finding.id
            try:
                self._draft.mkdir()
                write_files(self._draft, to_files(finding), sync=sync)
                if os.path.lexists(place):
                    place.rename(parked)
                self._draft.rename(place)
            finally:
                self._tidy()
            return True

    def write(self, path: Path, text: str) -> None:
        """Replace one file in the folder. The caller holds the lock."""
        write_atomically(path, text, self._work)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with writing(self.root):
            lock = os.open(self._work / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._tidy()
                yield
            finally:
                _release(lock)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            # A folder that came from git or an archive has no lock, and no writer either.
            with contextlib.suppress(OSError):
                lock = os.open(self._work / "lock", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                stack.callback(_release, lock)
                fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def _tidy(self) -> None:
        for name in names_in(self._parked):
            if os.path.lexists(self.findings / name):
                _remove(self._parked / name)
            else:
                (self._parked / name).rename(self.findings / name)
        for path in self._work.iterdir():
            if "draft" in path.name:
                _remove(path)

    def _ids(self) -> set[str]:
        return {
            name
            for folder in (self.findings, self._parked)
            for name in names_in(folder)
            if (folder / name).is_dir()
        }

    def _place(self, finding_id: str) -> Path | None:
        try:
            places = (self.folder(finding_id), self._parked / finding_id)
        except msgspec.ValidationError:
            raise LowerdiffError(f"{self.findings}: {finding_id!r} is no finding's id") from None
        return next((place for place in places if os.path.lexists(place)), None)

    def _entry(self, finding_id: str) -> Entry | None:
        if (place := self._place(finding_id)) is None:
            return None
        if place.is_symlink():
            raise LowerdiffError(f"{place} is a link, and lowerdiff follows none in there")
        entry = read_entry(place)
        if entry.id != finding_id:
            raise LowerdiffError(f"{place} holds the finding {entry.id}: give it that name")
        return entry

    def _improves(self, finding: Finding) -> bool:
        try:
            entry = self._entry(finding.id)
            stored = entry and entry.load()
        except NewerFormatError:
            raise
        except LowerdiffError:
            return True
        return stored is None or (stored != finding and _rank(finding) < _rank(stored))


def _rank(finding: Finding) -> tuple[bool, int, int, str, bytes]:
    """Lower is better. No two findings tie, so the order of arrival decides nothing."""
    case = finding.case
    inputs = len(msgspec.msgpack.encode(case.launches))
    whole = msgspec.msgpack.encode(finding, order="deterministic")
    return not finding.reduced, len(case.source), inputs, case.source, whole


def names_in(folder: Path) -> list[str]:
    """What a folder holds, but for hidden files. Git drops empty folders, so it may be missing."""
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]  # noqa: PTH208
    except FileNotFoundError:
        return []
    except OSError as error:
        raise LowerdiffError(f"cannot read {folder}: {error.strerror}") from error


def _release(lock: int) -> None:
    # Closing is not enough: a child that was forked meanwhile shares the lock.
    fcntl.flock(lock, fcntl.LOCK_UN)
    os.close(lock)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
