"""Keep control characters in file names, stored text and compiler output from the terminal."""

import io
import sys
from typing import Any, TextIO

from ..reports.text import printable


class _Filtered:
    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def write(self, text: str) -> int:
        return self.unfiltered.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


def filter_streams() -> None:
    """From here on, all that is printed is `printable`, whoever prints it."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            setattr(sys, name, _Filtered(stream))


def unfiltered(*, stderr: bool) -> TextIO:
    """For a writer that has escape sequences of its own, and filters its text itself."""
    stream = sys.stderr if stderr else sys.stdout
    return getattr(stream, "unfiltered", stream)
