"""Put vectors, arrays and records together, and take temporaries apart."""

from ..tree.nodes import Construct, Expression, Read, Temporary
from ..tree.types import BOOL, Array, Type, Vector
from ..tree.values import item_types
from .builder import RECORDS, VALUES, Builder, expression_rule
from .places import descend, reaches, swizzle


@expression_rule((*RECORDS, "array"), 10)
@expression_rule((*RECORDS, "array"), 4, leaf=True)
@expression_rule(("vector",), 3)
def _initialiser_list(builder: Builder, type: Type, depth: int) -> Expression | None:
    wanted = item_types(type)
    if len(wanted) > 4 and isinstance(type, Vector):
        return None
    if builder.chance(0.2):
        del wanted[builder.below(len(wanted) + 1) :]
    return Construct(
        type, tuple(builder.operand(item, depth if len(wanted) < 3 else 0) for item in wanted)
    )


@expression_rule(VALUES, 5, "temporaries")
def _part_of_temporary(builder: Builder, type: Type, depth: int) -> Expression | None:
    holders = [
        holder
        for holder in builder.types
        if holder != type and not isinstance(holder, Array) and reaches(holder, type, "read")
    ]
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
