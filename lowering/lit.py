"""Read the flags of a lit test's RUN lines. The lines are never executed."""

import re
import shlex
from dataclasses import dataclass

from ..corpus.errors import LowerdiffError
from .flags import is_safe, joined, names_includes

_RUN = re.compile(r"^[ \t]*(?://+|;|#|/?\*)[ \t]*RUN:(.*)$", re.MULTILINE)
_SEPARATORS = frozenset({"|", "||", "&&", ";", ">", ">>", "<", ">&"})
_DRIVERS = frozenset({"%clang", "%clangxx", "clang", "clang++"})


@dataclass(frozen=True)
class RunLine:
    """One compile for an AMD GPU, as flags for the driver."""

    target: str | None
    flags: tuple[str, ...]


def is_lit_test(source: str) -> bool:
    return "RUN:" in source and bool(_RUN.search(source))


def device_compiles(source: str) -> list[RunLine]:
    """The distinct device compiles. Lines that differ only in path or in output count once."""
    lines = (_device_compile(words) for words in _commands(source))
    return list(dict.fromkeys(line for line in lines if line))


def _commands(source: str) -> list[list[str]]:
    text = "\n".join(line.strip() for line in _RUN.findall(source)).replace("\\\n", " ")
    commands: list[list[str]] = []
    for line in text.splitlines():
        lexer = shlex.shlex(line.removesuffix("\\"), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            words = list(lexer)
        except ValueError as error:
            raise LowerdiffError(f"cannot read the RUN line `{line[:80]}`: {error}") from error
        commands.append([])
        for word in words:
            if word in _SEPARATORS:
                commands.append([])
            else:
                commands[-1].append(word)
    return commands


def _device_compile(words: list[str]) -> RunLine | None:
    if words[:1] == ["not"]:
        words = words[2:] if words[1:2] == ["--crash"] else words[1:]
    if not words:
        return None
    if words[0] == "%clang_cc1" or (words[0] in _DRIVERS and words[1:2] == ["-cc1"]):
        return _front_end_compile(joined(words[1:]))
    if words[0] not in _DRIVERS or {"--offload-host-only", "--cuda-host-only"} & set(words):
        return None
    targets = [word.partition("=")[2] for word in words if word.startswith("--offload-arch=")]
    flags = [word for word in joined(words[1:]) if is_safe(word) or names_includes(word)]
    return RunLine(targets[0].partition(":")[0] if targets else None, tuple(flags))


def _front_end_compile(words: list[str]) -> RunLine | None:
    target, triple = None, ""
    # The front end does not optimise unless told to, and the driver does.
    flags = ["-O0"]
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name in ("-triple", "-target-cpu", "-target-feature", "-aux-triple", "-o", "-mllvm"):
            value = value if equals else next(remaining, "")
            if name == "-triple":
                triple = value
            elif name == "-target-cpu":
                target = value
            elif name == "-target-feature" and re.fullmatch(r"\+[\w-]+", value):
                flags += ["-Xclang=-target-feature", f"-Xclang={value}"]
        elif word.startswith("-debug-info-kind="):
            flags.append("-g")
        elif names_includes(word):
            flags.append(word)
        elif is_safe(word):
            flags.append(f"-Xclang={word}" if word.startswith(("-f", "-m")) else word)
    return RunLine(target, tuple(flags)) if triple.startswith(("amdgcn", "amdgpu")) else None
