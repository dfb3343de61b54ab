"""The biggest cuts: throw away all but one operation, or all but one statement.

Most faults lie in one operation. So each is tried with stand-ins for its operands, and
the few that still fail are nearly minimal at once.
"""

from collections.abc import Iterator
from itertools import count

from msgspec import structs

from ....corpus.verdict import Symptom
from ...trees import children
from ..tree import nodes
from ..tree.nodes import TRACE, Body, Expression, Node, Statement, Tree, Variable
from ..tree.traits import SILENT
from ..tree.types import INT, VOID, Array
from .edits import Edit, set_fields
from .queries import distinct, every, free_variables, new_variable, objects, skeleton, trait_of
from .size import is_leaf, weights
from .stand_ins import needs_values, outputs, stand_in, use

_SMALL = 24
"""The weight of operations below which a program is not worth cutting up."""


def single_operations(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    if weights(program)[0] < _SMALL:
        return
    discarded = {statement.value for statement in every(nodes.Evaluate, program)}
    parts = [
        node
        for node in distinct(program)
        if (isinstance(node, Expression) and node not in discarded)
        or (_has_operands(node) and not node.observable)
    ]
    ranked = sorted(((_oddness(each), each) for each in map(_bare, parts)), key=lambda p: -p[0])
    for odd, part in ranked:
        if odd:
            yield set_fields(body=_alone(part, symptom))


def single_statements(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    if weights(program)[0] < 2 * _SMALL:
        return
    for statement in every(Statement, program):
        if _has_operands(statement) and weights(statement)[0] > 4:
            yield set_fields(body=_alone(statement, symptom))
    for function in every(nodes.Function, program):
        if function.result:
            yield set_fields(body=_alone(function.result, symptom))


def _has_operands(node: Node) -> bool:
    """Whether it is a statement that does something by itself."""
    movable = isinstance(node, Statement) and not isinstance(node, nodes.Transfer)
    return movable and not all(isinstance(child, Statement) for child in children(node))


def _oddness(root: Node) -> int:
    """How far a small tree is from what every program has in it."""
    traits = {trait_of(node, thorough=True) for node in distinct(root)}
    return max((each.construct not in SILENT) + len(each.qualities - {"float"}) for each in traits)


def _bare(root: Node) -> Node:
    salts, first_free = count(), new_variable(VOID, root).number

    def operand(node: Node, _: Node) -> Node | None:
        if isinstance(node, nodes.Function):
            shown = tuple(output for each in node.parameters for output in outputs(each))
            result = node.result and stand_in(node.result.type, next(salts))
            return structs.replace(node, body=shown, result=result)
        if isinstance(node, Variable) or (isinstance(node, Expression) and is_leaf(node)):
            return node
        if isinstance(node, Expression) and not _names_an_object(node):
            value = stand_in(node.type, next(salts))
            if isinstance(value, nodes.Literal):  # which the front end would fold
                return nodes.Read(node.type, Variable(node.type, first_free + next(salts)))
            return value
        return None

    return skeleton(root, operand)


def _names_an_object(value: Expression) -> bool:
    """A stand-in would turn such an operand from an lvalue into a temporary."""
    if isinstance(value, nodes.Read):
        return value.place.volatile or value.type.sort not in ("integer", "float", "vector")
    return isinstance(value, nodes.Address)


def _alone(part: Node, symptom: Symptom) -> Body:
    """A kernel's body that gives the part something to work on, and shows what it does."""
    shown = needs_values(symptom)
    if isinstance(part, Expression):
        body = use(part, new_variable(part.type, part), shown=shown)
    else:
        assert isinstance(part, Statement)
        body = (part,)
    if not shown:
        return body
    free = free_variables(part)
    opening = (nodes.Declare(stand_in(v.type, 7 + at), v) for at, v in enumerate(free))
    body = (*opening, *body, *_effects(part, free))
    if symptom.oracle == "abi":
        # Nothing can be wrong with where a first argument lies.
        body = (nodes.Output(nodes.Literal(INT, 0)), *body)
    if all(node.type.trivial for node in every(nodes.Typed, part)):
        return body
    return nodes.Block(body), *outputs(TRACE)


def _effects(part: Node, free: list[Variable]) -> Body:
    changed = objects("written", part)
    indirect = any(isinstance(place, nodes.Pointee) for place in changed)
    visible = [each for each in every(Variable, part) if each in free or each.storage != "local"]
    shown = [
        each
        for each in visible
        if each in changed
        or (indirect and each in free and (each.type.has_pointer or isinstance(each.type, Array)))
    ]
    if isinstance(part, nodes.Declare):
        shown.append(part.variable)
    return tuple(output for variable in shown for output in outputs(variable))
