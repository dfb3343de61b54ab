"""Shrink the inputs: down to one lane, then to constants, then to the simplest constants."""

import struct
from collections.abc import Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ....oracles.outputs import differing_regions
from ...trees import children, map_children
from ..tree import nodes
from ..tree.layout import FLOAT_CODES, layout
from ..tree.nodes import Construct, Expression, ImageCall, Immediate, Input, Literal, Node, Program
from ..tree.types import BOOL, INT, Enum, Scalar, Type, Vector, scalar_of
from ..tree.values import simplest
from .edits import Edit, Replace, Set, replace
from .queries import distinct, every, is_constant_aggregate
from .size import is_leaf
from .stand_ins import needs_values, stand_in

_SIMPLE_NUMBERS = (0, 1, 2, -1)


def single_lanes(program: Program, symptom: Symptom) -> Iterator[Edit]:
    for lane in dict.fromkeys([*_wrong_lanes(program, symptom), 0]):
        pairs: list[tuple[Node, Node]] = [(nodes.Lane(INT), Literal(INT, lane))]
        for place in every(Input, program):
            size = layout(place.type).size
            pairs.append((place, Input(place.type, place.data[lane * size :][:size])))
        yield Set((("lanes", 1),), Replace(tuple(pairs)))


def _wrong_lanes(program: Program, symptom: Symptom) -> Iterator[int]:
    """Each lane writes its own slot in a row of outputs, so the first wrong byte names a lane."""
    if not symptom.launch or program.lanes == 1:
        return
    first, *others = symptom.outputs.values()
    sizes = sorted({layout(output.value.type).size for output in every(nodes.Output, program)})
    for other in others:
        for region in differing_regions(symptom.launch, first, other):
            offset = int(region.differing.argmax())
            yield from (offset // size % program.lanes for size in sizes)


def offer(program: Program, symptom: Symptom) -> Iterator[Edit]:
    inputs = [
        (read, decoded)
        for read in every(nodes.Read, program)
        if isinstance(read.place, Input) and program.lanes == 1
        if (decoded := _decode(read.type, read.place.data))
    ]
    if needs_values(symptom) and inputs:
        yield Replace(tuple(inputs))
        yield from (replace(read, decoded) for read, decoded in inputs)
    for parent in distinct(program):
        if not is_leaf(parent):
            for value in children(parent):
                if isinstance(value, Expression) and is_leaf(value):
                    yield from (replace(value, simpler) for simpler in _simpler(value))
            if not isinstance(parent, nodes.Variable):
                yield replace(parent, map_children(parent, _computed))
        if isinstance(parent, ImageCall):
            yield from (replace(parent, call) for call in _plainer_immediates(parent))


def _computed(node: Node) -> Node:
    constant = isinstance(node, Construct) and any(map(is_constant_aggregate, distinct(node)))
    return stand_in(node.type, 0) if constant and is_leaf(node) else node


def _decode(type: Type, data: bytes) -> Expression | None:
    """The first lane's value, unless no literal can spell it."""
    if isinstance(type, Vector):
        step = layout(type.element).size
        items = [_decode(type.element, data[at * step :]) for at in range(type.length)]
        return Construct(type, tuple(filter(None, items))) if all(items) else None
    scalar, own = scalar_of(type), data[: layout(type).size]
    if not scalar.is_float:
        return Literal(type, int.from_bytes(own, "little", signed=scalar.signed))
    [value] = struct.unpack(FLOAT_CODES[scalar.bits], own)
    return Literal(type, value) if value == value else None


def _simpler(value: Expression) -> Iterator[Expression]:
    yield simplest(value.type)
    if isinstance(value, Construct) and value.items:
        for item in _numbers(value.type.element) if isinstance(value.type, Vector) else ():
            yield Construct(value.type, (item,) * len(value.items))
        for at, item in enumerate(value.items):
            for simpler in _simpler(item):
                items = (*value.items[:at], simpler, *value.items[at + 1 :])
                yield Construct(value.type, items)
    elif isinstance(value.type, Scalar | Enum):
        yield from _numbers(value.type)


def _numbers(type: Type) -> Iterator[Literal]:
    scalar = scalar_of(type)
    for number in _SIMPLE_NUMBERS[1:]:
        if scalar.is_float:
            yield Literal(type, float(number))
        elif number == 1 or (scalar != BOOL and scalar.limits[0] <= number <= scalar.limits[1]):
            yield Literal(type, number)


def _plainer_immediates(call: ImageCall) -> Iterator[ImageCall]:
    for at, parameter in enumerate(call.builtin.parameters):
        operand = call.operands[at]
        if isinstance(operand, Immediate):
            full = 1 if call.builtin.operation == "gather4_lz" else (1 << call.builtin.width) - 1
            plain = Immediate(full if parameter.role == "dmask" else 0, operand.spelling)
            operands = (*call.operands[:at], plain, *call.operands[at + 1 :])
            yield structs.replace(call, operands=operands)
