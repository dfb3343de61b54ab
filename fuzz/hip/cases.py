"""From a seed to a program, and from a program to a case."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...lowering.catalog import BUILTINS, Builtin
from ..choices import SeededChoices
from ..settings import Settings, Shape
from .calibration import Examine, Trouble, by_cause, theme_choices, troubles_of
from .grammar.builder import Limits
from .grammar.features import check_features
from .grammar.programs import Draft, draft_call, draft_kernel
from .options import Options, options_of
from .printer import print_program
from .resources import MOST_LANES
from .tree.nodes import Program

BLOCK_SIZES: dict[Shape, int] = {"kernel": 128, "call": 2048}


_TROUBLED_EVERY = 40
"""One seed in this many seeks a known cause of failure, each in turn, the commonest first."""
_RUN_SEEDS = 1 << 32
_TROUBLED_TRIES = 10


class CaseMaker:
    def __init__(
        self,
        settings: Settings,
        targets: Sequence[str],
        compiler: str,
        examine: Examine,
        flags: Sequence[str] | None = None,
    ) -> None:
        """`flags` stand in for the options that blocks take in turn."""
        self._settings, self._targets, self._flags = settings, tuple(targets), flags
        self.block_size = BLOCK_SIZES[settings.shape]
        self._limits = {
            target: limits_for(target, settings.with_features, settings.without_features)
            for target in targets
        }
        troubles = troubles_of(settings, compiler, examine)
        self.avoided = {trouble.trait: trouble.cause for trouble in troubles}
        self._troubled = frozenset(self.avoided)
        self._causes = by_cause(troubles)

    def generate(self, seed: int) -> Program:
        shape, options = self._settings.shape, options_of(seed // self.block_size, self._targets)
        if self._flags is not None:
            options = Options(options.target, tuple(self._flags))
        runs = shape == "kernel"
        limits = replace(self._limits[options.target], troubled=self._troubled, runs=runs)
        choices = SeededChoices(seed)
        turn, place = divmod(seed % _RUN_SEEDS, _TROUBLED_EVERY)
        seeks = place == _TROUBLED_EVERY // 2 - 1
        if shape == "call":
            # A call that fails costs as much as fifty that compile, and few ways to fail exist.
            tolerated = self._troubled if seeks and (turn < 32 or turn % 8 == 0) else frozenset()
            draft = draft_call(choices, replace(limits, tolerated=tolerated))
        elif seeks and self._causes:
            draft = _seek_trouble(choices, limits, self._causes[turn % len(self._causes)])
        else:
            draft = draft_kernel(choices, choices, limits)
        return to_program(draft, shape, options, seed)


def _seek_trouble(choices: SeededChoices, limits: Limits, alike: Sequence[Trouble]) -> Draft:
    """Try for a program with one known cause of failure, and no other to hide it."""
    trouble = choices.pick(alike)
    limits = replace(limits, tolerated=frozenset(each.trait for each in alike))
    draft, tries = None, 0
    while draft is None or not (draft.troubled or tries == _TROUBLED_TRIES):
        draft, tries = draft_kernel(theme_choices(trouble.theme), choices, limits), tries + 1
    return draft


def limits_for(
    target: str,
    always: Collection[str],
    never: Collection[str],
    builtins: Sequence[Builtin] = BUILTINS,
) -> Limits:
    check_features([*always, *never])
    if both := sorted(set(always) & set(never)):
        raise LowerdiffError(f"the feature {both[0]!r} is asked to be both on and off")
    available = tuple(builtin for builtin in builtins if builtin.available_on(target))
    if not available:
        raise LowerdiffError(f"{target} has none of the image builtins to generate calls of")
    return Limits(target, available, frozenset(always), frozenset(never))


def to_program(draft: Draft, shape: Shape, options: Options, seed: int | None = None) -> Program:
    return Program(
        body=draft.body,
        target=options.target,
        flags=options.flags,
        depth="ir" if shape == "call" else "run",
        lanes=1 if shape == "call" else min(draft.waves * options.wave_size, MOST_LANES),
        seed=seed,
        features=draft.features,
        troubled=draft.troubled,
    )


def to_case(program: Program) -> Case:
    printed = print_program(program)
    depth = "code" if program.depth == "run" and not printed.runnable else program.depth
    return Case(
        family="hip",
        source=printed.source,
        target=program.target,
        flags=program.flags,
        depth=depth,
        launches=(printed.interface.launch(),) if depth == "run" else (),
        generated=True,
        portable=printed.portable,
        troubled=program.troubled,
        seed=program.seed,
        features=program.features,
    )
