"""Let a compile read no file of this machine, since its source may be a stranger's.

Clang opens all that a source names, from `#include` to `.incbin`, through a virtual file system.
An overlay that does not fall through to the real one leaves it only what the overlay lists.
"""

import json
from functools import cache
from pathlib import Path

from .clang import Clang
from .process import run_tool

_OVERLAY = "overlay.json"


def confine(clang: Clang, folder: Path) -> str:
    """A flag for `clang -cc1` in `folder`, under which it reads only that and its own headers."""
    visible = [str(folder.resolve()), *_own_headers(clang.path)]
    overlay = {
        "version": 0,
        "redirecting-with": "redirect-only",
        "use-external-names": False,
        "roots": [
            {"type": "directory-remap", "name": each, "external-contents": each} for each in visible
        ],
    }
    text = json.dumps(overlay, ensure_ascii=False)
    (folder / _OVERLAY).write_text(text, "utf-8", "surrogateescape")
    return f"-ivfsoverlay{_OVERLAY}"


def confined_driver(clang: Clang, folder: Path) -> list[str]:
    """The start of a driver's command. The flag is first, where no other takes it for a value."""
    return [clang.path, f"-Xclang={confine(clang, folder)}"]


@cache
def _own_headers(clang: str) -> list[str]:
    folder = Path(run_tool([clang, "-print-resource-dir"]).stdout.strip(), "include")
    return [str(folder)] if folder.is_absolute() else []
