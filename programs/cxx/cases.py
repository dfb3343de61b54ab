"""From a seed to a program, and from a program to a case."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...corpus.settings import Settings, Shape
from ...lowering.catalog import BUILTINS, Builtin
from ..avoided import Avoided, Calibration
from ..choices import SeededChoices
from .grammar.builder import Limits
from .grammar.features import FEATURES
from .grammar.programs import Draft, draft_call, draft_kernel
from .inputs import MOST_LANES
from .options import Options, options_of
from .printer import print_program
from .tree.nodes import Tree

BLOCK_SIZES: dict[Shape, int] = {"kernel": 128, "call": 2048}


_RISKY_EVERY = 40
"""One seed in this many seeks a known cause of failure, each in turn, image builtins first."""
_RUN_SEEDS = 1 << 32
_RISKY_TRIES = 10


class CaseMaker:
    def __init__(self, settings: Settings, targets: Sequence[str], avoided: Calibration) -> None:
        self._settings, self._targets = settings, tuple(targets)
        self.block_size = BLOCK_SIZES[settings.shape]
        features = settings.with_features, settings.without_features
        lacking = [each for each in avoided if each.lacking]
        self._limits = {x: limits_avoiding(limits_for(x, *features), lacking) for x in targets}
        if settings.shape == "call":
            for limits in self._limits.values():
                require_images(limits)
        self._ordinary = {x: limits_avoiding(limits, avoided) for x, limits in self._limits.items()}
        faults = [each for each in avoided if not each.lacking]
        self._traits = [each.trait for each in faults]
        causes = dict.fromkeys(each.cause for each in faults)
        self._causes = [[each for each in faults if each.cause == cause] for cause in causes]

    def generate(self, seed: int) -> Tree:
        shape, options = self._settings.shape, options_of(seed // self.block_size, self._targets)
        runs = shape == "kernel"
        limits = replace(self._ordinary[options.target], runs=runs)
        choices = SeededChoices(seed)
        turn, place = divmod(seed % _RUN_SEEDS, _RISKY_EVERY)
        seeks = place == _RISKY_EVERY // 2 - 1
        builtins = self._limits[options.target].builtins
        if shape == "call":
            # A call that fails costs as much as fifty that compile, and few ways to fail exist.
            if seeks and (turn < 32 or turn % 8 == 0):
                limits = _tolerating(limits, builtins if turn % 2 == 0 else (), self._traits)
            draft = draft_call(choices, limits)
        elif seeks and self._causes:
            alike = self._causes[turn % len(self._causes)]
            limits = _tolerating(limits, builtins, [each.trait for each in alike])
            draft = _seek_failure(choices, limits, choices.pick(alike).palette)
        else:
            draft = draft_kernel(choices, choices, limits)
        return to_program(draft, shape, options, seed)


def palette_choices(palette: int) -> SeededChoices:
    return SeededChoices(f"theme {palette}")


def limits_avoiding(limits: Limits, avoided: Collection[Avoided]) -> Limits:
    """Where the compiler fails on all the image builtins that it has, none is avoided."""
    traits = frozenset(each.trait for each in avoided)
    lacking = frozenset(each.trait for each in avoided if each.lacking)
    present = tuple(each for each in limits.builtins if each.name not in lacking)
    sound = tuple(each for each in present if each.name not in traits)
    return replace(limits, avoided=traits, lacking=lacking, builtins=sound or present)


def require_images(limits: Limits) -> Limits:
    if not limits.builtins:
        raise LowerdiffError(
            f"there are no single calls for {limits.target}, since it or the compiler has none of "
            "the image builtins: generate whole kernels, or choose another target"
        )
    return limits


def _tolerating(limits: Limits, builtins: Sequence[Builtin], traits: Collection[str]) -> Limits:
    """Where the traits name some of the builtins, only those are called."""
    sought = tuple(builtin for builtin in builtins if builtin.name in traits)
    return replace(limits, tolerated=frozenset(traits), builtins=sought or limits.builtins)


def _seek_failure(choices: SeededChoices, limits: Limits, palette: int) -> Draft:
    """Try for a program with one known cause of failure, and no other to hide it."""
    draft, tries = None, 0
    while draft is None or not (draft.risky or tries == _RISKY_TRIES):
        draft, tries = draft_kernel(palette_choices(palette), choices, limits), tries + 1
    return draft


def limits_for(
    target: str,
    always: Collection[str],
    never: Collection[str],
    builtins: Sequence[Builtin] = BUILTINS,
) -> Limits:
    FEATURES.check([*always, *never])
    if both := sorted(set(always) & set(never)):
        raise LowerdiffError(f"the feature {both[0]!r} is asked to be both on and off")
    available = tuple(builtin for builtin in builtins if builtin.available_on(target))
    if not available and set(builtins) != set(BUILTINS):
        raise LowerdiffError(f"{target} has none of the image builtins to generate calls of")
    return Limits(target, available, frozenset(always), frozenset(never))


def to_program(draft: Draft, shape: Shape, options: Options, seed: int | None = None) -> Tree:
    return Tree(
        body=draft.body,
        target=options.target,
        flags=options.flags,
        depth="ir" if shape == "call" else "run",
        lanes=1 if shape == "call" else min(draft.waves * options.wave_size, MOST_LANES),
        seed=seed,
        features=draft.features,
        risky=draft.risky,
    )


def to_case(program: Tree, *, texture_pointers: bool = False) -> Case:
    printed = print_program(program, texture_pointers=texture_pointers and program.depth != "ir")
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
        risky=program.risky,
        seed=program.seed,
        features=program.features,
    )
