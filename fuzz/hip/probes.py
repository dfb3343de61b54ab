"""Probes: the smallest programs that have one trait, cut from generated ones."""

from collections.abc import Iterator

from msgspec import structs

from ..trees import children, map_children, walk
from .tree.nodes import (
    Arm,
    Body,
    Construct,
    Declare,
    Evaluate,
    Expression,
    Immediate,
    Jump,
    Literal,
    Node,
    Pointee,
    Read,
    Return,
    Statement,
    Variable,
)
from .tree.types import VOID, Array, Pointer, Record
from .tree.values import all_items, simplest

Host = Expression | Statement
_OPERAND, _RESULT = -2, -3
"""Numbers that no generated variable has."""
_BODIES = ("body", "then", "otherwise")


def occurrences(node: Node, host: Host) -> Iterator[tuple[str, Host]]:
    """Each trait in a tree, with the smallest expression or statement that can show it."""
    if isinstance(node, Expression | Statement) and not isinstance(node, Arm | Jump | Return):
        host = node
    yield node.trait, host
    for child in children(node):
        yield from occurrences(child, host)


def probe(host: Host, trait: str) -> Body:
    def hollow(node: Node) -> Node:
        """The node with plain variables for operands, and no statements inside it."""
        if isinstance(node, Variable):
            return node
        if isinstance(node, Immediate):
            return node if node.trait == trait else Immediate(node.value)
        bodies = [name for name in _BODIES if isinstance(getattr(node, name, None), tuple)]
        return map_children(structs.replace(node, **dict.fromkeys(bodies, ())), operand)

    def operand(node: Node) -> Node:
        return _stand_in(node) if isinstance(node, Expression) else hollow(node)

    hollowed = hollow(host)
    if not any(node.trait == trait for node in walk(hollowed)):
        hollowed = map_children(host, hollow)
    if isinstance(hollowed, Statement):
        return (hollowed,)
    assert isinstance(hollowed, Expression)
    if hollowed.type == VOID:
        return (Evaluate(hollowed),)
    return (Declare(hollowed, Variable(hollowed.type, _RESULT)),)


def _stand_in(value: Expression) -> Expression:
    type = value.type
    if isinstance(value, Literal):
        return value
    if isinstance(type, Array):
        return Construct(type, (_stand_in(Construct(type.element)),))
    if type == VOID:
        return Construct(type)
    if isinstance(type, Record):  # a probe never runs, and a null pointer needs no initialiser
        pointer = Pointer(type, extent=0)
        return Read(type, Pointee(type, Read(pointer, Variable(pointer, _OPERAND))))
    return Read(type, Variable(type, _OPERAND))


def traits(body: Body) -> list[str]:
    """Those of what the printer adds are included: declarations, and items left off a list."""
    nodes = [node for statement in body for node in walk(statement)]
    declared = {node.variable for node in nodes if isinstance(node, Declare)}
    for node in nodes:  # it grows
        if isinstance(node, Variable) and node.storage == "local" and node not in declared:
            declared.add(node)
            nodes += walk(Declare(simplest(node.type), node))
        elif isinstance(node, Construct):
            nodes += (part for item in all_items(node)[len(node.items) :] for part in walk(item))
    return list(dict.fromkeys(node.trait for node in nodes))
