"""Keep the user's home and temporary folders out of findings, which are sent to other people."""

import os
import re
import tempfile
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from .files import storable
from .finding import Finding

_HOME, _TEMPORARY = "~", "$TMPDIR"
# A path starts a word, or follows a URL's slashes, an option such as -I, or an escaped quote in IR.
_START = r"(?:(?<![\w./~-])|(?<=//)|(?<=-[A-Z])|(?<=\\22)|(?<=-include|-isystem)|(?<=-iquote))"
_SCRATCH = re.compile(r"\$TMPDIR/lowerdiff-\w+/tmp\w+(/?)")
# Elsewhere in a source, a slash divides.
_TEXT_IN_SOURCE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|'\\?.'|"(?:\\.|[^"\\\n])*"|(?<=<)/[^\n<>]*>""", re.DOTALL
)
_IR_STRING = re.compile(r'(\bc"[^"]*")')


def without_local_paths(text: str) -> str:
    """With `~` and `$TMPDIR` for the two folders, and without our own scratch folders."""
    for pattern, name in _patterns(*_folders().values()):
        text = pattern.sub(name, text)
    return _SCRATCH.sub(lambda found: "" if found[1] else ".", text)


def local_path(origin: str) -> Path:
    """The file on this machine that a stored origin names."""
    first, _, rest = origin.partition("/")
    folder = _folders().get(first)
    return Path(folder, rest) if folder else Path(origin)


def shareable(finding: Finding) -> Finding:
    """The finding as it is stored and exported. What its id was made from stays as it is."""
    case, symptom, clean = finding.case, finding.symptom, without_local_paths
    # A path that climbs may come down again through the home folder.
    climbs = case.origin.startswith("../")
    origin = os.path.normpath(Path(storable(Path.cwd()), case.origin)) if climbs else case.origin
    return replace(
        finding,
        cause=replace(finding.cause, title=clean(finding.cause.title)),
        symptom=replace(symptom, detail=clean(symptom.detail)),
        case=replace(
            case,
            source=_TEXT_IN_SOURCE.sub(lambda found: clean(found[0]), case.source),
            flags=tuple(map(clean, case.flags)),
            origin=case.origin if clean(origin) == origin else clean(origin),
        ),
        compiler=clean(finding.compiler),
        commands={name: list(map(clean, lines)) for name, lines in finding.commands.items()},
        ir={name: _clean_ir(text) for name, text in finding.ir.items()},
        extras={name: clean(text) for name, text in finding.extras.items()},
    )


def _clean_ir(ir: str) -> str:
    """The length of a constant is in its type, so there the path is overwritten in place."""
    parts = _IR_STRING.split(ir)
    parts[::2] = map(without_local_paths, parts[::2])
    for pattern, _ in _patterns(*_folders().values()):
        parts[1::2] = [pattern.sub(_blank, part) for part in parts[1::2]]
    return "".join(parts)


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"\\[0-9A-F]{2}|.", "_", found[0])


def _folders() -> dict[str, str]:
    return {_HOME: os.path.expanduser("~"), _TEMPORARY: tempfile.gettempdir()}  # noqa: PTH111


@cache
def _patterns(home: str, temporary: str) -> list[tuple[re.Pattern[str], str]]:
    """The longest first, since one folder may lie in the other."""
    names = {
        spelling: name
        for folder, name in ((temporary, _TEMPORARY), (home, _HOME))
        for path in (folder.rstrip("/"), os.path.realpath(folder).rstrip("/"))
        if path.startswith("/")
        for spelling in (storable(path), _as_in_ir(path))
    }
    return [
        (re.compile(rf"{_START}{re.escape(spelling)}(?![\w.-])"), names[spelling])
        for spelling in sorted(names, key=len, reverse=True)
    ]


def _as_in_ir(path: str) -> str:
    return re.sub(
        r'[^ -~]|"', lambda found: f"\\{ord(found[0]):02X}", os.fsencode(path).decode("latin-1")
    )
