"""Questions about a tree that several passes ask."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ...trees import children, walk
from ..tree import nodes
from ..tree.nodes import Body, Expression, Node, Place, Statement, Variable
from ..tree.types import Pointer, Type, Vector


@lru_cache(maxsize=256)
def distinct(root: Node) -> tuple[Node, ...]:
    """Each different node once, a parent before its children."""
    return tuple(dict.fromkeys(walk(root)))


def every[N: Node](sort: type[N], root: Node) -> list[N]:
    return [node for node in distinct(root) if isinstance(node, sort)]


def bodies(statement: Statement) -> list[Body]:
    if isinstance(statement, nodes.If):
        return [statement.then, statement.otherwise]
    if isinstance(statement, nodes.Switch):
        return [statement.arms]
    nested = isinstance(statement, nodes.Loop | nodes.Each | nodes.Block | nodes.Arm)
    return [statement.body] if nested else []


def own_statements(body: Body) -> Iterator[Statement]:
    """The statements of a body at any depth, but not those of the functions that it calls."""
    for statement in body:
        yield statement
        for inner in bodies(statement):
            yield from own_statements(inner)


def operands(node: Node) -> Iterator[Expression]:
    """The nearest expressions inside a node that are evaluated as part of it."""
    for child in children(node):
        if isinstance(child, Expression):
            yield child
        elif not isinstance(child, nodes.Function | Statement | Variable):
            yield from operands(child)


def subexpressions(node: Node) -> Iterator[Expression]:
    """Its operands, theirs and so on, but for those that are valid only where they stand."""
    for operand in operands(node):
        if not binds_temporary(operand):
            yield operand
        yield from subexpressions(operand)


def binds_temporary(node: Node) -> bool:
    return isinstance(node, nodes.Address) and isinstance(node.place, nodes.Temporary)


def is_constant_aggregate(node: Node) -> bool:
    """A front end lays out the bytes of these itself, and runs code for any other initialiser."""
    if not isinstance(node, nodes.Construct) or isinstance(node.type, Vector):
        return False
    return node.constant and any(literal.value for literal in every(nodes.Literal, node))


def whole(place: Place) -> Place:
    """The variable, pointee, input or temporary that a place is a part of."""
    return whole(place.base) if isinstance(place, nodes.Part) else place


def changed_places(root: Node) -> list[Place]:
    changes = (node for node in distinct(root) if isinstance(node, nodes.Assign | nodes.Increment))
    exchanged = (exchange.variable for exchange in every(nodes.Exchange, root))
    return [*(change.place for change in changes), *exchanged]


def exposed(root: Node) -> set[Place]:
    """The variables that a pointer or a reference may lead to."""
    arrays = (each.array for each in every(nodes.Each, root))
    return set(map(whole, [*(address.place for address in every(nodes.Address, root)), *arrays]))


def types_in(root: Node) -> list[Type]:
    """Each type that is named, held or pointed at, the outer ones first."""
    return list(dict.fromkeys(reachable(node.type for node in every(nodes.Typed, root))))


def reachable(types: Iterable[Type]) -> Iterator[Type]:
    for type in dict.fromkeys(types):
        for held in type.within:
            yield held
            if isinstance(held, Pointer):
                yield from reachable([held.target])


def free_variables(part: Node) -> list[Variable]:
    """The local variables that are named in a tree, and left for the printer to declare."""
    bound = {each.variable for each in every(nodes.Declare, part)}
    bound |= {each.variable for each in every(nodes.Each, part)}
    bound |= {loop.counter for loop in every(nodes.Loop, part)}
    bound |= {each for function in every(nodes.Function, part) for each in function.parameters}
    return [
        variable
        for variable in every(Variable, part)
        if variable.storage == "local" and variable not in bound and not variable.initial
    ]


def new_variable(type: Type, root: Node) -> Variable:
    """A local variable that nothing in the tree names."""
    return Variable(type, 1 + max((each.number for each in every(Variable, root)), default=0))
