"""What must hold of a C++ tree for the printer to make a valid and fully defined program of it."""

from lowerdiff.programs.cxx.shrink.queries import distinct, own_statements
from lowerdiff.programs.cxx.shrink.retyping import binary
from lowerdiff.programs.cxx.tree import nodes
from lowerdiff.programs.cxx.tree.layout import is_plain_number, layout
from lowerdiff.programs.cxx.tree.types import (
    Array,
    Enum,
    Pointer,
    Scalar,
    Vector,
    promoted,
    scalar_of,
)
from lowerdiff.programs.cxx.tree.values import SPARE, item_types
from lowerdiff.programs.trees import children

WRITABLE = ("local", "argument", "global", "shared")
CONSTANT = nodes.Literal | nodes.Construct | nodes.Descriptor | nodes.Address | nodes.Variable


def types_agree(node):
    """A node that retyping does not mend has its own rule."""
    match node:
        case nodes.Literal(type=Pointer()):
            return not node.type.extent
        case nodes.Literal():
            return isinstance(node.type, Scalar | Enum)
        case nodes.Descriptor():
            return node.type.sort in ("texture", "sampler")
        case nodes.Input() | nodes.Output():
            return is_plain_number(node.subject)
        case nodes.Assign(operator="") if node.value.type != node.place.type:
            return False
        case nodes.Access(type=Pointer(reference=True)) if node.type != node.place.type:
            return node.type.target == node.place.type
        case nodes.Access():
            return node.type == node.place.type
        case nodes.Address(place=nodes.Place(type=Array() as row)) if row != node.type.target:
            return row.element == node.type.target and row.length >= node.type.extent
        case nodes.Address():
            return node.place.type == node.type.target and node.type.extent <= 1
        case nodes.Offset():
            return node.type.target == node.pointer.type.target
        case nodes.Distance():
            return isinstance(node.pointer.type, Pointer)
        case nodes.Pointee():
            return node.type == node.pointer.type.target and node.pointer.type.extent > 0
        case nodes.Member():
            return node.type == node.field.type
        case nodes.Element():
            return node.type == node.base.type.element
        case nodes.Swizzle(base=nodes.Place(type=vector)):
            lanes = len(item_types(node.type)) or 1
            inside = len(node.lanes) == lanes and max(node.lanes) < vector.length
            return inside and scalar_of(node.type) == vector.element
        case nodes.Construct():
            return [item.type for item in node.items] == item_types(node.type)[: len(node.items)]
        case nodes.Unary(operand=nodes.Expression(type=type)):
            worked = type if isinstance(type, Vector) or node.operator == "!" else promoted(type)
            return node.operator == "!" or node.type == worked
        case nodes.Binary():
            return node == binary(node.operator, node.left, node.right)
        case nodes.Select():
            return node.type == (node.then or node.condition).type == node.otherwise.type
        case nodes.Convert(style="bit_cast"):
            return layout(node.type).size == layout(node.subject).size
        case nodes.Convert():
            return not isinstance(node.subject, Vector) or node.subject.length == node.type.length
        case nodes.ImageCall():
            return len(node.operands) == len(node.builtin.parameters)
        case nodes.Intrinsic():
            return all(isinstance(each, nodes.Expression) for each in node.operands)
        case nodes.Each():
            held = node.variable.type
            return node.array.type.element in (held, getattr(held, "target", None))
    return node.well_typed()


def _is_writable(place):
    match place:
        case nodes.Variable():
            return place.qualifier != "const" and place.storage in WRITABLE
        case nodes.Pointee():
            return place.pointer.type.qualifier != "const"
    return False


def faults(tree):
    """Each rule that the tree breaks, with the node that breaks it."""
    everything = distinct(tree)
    counters = {node.counter for node in everything if isinstance(node, nodes.Loop)}
    for node in everything:
        if not types_agree(node):
            yield "types disagree", node
        for place in (each.whole for each in node.places("written")):
            if place in counters or not _is_writable(place):
                yield "writes what it may not", node
        if any(each.storage != "local" for each in node.places("bound")):
            yield "binds what is not local", node
        initial = distinct(node.initial) if getattr(node, "initial", None) else ()
        if not all(isinstance(each, CONSTANT) for each in initial):
            yield "starts as what is not constant", node
        branches = node.bodies and not isinstance(node, nodes.Tree | nodes.Block)
        if branches and any(s.convergent for body in node.bodies for s in own_statements(body)):
            yield "not every lane reaches a barrier", node
    own = list(own_statements(tree.body))
    if any(each.convergent for each in own) and any(isinstance(s, nodes.Return) for s in own):
        yield "a lane may return before a barrier", tree


def loose_ends(node, bound=frozenset(), jumps=frozenset()):
    """Variables out of scope, and jumps with nowhere to go. Edits may leave them to the printer."""
    match node:
        case nodes.Variable(storage="local") if node not in bound and node.number != SPARE:
            yield node
        case nodes.Jump() if node not in jumps:
            yield node
        case nodes.Function():
            jumps = frozenset()
        case nodes.Switch():
            jumps |= {nodes.Jump("break")}
        case nodes.Loop(style="for" | "while" | "do") | nodes.Each():
            jumps |= {nodes.Jump("break"), nodes.Jump("continue")}
        case nodes.Block():
            jumps |= {nodes.Jump("goto", node.label)}
    bound = bound.union(node.places("bound"))
    for child in children(node):
        yield from loose_ends(child, bound, jumps)
        if not child.bodies:
            bound = bound.union(child.places("bound"))
