"""What a family adds to an export. Its module here has `repro(finding, tools) -> Repro`."""

from dataclasses import dataclass, field
from functools import cache

import jinja2

from ...corpus.finding import Finding


@dataclass(frozen=True)
class Tools:
    """As the user named them. With None, they are found as for any other command."""

    clang: str | None = None
    mlir: str | None = None


@dataclass(frozen=True)
class Repro:
    files: dict[str, str]
    """By name: the lit test, the standalone source, repro.sh, and whatever they need."""
    commands: list[str]
    """Shell lines for the bug report. Never the stored ones, which may be a stranger's."""
    notes: list[str] = field(default_factory=list)
    """What the user should know before they send the files on."""
    finding: Finding | None = None
    """For the bug report, where the export has learnt more than was stored."""
    ir: str = ""
    """The repro.ll that the commands read."""
    folder: str = ""
    """Where the lit test belongs in LLVM's tree."""


def fill(template: str, **values: object) -> str:
    """One of templates/export/. Callers escape each value for the language of that file."""
    return _templates().get_template(f"{template}.jinja").render(values)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("lowerdiff.reports", "templates/export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
