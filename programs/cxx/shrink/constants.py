"""Shrink the inputs: down to one lane, then to constants, then to small constants."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count

import numpy as np

from ....corpus.verdict import Symptom
from ...trees import children, map_children
from ..tree import nodes
from ..tree.layout import layout
from ..tree.nodes import Construct, Expression, Input, Literal, Node, Tree
from ..tree.types import BOOL, INT, Enum, Scalar, Type, Vector, scalar_of
from ..tree.values import simplest
from .edits import Edit, Replace, Set, replace
from .queries import distinct, every, is_constant_aggregate
from .size import SMALL_NUMBERS, is_leaf
from .stand_ins import stand_in

WrongBytes = Callable[[Symptom], Iterable[int]]
"""The offset of the first wrong byte in each buffer or image that has one."""
_ONE_LANE = (("lanes", 1),)


def single_lanes(wrong_bytes: WrongBytes, program: Tree, symptom: Symptom) -> Iterator[Edit]:
    if symptom.kind != "miscompile":
        return
    reads = _input_reads(program)
    # Each lane writes its own slot in a row of outputs, so a wrong byte names a lane.
    sizes = sorted({layout(output.value.type).size for output in every(nodes.Output, program)})
    wrong = (at // size % program.lanes for at in wrong_bytes(symptom) for size in sizes)
    for lane in dict.fromkeys([*wrong, 0]):
        own = (nodes.Lane(INT), Literal(INT, lane))
        inputs = {read.place: _of_lane(read.place, lane) for read in reads}
        constants = [(read, _decode(read.type, inputs[read.place])) for read in reads]
        kept = [(place, Input(place.type, data)) for place, data in inputs.items()]
        yield Set(_ONE_LANE, Replace((own, *kept)))
        yield Set(_ONE_LANE, Replace((own, *kept, *((old, new) for old, new in constants if new))))
    # Small numbers that differ from each other show most faults as well as any do.
    numbers = count(1)
    leaves = [each for each in _leaves(program) if not _is_small(each)]
    yield Set(_ONE_LANE, Replace(tuple((each, _counted(each, numbers)) for each in leaves)))


def offer(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    runs = symptom.kind == "miscompile"
    if not runs:
        yield Replace(tuple((leaf, simplest(leaf.type)) for leaf in _leaves(program)))
    for leaf in _leaves(program):
        # Of a result that is wrong, 1 and 2 say more than zeroes do.
        if not (runs and _is_small(leaf)):
            yield replace(leaf, simplest(leaf.type))
            yield from (replace(leaf, _counted(leaf, count(n, 0))) for n in (1, 2, -1))
    if runs and program.lanes == 1:
        for read in _input_reads(program):
            if constant := _decode(read.type, _of_lane(read.place, 0)):
                yield replace(read, constant)
    for parent in distinct(program):
        if not is_leaf(parent) and not isinstance(parent, nodes.Variable | Tree):
            yield replace(parent, map_children(parent, _computed))


def _input_reads(program: Tree) -> list[nodes.Read]:
    return [read for read in every(nodes.Read, program) if isinstance(read.place, Input)]


def _leaves(program: Tree) -> list[Expression]:
    """The biggest expressions that are made of constants and inputs alone."""
    parents = (node for node in distinct(program) if not is_leaf(node))
    found = (child for parent in parents for child in children(parent) if is_leaf(child))
    return [leaf for leaf in dict.fromkeys(found) if isinstance(leaf, Expression)]


def _is_small(leaf: Expression) -> bool:
    numbers = (literal.value for literal in every(Literal, leaf))
    plain = all(each == simplest(each.type) for each in every(nodes.Descriptor, leaf))
    return plain and not every(Input, leaf) and all(number in SMALL_NUMBERS for number in numbers)


def _counted(leaf: Expression, numbers: Iterator[int]) -> Expression:
    """A constant of the same type, filled with these numbers. A vector takes just one."""
    type = leaf.type
    if isinstance(type, Vector):
        return Construct(type, (_counted(simplest(type.element), numbers),) * type.length)
    if isinstance(leaf, Construct):
        return Construct(type, tuple(_counted(item, numbers) for item in leaf.items))
    if not isinstance(type, Scalar | Enum):
        return simplest(type)
    scalar, number = scalar_of(type), min(next(numbers), SMALL_NUMBERS[-1])
    if scalar.is_float:
        return Literal(type, float(number))
    low, high = (0, 1) if scalar == BOOL else scalar.limits
    return Literal(type, number if low <= number <= high else number % 2)


def _of_lane(place: nodes.Place, lane: int) -> bytes:
    assert isinstance(place, Input)
    size = layout(place.type).size
    return place.data[lane * size :][:size]


def _decode(type: Type, data: bytes) -> Expression | None:
    """None where no literal can spell the value."""
    if isinstance(type, Vector):
        step = layout(type.element).size
        items = [_decode(type.element, data[at * step :][:step]) for at in range(type.length)]
        return Construct(type, tuple(filter(None, items))) if all(items) else None
    scalar = scalar_of(type)
    if not scalar.is_float:
        return Literal(type, int.from_bytes(data, "little", signed=scalar.signed))
    value = np.frombuffer(data, f"<f{len(data)}").item()
    return None if math.isnan(value) else Literal(type, value)


def _computed(node: Node) -> Node:
    """A constant aggregate is to blame only if one that is made at run time will not do."""
    constant = isinstance(node, Construct) and any(map(is_constant_aggregate, distinct(node)))
    return stand_in(node.subject, 0) if constant and is_leaf(node) else node
