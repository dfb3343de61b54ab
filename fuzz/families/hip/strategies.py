"""Hypothesis strategies for generated programs. Drawing one needs no compiler."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from hypothesis import strategies as st

from ....corpus.errors import LowerdiffError
from ....corpus.settings import DEFAULT_TARGET
from ....lowering.catalog import BUILTINS, PREFIX, Builtin
from ....lowering.targets import check_target
from ....programs.choices import Choices, SeededChoices
from ....programs.cxx.cases import limits_for, require_images, to_case, to_program
from ....programs.cxx.grammar.features import FEATURES
from ....programs.cxx.grammar.programs import draft_call, draft_kernel
from ....programs.cxx.options import Options
from ...example import Example


class _DrawnChoices(Choices):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, limit: int) -> int:
        return self._draw(st.integers(0, limit - 1))

    def chance(self, probability: float) -> bool:
        # Hypothesis favours the ends of a range of integers, but draws from a list evenly.
        return self._draw(st.sampled_from(range(100))) >= 100 * (1 - probability)


def calls(
    *,
    builtins: str | Collection[str] = "*",
    spelled: bool = False,
    target: str = DEFAULT_TARGET,
    flags: Sequence[str] = ("-O2",),
) -> st.SearchStrategy[Example]:
    """Single image calls, which get the compile and IR oracles.

    `builtins` are names or globs, such as "sample_*_2d_*". With `spelled`, immediates are written
    as enumerators, constexpr calls and the like.
    """
    options = Options(check_target(target), tuple(flags))
    never = () if spelled else ("spelled-immediates",)
    limits = replace(require_images(limits_for(target, (), never, _matching(builtins))), runs=False)

    @st.composite
    def call(draw: st.DrawFn) -> Example:
        program = to_program(draft_call(_DrawnChoices(draw), limits), "call", options)
        return Example(program, to_case(program))

    return call()


def kernels(
    *,
    builtins: str | Collection[str] = "*",
    features: Collection[str] | None = None,
    with_features: Collection[str] = (),
    without_features: Collection[str] = (),
    target: str = DEFAULT_TARGET,
    flags: Sequence[str] = ("-O2",),
) -> st.SearchStrategy[Example]:
    """Whole kernels, with their inputs.

    Each has some of `features` (by default any), all of `with_features` and none of
    `without_features`. Nothing else is avoided, whatever the compiler is known to fail on.
    For a target without images, they have no image calls.
    """
    FEATURES.check(features or ())
    unasked = () if features is None else set(FEATURES).difference(features, with_features)
    options = Options(check_target(target), tuple(flags))
    limits = limits_for(target, with_features, [*without_features, *unasked], _matching(builtins))

    @st.composite
    def kernel(draw: st.DrawFn) -> Example:
        # Hypothesis picks the features and the types. The thousand choices of the body come from
        # one seed, since the tree reducer shrinks them far better.
        body = SeededChoices(draw(st.integers(0, 2**32 - 1)))
        program = to_program(draft_kernel(_DrawnChoices(draw), body, limits), "kernel", options)
        return Example(program, to_case(program))

    return kernel()


def _matching(patterns: str | Collection[str]) -> list[Builtin]:
    found: dict[Builtin, None] = {}
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        glob = pattern.removeprefix(PREFIX)
        matches = [builtin for builtin in BUILTINS if fnmatchcase(builtin.short_name, glob)]
        if not matches:
            raise LowerdiffError(f"no image builtin matches {pattern!r}")
        found |= dict.fromkeys(matches)
    return list(found)
