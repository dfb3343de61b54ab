"""Known issues: a TOML file of findings that are counted, but do not fail a run.

    [[issue]]
    id = "crash-0123456789"         # or: pattern = "a regular expression"
    link = "https://..."
    note = "why it may wait"

The repros of accepted findings lie beside the file, in `<its stem>-repros/`, so that a run into an
empty folder can still tell when one is fixed.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from .errors import LowerdiffError
from .files import SIZE_LIMIT, write_atomically
from .finding import Finding
from .folder import Entry, Record
from .store import Store

_HEADER = re.compile(r"""^[ \t]*\[\[[ \t]*["']?issue["']?[ \t]*\]\]""", re.MULTILINE)
_ID = re.compile(r"[a-z]+(-[a-z]+)?-[0-9a-f]{10}")


class Issue(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    id: str = ""
    pattern: str = ""
    """Searched for in a finding's title and in its id."""
    link: str = ""
    note: str = ""

    def finds(self, finding: Finding | Record) -> bool:
        return any(re.search(self.pattern, text) for text in (finding.cause.title, finding.id))


class KnownIssues:
    def __init__(self, issues: Iterable[Issue] = (), path: Path | None = None) -> None:
        self.issues = tuple(issues)
        self.path = path
        self._by_id = {issue.id: issue for issue in self.issues if issue.id}
        self._patterns = [issue for issue in self.issues if issue.pattern]

    def match(self, finding: Finding | Record) -> Issue | None:
        by_id = None if finding.cause.may_be_several else self._by_id.get(finding.id)
        return by_id or next((each for each in self._patterns if each.finds(finding)), None)

    def unmatched_patterns(self, records: Iterable[Record]) -> list[str]:
        """Those that find none of the records, and no accepted finding."""
        records = [*records, *(entry.record for entry in self.repros)]
        return [each.pattern for each in self._patterns if not any(map(each.finds, records))]

    @cached_property
    def repros(self) -> list[Entry]:
        """The accepted findings that the file still lists."""
        entries = Store(_repro_folder(self.path)).entries() if self.path else []
        return [entry for entry in entries if self.match(entry.record)]


def read_known(path: Path | None) -> KnownIssues:
    return KnownIssues(_parse(_read(path), path), path) if path else KnownIssues()


def accept(path: Path, entries: Iterable[Entry], *, link: str = "", note: str = "") -> list[Entry]:
    """Append the findings that the file does not know yet, and return them."""
    text = _read(path) if path.exists() else ""
    known = KnownIssues(_parse(text, path))
    added = list({each.id: each for each in entries if not known.match(each.record)}.values())
    if not added and path.exists():
        return []
    tables = [
        "[[issue]]\n" + msgspec.toml.encode(issue).decode()
        for issue in (Issue(each.id, "", link, note or each.record.cause.title) for each in added)
    ]
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    text += (gap + "\n".join(tables)).replace("\n", "\r\n" if "\r\n" in text else "\n")
    _parse(text, path)  # Tables cannot follow an inline `issue = [...]`.
    repros = Store.create(_repro_folder(path))
    for entry in added:
        repros.add(entry.load())
    write_atomically(path.resolve(), text)
    return added


def _repro_folder(path: Path) -> Path:
    return path.with_name(f"{path.stem}-repros")


def _read(path: Path) -> str:
    """The text as it is, BOM and line ends included, since `accept` writes it back."""
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
        if len(data) > SIZE_LIMIT:
            raise LowerdiffError(f"{path} is larger than {SIZE_LIMIT >> 20} MiB")
        return data.decode()
    except OSError as error:
        raise LowerdiffError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LowerdiffError(f"{path}:{line}: this is not UTF-8, which TOML must be") from error


def _parse(text: str, path: Path) -> list[Issue]:
    text = text.removeprefix("\ufeff")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = min(error.lineno, len(text.splitlines()))
        raise LowerdiffError(f"{path}:{line}: {error}") from error
    except RecursionError as error:
        raise LowerdiffError(f"{path} is nested too deeply") from error
    for key, value in document.items():
        if key != "issue" or not isinstance(value, list):
            line = _line_of(key, text, 0)
            raise LowerdiffError(f"{path}:{line}: found `{key}` where `[[issue]]` should be")
    starts = [header.start() for header in _HEADER.finditer(text)]
    issues = []
    for number, table in enumerate(document.get("issue", [])):
        try:
            issues.append(_checked(msgspec.convert(table, Issue)))
        except ValueError as error:
            key = re.search(r"(?:field |at )`(?:\$\.)?([^`]*)`", str(error))
            start = starts[number] if number < len(starts) else 0
            line = _line_of(key[1] if key else "issue", text, start)
            raise LowerdiffError(f"{path}:{line}: issue {number + 1}: {error}") from error
    return issues


def _checked(issue: Issue) -> Issue:
    if bool(issue.id) == bool(issue.pattern):
        raise ValueError("give either an `id` or a `pattern`")
    if issue.id and not _ID.fullmatch(issue.id):
        raise ValueError(f"field `id` is {issue.id!r}, and ids look like 'crash-0123456789'")
    try:
        if issue.pattern and re.search(issue.pattern, ""):
            raise ValueError("field `pattern` matches the empty text, and would hide every finding")
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"field `pattern` is not a regular expression: {error}") from error
    return issue


def _line_of(key: str, text: str, start: int) -> int:
    """The first line from `start` on that sets the key, or opens a table of that name."""
    setting = re.compile(rf"""^[ \t\["']*{re.escape(key)}["' \t]*[=.\]]""", re.MULTILINE)
    found = setting.search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1
