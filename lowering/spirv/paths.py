"""The lowering paths, each taken by a whole batch.

    direct      serialize
    roundtrip   serialize, deserialize, serialize
    passes      inline, canonicalize and cse, serialize
    llvm        convert to the LLVM dialect, translate to LLVM IR

A fifth, `update-vce`, serves a rule check and is never run: it deduces the version, capabilities
and extensions anew, and serializes. Every binary is validated.
"""

import re
import shlex
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..process import Finished
from .steps import CONVERT, DEDUCE, DESERIALIZE, OPTIMISE, SERIALIZE, TRANSLATE, Step, take
from .toolchain import Mlir
from .validator import UNIVERSAL, validate

PathName = Literal["direct", "roundtrip", "passes", "llvm", "update-vce"]

STEPS: dict[PathName, tuple[Step, ...]] = {
    "direct": (SERIALIZE,),
    "roundtrip": (SERIALIZE, DESERIALIZE, SERIALIZE),
    "passes": (OPTIMISE, SERIALIZE),
    "llvm": (CONVERT, TRANSLATE),
    "update-vce": (DEDUCE, SERIALIZE),
}
CHOICES: tuple[PathName, ...] = ("direct", "roundtrip", "passes", "llvm")
"""For `--path`. All need `direct`, and `update-vce` goes with `passes`."""

TRIPLE = re.compile(r"requires (#spirv\.vce<(v[\d.]+), \[([^]]*)\], \[[^]]*\]>)(?=\s*\{)")
_NESTED = re.compile(r"^module \{\n  module[^\n]*\{\n(.*)^  \}\n\}", re.MULTILINE | re.DOTALL)


@dataclass
class Lowered:
    """How far one module got on one path."""

    text: str = ""
    """The last text that a step made: MLIR, or LLVM IR."""
    binary: bytes = b""
    """Only if the validator has passed it."""
    stopped: tuple[Step, Finished] | None = None
    invalid: str = ""
    """What the validator says."""


def lower(
    mlir: Mlir, validator: str, sources: Sequence[str], paths: Sequence[Collection[PathName]]
) -> list[dict[PathName, Lowered]]:
    """Each source on its own paths. `roundtrip` is left out where `direct` made nothing valid."""
    results: list[dict[PathName, Lowered]] = [
        {path: Lowered() for path in STEPS if path in wanted} for wanted in paths
    ]

    def start(path: PathName) -> list[tuple[Lowered, str]]:
        pairs = zip(results, sources, strict=True)
        return [(result[path], source) for result, source in pairs if path in result]

    def advance(step: Step, work: Sequence[tuple[Lowered, str | bytes]]) -> list[Lowered]:
        """Those that get through the step."""
        inputs = {
            at: data.encode() if isinstance(data, str) else data
            for at, (_, data) in enumerate(work)
        }
        made = take(mlir, step, inputs)
        for at, (lowered, _) in enumerate(work):
            _record(lowered, step, made[at])
        return [lowered for lowered, _ in work if not lowered.stopped]

    _validate(validator, advance(SERIALIZE, start("direct")))
    for result in results:
        if "roundtrip" in result and not result["direct"].binary:
            del result["roundtrip"]
    binaries = [
        (each["roundtrip"], each["direct"].binary) for each in results if "roundtrip" in each
    ]
    rewritten = [
        *advance(DESERIALIZE, binaries),
        *advance(OPTIMISE, start("passes")),
        *advance(DEDUCE, [(each, with_target(source)) for each, source in start("update-vce")]),
    ]
    _validate(validator, advance(SERIALIZE, [(each, each.text) for each in rewritten]))
    advance(TRANSLATE, [(each, each.text) for each in advance(CONVERT, start("llvm"))])
    return results


def pipeline(path: PathName, file: str) -> list[str]:
    """Shell commands that take one file down a path, each reading what the last one wrote."""
    first, *rest = map(str, STEPS[path])
    amendment = [f"sed {shlex.quote(_IN_THE_SHELL[path])}"] if path in _IN_THE_SHELL else []
    return [f"{first} {file}", *amendment, *rest, *([] if path == "llvm" else ["spirv-val"])]


def with_target(source: str) -> str:
    """The module, with what it requires as the most that `spirv-update-vce` may deduce."""
    target = r"attributes {spirv.target_env = #spirv.target_env<\1, #spirv.resource_limits<>>}"
    return TRIPLE.sub(target, source, count=1)


def _record(lowered: Lowered, step: Step, made: bytes | Finished) -> None:
    if isinstance(made, Finished):
        lowered.stopped = step, made
    elif step == SERIALIZE:
        lowered.binary = made
    else:
        lowered.text = _AMENDMENTS.get(step, str)(made.decode(errors="replace")).strip() + "\n"


def _validate(validator: str, serialized: Sequence[Lowered]) -> None:
    binaries: Mapping[int, bytes] = {at: each.binary for at, each in enumerate(serialized)}
    for at, complaint in validate(validator, binaries, UNIVERSAL).items():
        serialized[at].binary, serialized[at].invalid = b"", complaint


def _unwrap(converted: str) -> str:
    # The conversion leaves its result in a second module, which the translation passes over.
    return _NESTED.sub(lambda found: textwrap.dedent(found[1]), converted)


def _as_library(deduced: str) -> str:
    # The pass sees no need for Linkage in a module that merely lacks an entry point.
    if "spirv.EntryPoint" in deduced:
        return deduced
    return re.sub(r"(requires #spirv\.vce<v[\d.]+, \[)", r"\1Linkage, ", deduced, count=1)


_AMENDMENTS = {CONVERT: _unwrap, DEDUCE: _as_library}
_IN_THE_SHELL = {"llvm": "/^  module/d; /^  }$/d", "update-vce": r"/requires/s/, \[/&Linkage, /"}
"""The same amendments, for sed."""
