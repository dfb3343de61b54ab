"""Keep calibrations between runs, and use of one only what the compiler still bears out."""

import hashlib
import os
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import Struct

from ...corpus.errors import LowerdiffError
from ...corpus.settings import Settings
from ...lowering.cache import cache_folder
from ...lowering.clang import Clang, find_clangs, open_clang
from ...lowering.hip import PATHS
from ...programs.avoided import Calibration
from ..families import load_family
from .classic import examine_classic
from .search import Examine, calibrate, still_failing, unforeseen

_GENERATOR = (
    "programs/*.py",
    "programs/cxx/**/*.py",
    "fuzz/calibration/search.py",
    "lowering/catalog.py",
)
_KEPT = 64


class _Cached(Struct):
    avoided: Calibration
    unforeseen: list[str]
    """What failed in spite of them when they were new. Calibrating again would not mend that."""


def calibration_of(settings: Settings) -> Calibration:
    """A compiler has two: one for every choice of paths with `cir`, and one for all the others.

    A wrapper script, or a pair of builds, starts from that of the clang whose front end is tested.
    Where that is not enough, how it fails is part of the key of its own calibration, because no
    file need change when a wrapper's behaviour does.
    """
    cir = "cir" in settings.chosen_paths(list(PATHS), list(PATHS)[:1])
    # No other option has a say.
    compilers = Settings(
        clang=settings.clang,
        cir_clang=settings.cir_clang if cir else None,
        install=settings.install,
        device="emulator",
    )
    classic, tested = find_clangs(compilers, needs_cir=cir)
    plain = _wrapped(tested, needs_cir=cir) or tested
    if cir:
        examine = load_family(compilers).examine
        alone = load_family(Settings(clang=plain.path, device="emulator")).examine
    else:
        examine, alone = partial(examine_classic, tested), partial(examine_classic, plain)
    shared = _cached(f"{cir} {plain.identity}", alone)
    if plain is tested and classic == tested:
        return shared.avoided  # its key holds every file that has a say
    avoided = still_failing(shared.avoided, examine)
    failures = unforeseen(avoided, examine)
    if failures in ([], shared.unforeseen):
        return avoided
    own = _cached(f"{cir} {classic.identity} {tested.identity} {failures}", examine)
    return still_failing(own.avoided, examine)


def _wrapped(clang: Clang, *, needs_cir: bool) -> Clang | None:
    def is_script(path: str) -> bool:
        with Path(path).open("rb") as file:
            return file.read(2) == b"#!"

    if is_script(clang.path) and (inner := clang.find_tool("clang")) and not is_script(inner):
        with suppress(LowerdiffError):  # such as a build without ClangIR
            return open_clang(inner, needs_cir=needs_cir)
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:24]


def _generator() -> str:
    here = Path(__file__).parents[2]
    files = [file for pattern in _GENERATOR for file in sorted(here.glob(pattern))]
    return "".join([version("lowerdiff"), *(file.read_text() for file in files)])


def _folder() -> Path:
    return cache_folder() / "calibrations"


def _cached(compiler: str, examine: Examine) -> _Cached:
    """One process calibrates, and any others wait."""

    def find() -> _Cached:
        avoided = calibrate(examine)
        return _Cached(avoided, unforeseen(avoided, examine))

    file = _folder() / f"{_digest(compiler + _generator())}.json"
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(file.parent, os.W_OK):
        return _read(file) or find()
    with FileLock(file.with_suffix(".lock")):
        calibration = _read(file) or find()
        with suppress(OSError):
            _write(file, calibration)
    return calibration


def _read(file: Path) -> _Cached | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=_Cached)
    return None


def _write(file: Path, calibration: _Cached) -> None:
    """Also marks it as used lately. The least lately used make room."""
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_bytes(msgspec.json.encode(calibration))
    draft.replace(file)
    for old in sorted(file.parent.glob("*.json"), key=os.path.getmtime)[:-_KEPT]:
        old.unlink()
        old.with_suffix(".lock").unlink(missing_ok=True)
