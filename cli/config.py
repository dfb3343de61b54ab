"""Defaults for options, from `[tool.lowerdiff]` in the nearest pyproject.toml."""

from pathlib import Path
from typing import Any

from ..corpus.errors import LowerdiffError
from ..fuzz.project import Project, find_project

# For these, a key would mean something else than it does for the commands that fuzz.
_OWN_MEANING = {"out": {"generate", "export", "reduce"}, "cases": {"generate"}}


def configured_defaults(group: Any) -> dict[str, dict[str, Any]]:
    """For each command, the values of those keys that name one of its options."""
    project = find_project(Path.cwd())
    defaults: dict[str, dict[str, Any]] = {name: {} for name in group.commands}
    for key in project.options:
        takers = [
            (name, option)
            for name, command in group.commands.items()
            for option in command.params
            if f"--{key}" in option.opts and name not in _OWN_MEANING.get(key, ())
        ]
        if not takers:
            raise LowerdiffError(f"{project.file}: [tool.lowerdiff] has no option {key!r}")
        for name, option in takers:
            defaults[name][option.name] = _value(project, key, option)
    return defaults


def _value(project: Project, key: str, option: Any) -> object:
    if not option.is_flag:
        texts = project.texts(key, multiple=option.multiple)
        return texts if option.multiple else next(iter(texts), option.default)
    return project.flag(key)
