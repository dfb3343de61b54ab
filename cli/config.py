"""Defaults for options, from `[tool.lowerdiff]` in the nearest pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Any

from ..corpus.errors import LowerdiffError

_PATH_OPTIONS = frozenset({"clang", "cir-clang", "base-clang", "mlir", "known", "out"})
_PROGRAM_OPTIONS = frozenset({"clang", "cir-clang", "base-clang"})
# For these, a key would mean something else than it does for the commands that fuzz.
_OWN_MEANING = {"out": {"generate", "export", "reduce"}, "cases": {"generate"}}


def configured_defaults(group: Any) -> dict[str, dict[str, Any]]:
    """For each command, the values of those keys that name one of its options."""
    folders = (Path.cwd(), *Path.cwd().parents)
    file = next(filter(Path.is_file, (folder / "pyproject.toml" for folder in folders)), None)
    defaults: dict[str, dict[str, Any]] = {name: {} for name in group.commands}
    for key, value in _table(file).items() if file else ():
        assert file
        takers = [
            (name, option)
            for name, command in group.commands.items()
            for option in command.params
            if f"--{key}" in option.opts and name not in _OWN_MEANING.get(key, ())
        ]
        if not takers:
            raise LowerdiffError(f"{file}: [tool.lowerdiff] has no option {key!r}")
        for name, option in takers:
            defaults[name][option.name] = _value(file, key, value, option)
    return defaults


def _table(file: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig", errors="replace"))
    except tomllib.TOMLDecodeError as error:
        raise LowerdiffError(f"{file}: {error}") from error
    tools = document.get("tool", {})
    table = tools.get("lowerdiff", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise LowerdiffError(f"{file}: tool.lowerdiff must be a table")
    return table


def _value(file: Path, key: str, value: Any, option: Any) -> Any:
    if option.is_flag:
        if not isinstance(value, bool):
            raise LowerdiffError(f"{file}: {key} must be true or false")
        return value
    values = value if option.multiple and isinstance(value, list) else [value]
    if not all(type(each) in (str, int, float) for each in values):
        raise LowerdiffError(f"{file}: {key} must be a string or a number")
    texts = list(map(str, values))
    if key in _PATH_OPTIONS and (key not in _PROGRAM_OPTIONS or "/" in texts[0]):
        return str(file.parent / Path(texts[0]).expanduser())
    return texts if option.multiple else texts[0]
