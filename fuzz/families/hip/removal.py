"""Take a stored cause out of a program, and leave as much of the rest as can be left."""

from collections.abc import Iterator

from msgspec import structs

from ....corpus.finding import Cause
from ....corpus.settings import DEFAULT_TARGET
from ....programs.cxx.shrink.edits import Replacement, substitute
from ....programs.cxx.shrink.options import option_traits
from ....programs.cxx.shrink.queries import distinct, subexpressions, trait_of
from ....programs.cxx.shrink.size import is_leaf
from ....programs.cxx.shrink.stand_ins import stand_in
from ....programs.cxx.tree import nodes
from ....programs.cxx.tree.nodes import Expression, Node, Statement, Tree
from ....programs.cxx.tree.traits import Trait
from ....programs.cxx.tree.values import simplest
from ....programs.trees import children

_REPLACEABLE = Expression | Statement | nodes.Immediate


def without(program: Tree, cause: Cause) -> Tree | None:
    """The fault needs all of its traits, so taking out the most telling one is enough."""
    traits = [Trait.parse(text) for text in cause.traits]
    present = {trait_of(node, thorough=True) for node in distinct(program)}
    present.update(option_traits(program))
    if not all(any(map(trait.covers, present)) for trait in traits):
        return None
    if traits[0] in option_traits(program):
        option = traits[0].construct
        flags = tuple(flag for flag in program.flags if flag != option)
        target = DEFAULT_TARGET if option == program.target else program.target
        return structs.replace(program, flags=flags, target=target)
    return substitute(program, dict(_replacements(program, traits[0])))


def _replacements(program: Tree, trait: Trait) -> Iterator[tuple[Node, Replacement]]:
    """For each node with the trait, a change to the nearest node round it that can be changed."""

    def shows(node: Node) -> bool:
        # No other value of a type gets rid of the type itself.
        parts = (
            each
            for each in children(node)
            if not isinstance(each, _REPLACEABLE)
            or (trait.construct == "value" and isinstance(each, nodes.Literal))
        )
        return trait.covers(trait_of(node, thorough=True)) or any(map(shows, parts))

    for salt, node in enumerate(distinct(program)):
        if not isinstance(node, _REPLACEABLE) or not shows(node):
            continue
        if isinstance(node, Expression) and is_leaf(node):
            yield node, simplest(node.type)
        elif isinstance(node, Expression):
            inner = (each for each in subexpressions(node) if each.type == node.type)
            yield node, next(inner, stand_in(node.type, salt % 16))
        elif isinstance(node, Statement):
            yield node, tuple(each for body in node.bodies for each in body)
        else:
            yield node, nodes.Immediate(node.value)
