"""Probes: the smallest programs that have one trait, cut from generated ones."""

from collections.abc import Iterator

from msgspec import structs

from ..trees import children, map_children, walk
from .grammar.builder import RECORDS
from .tree.layout import is_plain_number
from .tree.nodes import (
    Access,
    Address,
    Arm,
    Binary,
    Body,
    Call,
    Construct,
    Declare,
    Evaluate,
    Expression,
    ImageCall,
    Immediate,
    Input,
    Jump,
    Literal,
    Node,
    Output,
    Part,
    Place,
    Pointee,
    Read,
    Return,
    Statement,
    Variable,
)
from .tree.types import VOID, Array, Pointer, Record, Type, Vector
from .tree.values import all_items, simplest

Host = Expression | Statement
_OPERAND, _RESULT = -2, -3
"""Numbers that no generated variable has."""
_SHOWN_BY_OTHERS = ("statement", "call", "variable", "literal", "temporary", "const declaration")
_ODD_RECORD = "declaration of record holding"
_BODIES = ("body", "then", "otherwise")


def occurrences(node: Node, host: Host) -> Iterator[tuple[Node, Host]]:
    """Each node in a tree, with the smallest expression or statement that can show it."""
    if isinstance(node, Expression | Statement) and not isinstance(node, Arm | Jump | Return):
        host = node
    yield node, host
    for child in children(node):
        yield from occurrences(child, host)


def probes_wanted(node: Node) -> int:
    """How a constant or an argument is lowered turns on its whole layout, so one says little."""
    if node.construct in _SHOWN_BY_OTHERS or isinstance(node, ImageCall):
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
    def hollow(node: Node) -> Node:
        """The node with plain variables for operands, and no statements inside it."""
        if isinstance(node, Variable):
            return node
        if isinstance(node, Construct) and node.trait == trait and _is_literal(node):
            return node
        if isinstance(node, Immediate):
            return node if node.trait == trait else Immediate(node.value)
        if isinstance(node, Call):
            node = _focused(node, trait)
        bodies = [name for name in _BODIES if isinstance(getattr(node, name, None), tuple)]
        node = map_children(structs.replace(node, **dict.fromkeys(bodies, ())), operand)
        if isinstance(node, Part) and _is_local(node.base):
            return structs.replace(node, base=_somewhere(node.base.type, node.base.volatile))
        if isinstance(node, Access | Address) and _is_local(node.place):
            return structs.replace(node, place=_somewhere(node.place.type, node.place.volatile))
        return node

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
    if is_plain_number(hollowed.type):
        return (Output(hollowed),)
    if hollowed.type.sort == "integer":  # a result of the wrong type shows only once it is used
        hollowed = Binary(hollowed.type, "^", hollowed, _stand_in(hollowed))
    return (Declare(hollowed, Variable(hollowed.type, _RESULT)),)


def _focused(call: Call, trait: str) -> Call:
    """The call with only the argument or the result that has the trait."""
    function = call.function
    pairs = zip(function.parameters, call.arguments, strict=True)
    kept = [pair for pair in pairs if pair[1].trait == trait][:1]
    parameters, arguments = zip(*kept, strict=True) if kept else ((), ())
    result = None if kept else function.result
    function = structs.replace(function, parameters=parameters, body=(), result=result)
    return Call(function.subject, function, arguments)


def _is_literal(value: Construct) -> bool:
    return all(isinstance(node, Construct | Literal) for node in walk(value))


def _is_local(place: Place) -> bool:
    return isinstance(place, Variable) and place.storage == "local"


def _somewhere(type: Type, volatile: bool = False) -> Place:
    """An object that needs no initialiser, which could fail by itself. A probe never runs."""
    if type.sort not in ("vector", "array", *RECORDS):
        return Variable(type, _OPERAND, qualifier="volatile" if volatile else "")
    pointer = Pointer(type, extent=0, qualifier="volatile" if volatile else "")
    return Pointee(type, Read(pointer, Variable(pointer, _OPERAND)))


def _stand_in(value: Expression) -> Expression:
    type = value.type
    if is_plain_number(type):  # so that nothing is folded away
        return Read(type, Input(type, b""))
    if isinstance(type, Array):
        return Construct(type, (_stand_in(Construct(type.element)),) * type.length)
    return Construct(type) if type == VOID else Read(type, _somewhere(type))


def calls_builtin(body: Body) -> bool:
    return any(isinstance(node, ImageCall) for statement in body for node in walk(statement))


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
