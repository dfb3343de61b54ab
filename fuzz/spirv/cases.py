"""Turn a program, or a user's file, into cases."""

import re

from ...corpus.case import Case
from ..hip.tree.walk import walk
from .evaluator import evaluate
from .features import features_of
from .printer import print_module
from .tree import Program

ILL_TYPED = "// expected-error: this module is ill-typed, and must get a diagnostic\n"

_SPLIT = re.compile(r"^\s*// -----\s*$", re.MULTILINE)
_COMMENT = re.compile(r"//.*")


def to_case(program: Program) -> Case:
    source = print_module(program.module)
    if not program.lanes:
        return Case(
            family="spirv",
            source=ILL_TYPED + source,
            depth="ir",
            generated=True,
            seed=program.seed,
            features=("ill-typed",),
        )
    evaluation = evaluate(program)
    features = {feature for node in set(walk(program.module)) for feature in features_of(node)}
    return Case(
        family="spirv",
        source=source,
        launches=(evaluation.launch,),
        expected=(expected,) if (expected := evaluation.expected) else (),
        generated=True,
        seed=program.seed,
        features=tuple(sorted(features)),
    )


def read_cases(source: str, origin: str) -> list[Case]:
    """One for each part of a file that is split as MLIR's own tests are."""
    parts = _SPLIT.split(source.removeprefix("\ufeff").replace("\r\n", "\n"))
    filled = [part for part in parts if _COMMENT.sub("", part).strip()] or parts[:1]
    return [Case(family="spirv", source=part, origin=origin) for part in filled]
