"""Replace an expression with a leaf or with a part of itself, or spell it more plainly."""

from collections.abc import Iterator

from ....corpus.verdict import Symptom
from ..tree import nodes
from ..tree.nodes import Binary, Expression, Read, Tree
from ..tree.types import Array, scalar_of
from ..tree.values import simplest
from .edits import Edit, replace
from .queries import binds_temporary, distinct, every, new_variable, operands, subexpressions
from .retyping import binary
from .size import is_leaf
from .stand_ins import needs_values, stand_in, use


def offer(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    shown = needs_values(symptom)
    for statement in every(nodes.Valued, program):
        if not statement.bodies:
            for value in _promotable(statement.value):
                yield replace(statement, use(value, new_variable(value.type, program), shown=shown))
            for each in subexpressions(statement):
                if isinstance(each, Read) and each.place.volatile:
                    yield replace(statement, nodes.Evaluate(each))
                if isinstance(each, Binary) and each.operator == ",":
                    yield replace(statement, nodes.Evaluate(each.left))
    for salt, value in enumerate(every(Expression, program)):
        if is_leaf(value):
            continue
        yield replace(value, stand_in(value.type, salt) if shown else simplest(value.type))
        deeper = (each for each in subexpressions(value) if not is_leaf(each))
        for inner in dict.fromkeys([*deeper, *operands(value)]):
            if inner.type == value.type and not binds_temporary(inner):
                yield replace(value, inner)
        yield from (replace(value, plainer) for plainer in value.plainer())
        if isinstance(value, nodes.Assign) and value.operator:
            yield replace(value, nodes.Assign(value.type, value.place, stand_in(value.subject, 0)))
    for node in distinct(program):
        if not isinstance(node, Expression | nodes.Statement):
            yield from (replace(node, plainer) for plainer in node.plainer())


def _promotable(value: Expression) -> Iterator[Expression]:
    """Values of any type that the statement might take in place of its own."""
    yield from (each for each in subexpressions(value) if not is_leaf(each))
    yield from (Read(place.type, place) for place in value.places("written"))
    if isinstance(value, nodes.Assign) and value.operator:
        yield binary(value.operator, Read(value.place.type, value.place), value.value)
    if isinstance(value, nodes.Access) and isinstance(value.place, nodes.Part):
        base = value.place.base
        if not isinstance(base.type, Array):
            yield Read(base.type, base)
        if isinstance(value.place, nodes.Swizzle):
            lane = scalar_of(base.type)
            yield Read(lane, nodes.Swizzle(lane, base, value.place.lanes[:1]))
