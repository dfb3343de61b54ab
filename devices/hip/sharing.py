"""Share a machine's GPUs among its lowerdiff processes, with locks that end when their holder does.

Each process holds a numbered *seat* for life, which spreads the processes evenly over the GPUs.
It waits for its *turn* on its GPU, so that a hang is never put down to another process's case.
"""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from io import FileIO
from pathlib import Path


def take_seat() -> tuple[int, FileIO]:
    """The lowest free seat, and the file that holds it while open."""
    number = 0
    while True:
        file = _lock_file(f"seat-{number}")
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return number, file
        file.close()
        number += 1


@contextlib.contextmanager
def turn(bus: str) -> Iterator[None]:
    with _lock_file(bus) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _lock_file(name: str) -> FileIO:
    path = Path(tempfile.gettempdir(), f"lowerdiff-gpu-{os.getuid()}-{name}.lock")
    return FileIO(os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600))
