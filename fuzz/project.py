"""`[tool.lowerdiff]` in the nearest pyproject.toml, which the commands and the plugin both obey."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.errors import LowerdiffError

_PATH_OPTIONS = frozenset({"clang", "cir-clang", "base-clang", "mlir", "known", "out"})
_PROGRAM_OPTIONS = frozenset({"clang", "cir-clang", "base-clang"})


class Project(NamedTuple):
    file: Path
    options: dict[str, Any]

    def texts(self, key: str, *, multiple: bool = False) -> list[str]:
        """An option's values as if typed, with each path taken from the file's own folder."""
        value = self.options.get(key, [])
        values = value if isinstance(value, list) and (multiple or not value) else [value]
        if not all(type(each) in (str, int, float) for each in values):
            raise LowerdiffError(f"{self.file}: {key} must be a string or a number")
        return [
            str(self.file.parent / Path(text).expanduser())
            if key in _PATH_OPTIONS and (key not in _PROGRAM_OPTIONS or "/" in text)
            else text
            for text in map(str, values)
        ]

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.options.get(key, False), bool):
            raise LowerdiffError(f"{self.file}: {key} must be true or false")
        return value


def find_project(folder: Path) -> Project:
    files = [each / "pyproject.toml" for each in (folder, *folder.parents)]
    if (file := next(filter(Path.is_file, files), None)) is None:
        return Project(files[0], {})
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig", errors="replace"))
    except tomllib.TOMLDecodeError as error:
        raise LowerdiffError(f"{file}: {error}") from error
    tools = document.get("tool", {})
    table = tools.get("lowerdiff", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise LowerdiffError(f"{file}: tool.lowerdiff must be a table")
    return Project(file, table)
