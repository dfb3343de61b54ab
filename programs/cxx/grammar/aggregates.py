"""Put vectors, arrays and records together, and take temporaries apart."""

from functools import partial

from ..tree.nodes import Construct, Expression, Read, Temporary
from ..tree.types import BOOL, Array, Type, Vector
from .builder import RECORDS, VALUES, Builder, expression_rule
from .places import descend, reaches, swizzle
from .sources import listed_types


@expression_rule((*RECORDS, "array"), 10)
@expression_rule((*RECORDS, "array"), 4, leaf=True)
@expression_rule(("vector",), 3)
def _initialiser_list(builder: Builder, type: Type, depth: int) -> Expression | None:
    wanted = listed_types(builder, type)
    if len(wanted) > 4:
        return None
    depth = depth if len(wanted) < 4 else 0
    items = builder.in_order(partial(builder.operand, item, depth) for item in wanted)
    return Construct(type, tuple(items))


@expression_rule(VALUES, 5, "temporaries")
def _part_of_temporary(builder: Builder, type: Type, depth: int) -> Expression | None:
    others = (each for each in builder.types if each != type and not isinstance(each, Array))
    holders = [each for each in others if reaches(each, type, "read")]
    if not holders:
        return None
    holder = builder.pick(holders)
    whole = Temporary(holder, builder.expression(holder, max(depth, 1) if holder.parts else depth))
    return Read(type, descend(builder, whole, type, "read", 0))


@expression_rule(("vector",), 3, "swizzles")
def _permutation(builder: Builder, type: Vector, depth: int) -> Expression | None:
    if type.element == BOOL:
        return None
    whole = Temporary(type, builder.operand(type, depth))
    return Read(type, builder.vet(swizzle(builder, whole, type.length, distinct=False)))
