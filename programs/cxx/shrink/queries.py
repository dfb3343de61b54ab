"""Questions about a tree that several passes ask."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from ...trees import children, map_children, walk
from ..tree import nodes
from ..tree.nodes import Body, Expression, Node, Place, Statement, Variable
from ..tree.traits import Trait, qualities_of
from ..tree.types import Pointer, Type


@lru_cache(maxsize=256)
def distinct(root: Node) -> tuple[Node, ...]:
    """Each different node once, a parent before its children."""
    return tuple(dict.fromkeys(walk(root)))


def every[N: Node](sort: type[N], root: Node) -> list[N]:
    return [node for node in distinct(root) if isinstance(node, sort)]


def own_statements(body: Body) -> Iterator[Statement]:
    """The statements of a body at any depth, but not those of the functions that it calls."""
    for statement in body:
        yield statement
        for inner in statement.bodies:
            yield from own_statements(inner)


def operands(node: Node) -> Iterator[Expression]:
    """The nearest expressions inside a node that are evaluated as part of it."""
    for child in children(node):
        if isinstance(child, Expression):
            yield child
        elif not (child.bodies or isinstance(child, Statement | Variable)):
            yield from operands(child)


def subexpressions(node: Node) -> Iterator[Expression]:
    """Its operands, theirs and so on, but for those that are valid only where they stand."""
    for operand in operands(node):
        if not binds_temporary(operand):
            yield operand
        yield from subexpressions(operand)


def binds_temporary(node: Node) -> bool:
    return isinstance(node, nodes.Address) and isinstance(node.place, nodes.Temporary)


def is_literal(value: Node) -> bool:
    sorts = nodes.Construct | nodes.Literal | nodes.Descriptor
    return all(isinstance(node, sorts) for node in distinct(value))


def is_constant_aggregate(node: Node) -> bool:
    return isinstance(node, nodes.Construct) and node.laid_out


def trait_of(node: Node, *, thorough: bool) -> Trait:
    return node.blame(qualities_of(node.subject, thorough=thorough))


def skeleton(root: Node, stand_in: Callable[[Node, Node], Node | None]) -> Node:
    """The node without statements. Each part, given with its parent, is stood in for or entered."""
    return map_children(
        root.emptied(), lambda part: stand_in(part, root) or skeleton(part, stand_in)
    )


def objects(role: str, root: Node) -> set[Place]:
    """The whole of each place that is "bound", "written" or "exposed" in a tree."""
    return {place.whole for node in distinct(root) for place in node.places(role)}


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
    bound = objects("bound", part)
    return [
        variable
        for variable in every(Variable, part)
        if variable.storage == "local" and variable not in bound and not variable.initial
    ]


def new_variable(type: Type, root: Node) -> Variable:
    """A local variable that nothing in the tree names."""
    return Variable(type, 1 + max((each.number for each in every(Variable, root)), default=0))
