"""Replace an expression with a leaf or with a part of itself, or spell it more plainly."""

from collections.abc import Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ..tree import nodes
from ..tree.nodes import COMPARISONS, Binary, Expression, Literal, Read, Tree
from ..tree.types import INT, Array, scalar_of
from ..tree.values import simplest
from .edits import Edit, replace
from .queries import binds_temporary, every, new_variable, operands, subexpressions
from .retyping import binary
from .size import is_leaf
from .stand_ins import needs_values, stand_in, use

_ARITHMETIC = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")


def offer(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    shown = needs_values(symptom)
    for statement in every(nodes.Valued, program):
        if isinstance(statement, nodes.Output | nodes.Evaluate | nodes.Declare):
            for value in _promotable(statement.value):
                yield replace(statement, use(value, new_variable(value.type, program), shown=shown))
            for each in subexpressions(statement):
                if isinstance(each, Read) and each.place.volatile:
                    yield replace(statement, nodes.Evaluate(each))
                if isinstance(each, Binary) and each.operator == ",":
                    yield replace(statement, nodes.Evaluate(each.left))
    for salt, value in enumerate(every(Expression, program)):
        if is_leaf(value):
            continue
        yield replace(value, stand_in(value.type, salt) if shown else simplest(value.type))
        deeper = (each for each in subexpressions(value) if not is_leaf(each))
        for inner in dict.fromkeys([*deeper, *operands(value)]):
            if inner.type == value.type and not binds_temporary(inner):
                yield replace(value, inner)
        for plainer in _plainer(value):
            yield replace(value, plainer)
    for place in every(nodes.Place, program):
        if isinstance(place, nodes.Element | nodes.Pointee) and place.index:
            yield replace(place, structs.replace(place, index=Literal(INT, 0)))
        if isinstance(place, nodes.Member):
            yield replace(place, structs.replace(place, by_pointer=False))
        if isinstance(place, nodes.Swizzle):
            yield replace(place, structs.replace(place, spelling=""))


def _promotable(value: Expression) -> Iterator[Expression]:
    """Values of any type that the statement might take in place of its own."""
    yield from (each for each in subexpressions(value) if not is_leaf(each))
    if isinstance(value, nodes.Assign | nodes.Increment):
        yield Read(value.place.type, value.place)
    if isinstance(value, nodes.Assign) and value.operator:
        yield binary(value.operator, Read(value.place.type, value.place), value.value)
    if isinstance(value, nodes.Access) and isinstance(value.place, nodes.Part):
        base = value.place.base
        if not isinstance(base.type, Array):
            yield Read(base.type, base)
        if isinstance(value.place, nodes.Swizzle):
            lane = scalar_of(base.type)
            yield Read(lane, nodes.Swizzle(lane, base, value.place.lanes[:1]))


def _plainer(value: Expression) -> Iterator[Expression]:
    match value:
        case Binary() if value.operator in COMPARISONS:
            yield structs.replace(value, operator="==")
        case Binary() | nodes.Assign() if value.operator in _ARITHMETIC and _is_uniform(value):
            yield structs.replace(value, operator=_plainest_operator(value))
        case nodes.Increment():
            yield structs.replace(value, operator="++", postfix=False)
            one = Literal(scalar_of(value.place.type), 1)
            yield nodes.Assign(value.type, value.place, one, _plainest_operator(value))
        case nodes.Convert(style="static_cast"):
            yield structs.replace(value, style="cast")
    if isinstance(value, nodes.Assign) and value.operator:
        yield nodes.Assign(value.type, value.place, stand_in(value.place.type, 0))


def _plainest_operator(value: Expression) -> str:
    """One that needs no guard."""
    type = value.place.type if isinstance(value, nodes.Access) else value.type
    return "+" if scalar_of(type).is_float else "^"


def _is_uniform(value: Binary | nodes.Assign) -> bool:
    """A shift's type does not depend on its count, as that of any other operator would."""
    return (
        isinstance(value, nodes.Assign) or binary("^", value.left, value.right).type == value.type
    )
