"""Probes: the smallest programs that have one trait, cut from generated ones."""

from collections.abc import Iterator

from msgspec import structs

from ..trees import children, map_children, walk
from .grammar.builder import RECORDS
from .shrink.queries import is_literal, skeleton
from .tree import nodes
from .tree.layout import is_plain_number
from .tree.nodes import Body, Construct, Declare, Expression, Node, Read, Statement, Variable
from .tree.types import VOID, Array, Pointer, Record, Type, Vector
from .tree.values import all_items, simplest

Host = Expression | Statement
_OPERAND, _RESULT = -2, -3
"""Numbers that no generated variable has."""
_SHOWN_BY_OTHERS = ("statement", "call", "variable", "literal", "temporary", "const declaration")
_ODD_RECORD = "declaration of record holding"


def occurrences(node: Node, host: Host) -> Iterator[tuple[Node, Host]]:
    """Each node in a tree, with the smallest expression or statement that can show it."""
    if isinstance(node, Expression | Statement) and not isinstance(
        node, nodes.Arm | nodes.Transfer
    ):
        host = node
    yield node, host
    for child in children(node):
        yield from occurrences(child, host)


def probes_wanted(node: Node) -> int:
    """How a constant or an argument is lowered turns on its whole layout, so one says little."""
    if node.construct in _SHOWN_BY_OTHERS or isinstance(node, nodes.ImageCall):
        return 0
    if isinstance(node, Variable) and isinstance(node.type, Vector):
        return 3  # a zero, or a read that is folded away, needs no storage
    if node.subject.kind == "array of class" and isinstance(node, Construct):
        return 6
    by_layout = node.construct in ("constant initialiser", "passing")
    if not isinstance(node.subject, Record) or not (
        by_layout or node.trait.startswith(_ODD_RECORD)
    ):
        return 1
    return 16 if node.subject.sort == "union" else 6


def probe(host: Host, trait: str) -> Body:
    def stand_in(node: Node, parent: Node) -> Node | None:
        if isinstance(node, Variable):
            reached = node.storage == "local" and isinstance(
                parent, nodes.Part | nodes.Access | nodes.Address
            )
            return _somewhere(node.type, node.volatile) if reached else node
        if isinstance(node, nodes.Immediate):
            return node if node.trait == trait else nodes.Immediate(node.value)
        return _stand_in(node) if isinstance(node, Expression) else None

    def cut(node: Node) -> Node:
        if isinstance(node, Variable | nodes.Immediate):
            return stand_in(node, node) or node
        if isinstance(node, Construct) and node.trait == trait and is_literal(node):
            return node
        return skeleton(_focused(node, trait) if isinstance(node, nodes.Call) else node, stand_in)

    bare = cut(host)
    if not any(node.trait == trait for node in walk(bare)):
        bare = map_children(host, cut)
    if isinstance(bare, Statement):
        return (bare,)
    assert isinstance(bare, Expression)
    if bare.type == VOID:
        return (nodes.Evaluate(bare),)
    if is_plain_number(bare.type):
        return (nodes.Output(bare),)
    if bare.type.sort == "integer":  # a result of the wrong type shows only once it is used
        bare = nodes.Binary(bare.type, "^", bare, _stand_in(bare))
    return (Declare(bare, Variable(bare.type, _RESULT)),)


def _focused(call: nodes.Call, trait: str) -> nodes.Call:
    """The call with only the argument or the result that has the trait."""
    function = call.function
    pairs = zip(function.parameters, call.arguments, strict=True)
    kept = [pair for pair in pairs if pair[1].trait == trait][:1]
    parameters, arguments = zip(*kept, strict=True) if kept else ((), ())
    result = None if kept else function.result
    function = structs.replace(function, parameters=parameters, body=(), result=result)
    return nodes.Call(function.subject, function, arguments)


def _somewhere(type: Type, volatile: bool = False) -> nodes.Place:
    """An object that needs no initialiser, which could fail by itself. A probe never runs."""
    if type.sort not in ("vector", "array", *RECORDS):
        return Variable(type, _OPERAND, qualifier="volatile" if volatile else "")
    pointer = Pointer(type, extent=0, qualifier="volatile" if volatile else "")
    return nodes.Pointee(type, Read(pointer, Variable(pointer, _OPERAND)))


def _stand_in(value: Expression) -> Expression:
    type = value.type
    if is_plain_number(type):  # so that nothing is folded away
        return Read(type, nodes.Input(type, b""))
    if isinstance(type, Array):
        return Construct(type, (_stand_in(Construct(type.element)),) * type.length)
    return Construct(type) if type == VOID else Read(type, _somewhere(type))


def calls_builtin(body: Body) -> bool:
    return any(isinstance(node, nodes.ImageCall) for statement in body for node in walk(statement))


def traits(body: Body) -> list[str]:
    """Those of what the printer adds are included: declarations, and items left off a list."""
    found = [node for statement in body for node in walk(statement)]
    declared = {node.variable for node in found if isinstance(node, Declare)}
    for node in found:  # it grows
        if isinstance(node, Variable) and node.storage == "local" and node not in declared:
            declared.add(node)
            found += walk(Declare(simplest(node.type), node))
        elif isinstance(node, Construct):
            found += (part for item in all_items(node)[len(node.items) :] for part in walk(item))
    return list(dict.fromkeys(node.trait for node in found))
