"""Turn a program, or a user's file, into cases."""

import re

from ...corpus.case import Case
from ..trees import walk
from .evaluator import evaluate
from .features import features_of
from .printer import print_module
from .tree import Program

ILL_TYPED = "// expected-error: this module is ill-typed, and must get a diagnostic\n"

_SPLIT = re.compile(r"^\s*// -----\s*$", re.MULTILINE)
_WRAPPED = re.compile(r"^module\b.*\{\n(\s*spirv\.module\b(?s:.*))^\}", re.MULTILINE)
"""A builtin module round the SPIR-V one, as mlir-opt prints it."""
_COMMENT = re.compile(r"//.*")


def to_case(program: Program) -> Case:
    source = print_module(program.module)
    features = {feature for node in set(walk(program.module)) for feature in features_of(node)}
    evaluation = evaluate(program) if program.lanes else None
    expected = evaluation and evaluation.expected
    return Case(
        family="spirv",
        source=ILL_TYPED + source if program.ill_typed else source,
        depth="run" if evaluation else "ir",
        launches=(evaluation.launch,) if evaluation else (),
        expected=(expected,) if expected else (),
        generated=True,
        seed=program.seed,
        features=("ill-typed",) if program.ill_typed else tuple(sorted(features)),
    )


def read_cases(source: str, origin: str) -> list[Case]:
    """One for each part of a file that is split as MLIR's own tests are."""
    parts = _SPLIT.split(source.removeprefix("\ufeff").replace("\r\n", "\n"))
    filled = [part for part in parts if _COMMENT.sub("", part).strip()] or parts[:1]
    return [
        Case(family="spirv", source=_WRAPPED.sub(r"\1", part), origin=origin) for part in filled
    ]
