"""Read files that may be a stranger's, and write files that a crash cannot leave half done."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from .errors import LowerdiffError

FORMAT = 2
"""The version of every stored record."""
SIZE_LIMIT = 64 << 20

Name = Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,99}\Z")]
"""Safe as the name of a file: it cannot lead out of its folder."""


class NewerFormatError(LowerdiffError):
    """A record that is not damaged, and so must never be replaced."""


class _Versioned(msgspec.Struct):
    format: int


def read_text(path: Path) -> str:
    """A plain file's text, without a BOM or carriage returns. Links and pipes are refused."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        cause = "it is a link" if error.errno == errno.ELOOP else error.strerror
        raise LowerdiffError(f"cannot read {path}: {cause}") from error
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or status.st_size > SIZE_LIMIT:
        os.close(descriptor)
        raise LowerdiffError(f"{path} is not a plain file of at most {SIZE_LIMIT >> 20} MiB")
    with open(descriptor, encoding="utf-8-sig", errors="replace") as file:  # noqa: PTH123
        return file.read()


def storable(name: object) -> str:
    """A path or a command line as text, whatever bytes the system has in it."""
    return os.fsencode(str(name)).decode(errors="replace")


def decode[T](text: str, kind: type[T], path: Path) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise LowerdiffError(f"{path} is damaged: {error}") from error


def decode_versioned[T](
    text: str, kind: type[T], path: Path, migrate: Callable[[dict[str, Any]], object] | None = None
) -> T:
    """`migrate` reshapes a record of an earlier format in place."""
    version = decode(text, _Versioned, path).format
    if version > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version}, and this lowerdiff reads {FORMAT}: upgrade lowerdiff"
        )
    if migrate and version < FORMAT:
        migrate(record := decode(text, dict[str, Any], path))
        text = encode(record)
    return decode(text, kind, path)


def encode(record: object) -> str:
    """JSON with one value a line, and keys in an order that does not change between runs."""
    return msgspec.json.format(msgspec.json.encode(record, order="deterministic")).decode() + "\n"


@contextlib.contextmanager
def writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LowerdiffError(f"cannot write to {place}: {error.strerror}") from error


def create(path: Path, text: str, *, sync: bool) -> None:
    with path.open("x", encoding="utf-8", errors="replace", newline="") as file:
        file.write(text)
        if sync:
            file.flush()
            os.fsync(file.fileno())


def write_atomically(path: Path, text: str, drafts: Path | None = None) -> None:
    """Readers see the old text or the new. A link at `path` is replaced, and not followed."""
    draft = (drafts or path.parent) / f".draft-{secrets.token_hex(8)}"
    with writing(path):
        try:
            create(draft, text, sync=True)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
