"""How big a program is: its operations count first, then its types, options and constants."""

from functools import lru_cache

from ....corpus.settings import DEFAULT_TARGET
from ...trees import children
from ..printer.spellings import SPELLINGS
from ..tree import nodes
from ..tree.nodes import Node, Tree
from ..tree.types import INT, Array, Enum, Pointer, Record, Scalar, Texture, Type, Vector
from ..tree.values import simplest
from .queries import distinct, free_variables, is_constant_aggregate, types_in

PLAIN_FLAGS = ("-O2",)
SMALL_NUMBERS = range(-1, 10)
_SPELLING_WEIGHTS = {spelling: at for at, spelling in enumerate(SPELLINGS)}
_DEPTHS = ("ir", "code", "run")


@lru_cache(maxsize=256)
def size(program: Tree) -> tuple[int, ...]:
    operations, constants = weights(program)
    operations += 2 * nodes.Declare.cost * len(free_variables(program))
    flags = sum(flag not in PLAIN_FLAGS for flag in program.flags)
    options = flags + (program.target != DEFAULT_TARGET) + _DEPTHS.index(program.depth)
    types = sum(map(type_weight, types_in(program)))
    types += sum(map(is_constant_aggregate, distinct(program)))
    return operations, types, options + program.lanes, constants


@lru_cache(maxsize=1 << 14)
def weights(node: Node) -> tuple[int, int]:
    """Those of a node's operations and of its constants, its children included."""
    operations, constants = node.weight, _constant_weight(node)
    for child in children(node):
        more_operations, more_constants = weights(child)
        operations += more_operations
        constants += more_constants
    return operations, constants


def is_leaf(node: Node) -> bool:
    """Whether it is made of constants and inputs alone."""
    return weights(node)[0] == 0


def _constant_weight(node: Node) -> int:
    match node:
        case nodes.Literal(value=value):
            return 1 + (value != 0) + 3 * (value not in SMALL_NUMBERS)
        case nodes.Input():
            return 100
        case nodes.Immediate():
            value = node.value not in (0, 15) and 1 + (node.value != 1)
            return value + _SPELLING_WEIGHTS[node.spelling]
        case nodes.Descriptor():
            return node != simplest(node.type)
    return 1


def type_weight(type: Type) -> int:
    """Not counting the types inside it."""
    match type:
        case Scalar():
            width = (type.bits != 32) + (type.bits > 64) + 2 * type.bit_precise
            return 2 * width + (not type.signed) + type.is_float
        case Vector():
            return 3 + (type.length != 4)
        case Enum():
            return 3 + type.scoped
        case Array():
            return 3 + type.length
        case Pointer():
            return 3 + (type.space != "generic") + bool(type.qualifier) + max(type.extent - 1, 0)
        case Record():
            special = sum(3 * (each != "struct") + len(each.split()) for each in type.descriptions)
            marks = [
                (f.bits > 0, f.volatile, f.base, f.accessor, f.type != INT) for f in type.fields
            ]
            return 6 + special + sum(3 + sum(each) for each in marks)
        case Texture():
            return 3
    return 0
