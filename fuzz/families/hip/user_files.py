"""Turn a user's HIP source, or a lit test, into cases that stand on their own."""

import re
from collections.abc import Sequence
from pathlib import Path

from ....corpus.case import Case
from ....corpus.files import storable
from ....lowering import lit
from ....lowering.clang import Clang
from ....lowering.flags import joined, names_includes
from ....lowering.hip import HipPath
from ....lowering.targets import check_target

DEFAULT_LEVEL = "-O2"


def read_cases(
    clang: Clang,
    source: str,
    path: Path | None,
    flags: Sequence[str],
    targets: Sequence[str],
    default_target: str,
) -> list[Case]:
    """The user's own targets replace those of the RUN lines, and their flags come last."""
    given = joined(flags)
    targets = [*targets, *(flag.partition("=")[2] for flag in given if _names_target(flag))]
    given = [flag for flag in given if not _names_target(flag) and flag != "-fclangir"]
    folder = path.absolute().parent if path else Path.cwd()
    lines = lit.device_compiles(source) or [lit.RunLine(None, ())]
    cases = []
    for line in lines:
        own = [re.sub(r"%[Sp]\b", lambda _: str(folder), flag) for flag in line.flags]
        for target in targets or [line.target or default_target]:
            everything = _one_level([*own, *given])
            kept = tuple(flag for flag in everything if not names_includes(flag))
            search = (*everything, f"-iquote{folder}", f"--embed-dir={folder}")
            reader = HipPath("classic", clang, check_target(target), search)
            text = _self_contained(reader, source, forced=len(kept) < len(everything))
            origin = storable(path or "")
            cases.append(
                Case(
                    family="hip",
                    source=text,
                    target=check_target(target),
                    flags=kept,
                    origin=origin,
                )
            )
    return list(dict.fromkeys(cases))


def _self_contained(reader: HipPath, source: str, *, forced: bool) -> str:
    """The source with all that it reads from other files, since its compiles can read none."""
    includes = forced or re.search(r"^\s*#\s*include", source, re.MULTILINE)
    text = reader.inline_includes(source) if includes else source
    # Inlining leaves #embed alone, and a file can be named in more ways than a plain #include.
    signs = "include|import|embed|dependency" if text == source else r"#\s*embed|__has_embed"
    if not re.search(signs, text) and not (forced and text == source):
        return text
    whole = reader.preprocess(source, confined=False)
    if whole.ok:
        return text if whole.stdout == reader.preprocess(text).stdout else whole.stdout
    # The compile would stop at the first header, and not at the one that is missing.
    missing = re.search(r"error: ('.*' file not found)", whole.stderr)
    return f"#error {missing[1]}\n{text}" if missing else text


def _names_target(flag: str) -> bool:
    return flag.startswith(("--offload-arch=", "-mcpu="))


def _one_level(flags: Sequence[str]) -> list[str]:
    levels = [flag for flag in flags if flag.startswith("-O")] or [DEFAULT_LEVEL]
    return [levels[-1], *(flag for flag in flags if flag not in levels)]
