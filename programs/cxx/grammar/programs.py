"""Whole programs, of each shape."""

from dataclasses import dataclass

from ...choices import Choices
from ..tree.nodes import TRACE, Block, Body, Evaluate, Output, Read, Statement
from ..tree.types import FLOAT, INT, UINT
from .blocks import outputs, room
from .builder import Builder, Limits
from .features import FEATURES
from .images import image_call, image_statement
from .palette import draw_types

_STATEMENTS = (15, 22)
"""With helpers and outputs. The printer's own few, and overshoot, bring it to 15 to 30."""
_CLASS_STATEMENTS = 3
_CALL_FEATURES = frozenset({"spelled-immediates", "kernel-arguments"})


@dataclass(frozen=True)
class Draft:
    """A program that has no options yet."""

    body: Body
    features: tuple[str, ...]
    risky: bool
    waves: int = 1


def _finished(builder: Builder, body: list[Statement], waves: int = 1) -> Draft:
    used = set(builder.used) - {""}
    return Draft(tuple(body), tuple(sorted(used)), builder.risky, waves)


def with_palette(palette: Choices, limits: Limits) -> Builder:
    """A builder that has drawn its features and its types."""
    never = limits.never if limits.builtins else {*limits.never, "stored-textures"}
    builder = Builder(palette, limits, FEATURES.draw(palette, limits.always, never))
    draw_types(builder)
    return builder


def draft_kernel(palette: Choices, choices: Choices, limits: Limits) -> Draft:
    """The `palette` decides the features and the types, and `choices` all the rest."""
    chooser = with_palette(palette, limits)
    builder = Builder(choices, limits, chooser.features)
    builder.types, builder.insisted = chooser.types, chooser.insisted
    builder.fuel = choices.between(*_STATEMENTS)
    classes = sum(type.sort == "class" for type in builder.types)
    builder.fuel -= min(classes, 2) * _CLASS_STATEMENTS
    images = choices.between(2, 3) if limits.builtins else 0
    body: list[Statement] = []
    scope = builder.scope
    # Most image calls take a second statement, to write their result out.
    while (spare := room(builder) - 2 * images) > 0 or images:
        if images and (spare <= 0 or choices.chance(0.25)):
            images -= 1
            made = builder.sequenced(lambda: builder.regardless(lambda: image_statement(builder)))
        else:
            made = builder.statement()
        body += [made] if made else []
    changed = [each for each in scope.globals if each.unread]
    body += outputs(builder, scope.locals + changed)
    if not all(type.trivial for type in builder.types):
        body = [Block(tuple(body)), Output(Read(UINT, TRACE))]
    return _finished(builder, body, choices.between(2, 3) if "barriers" in builder.used else 1)


def draft_call(choices: Choices, limits: Limits) -> Draft:
    """One image call, whose operands are parameters and constants."""
    features = (_CALL_FEATURES | limits.always) - limits.never
    builder = Builder(choices, limits, set(features))
    builder.types = {INT: "", FLOAT: ""}
    builtin = choices.pick(limits.builtins)
    call = builder.regardless(lambda: image_call(builder, builtin, 0))
    return _finished(builder, [Evaluate(call) if call.builtin.stores else Output(call)])
