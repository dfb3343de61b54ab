"""Producers that build, select, and reach into composites, in values and in variables."""

from collections.abc import Iterator

from ....lowering.spirv.types import (
    BOOL,
    I32,
    Matrix,
    Pointer,
    Record,
    Scalar,
    Type,
    Vector,
    members,
    shaped_like,
)
from ..tree import Expr, constant
from .scope import ANY, Scope, producer

Path = tuple[int, ...]


def parts_of(type_: Type, path: Path = ()) -> Iterator[tuple[Path, Type]]:
    """Every member at every depth, with the indices that lead to it."""
    for at, member in enumerate(members(type_)):
        yield (*path, at), member
        yield from parts_of(member, (*path, at))


def _paths_to(wanted: Type, whole: Type) -> list[Path]:
    return [path for path, part in parts_of(whole) if part == wanted]


def extract(scope: Scope, whole: Expr, path: Path) -> Expr:
    types = dict(parts_of(whole.type))
    if scope.maybe("deep-indices", 0.8):
        return Expr("CompositeExtract", types[path], (whole,), path)
    for depth, index in enumerate(path):
        whole = Expr("CompositeExtract", types[path[: depth + 1]], (whole,), (index,))
    return whole


def place(scope: Scope, variable: Expr, path: Path, depth: int) -> Expr:
    """A pointer to that part of a variable, or to a neighbour that the inputs pick."""
    assert isinstance(variable.type, Pointer)
    type_, indices = variable.type.target, []
    for index in path:
        if isinstance(type_, Record):
            indices.append(constant(I32, index))
        else:
            indices.append(
                scope.below(len(members(type_)), scope.choices.pick(scope.palette.ints), depth)
            )
        type_ = members(type_)[index]
    return Expr("AccessChain", Pointer(type_), (variable, *indices)) if path else variable


@producer(ANY, weight=2)
def _select(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if isinstance(type_, Scalar) or scope.maybe("composite-select", 0.7):
        condition: Type = BOOL
    elif isinstance(type_, Vector):
        condition = shaped_like(type_, BOOL)
    else:
        return None
    return Expr("Select", type_, (scope.value(condition, depth), *scope.operands(type_, depth)))


@producer(ANY, weight=3)
def _extract(scope: Scope, type_: Type, depth: int) -> Expr | None:
    holders = [each for each in scope.palette.types if _paths_to(type_, each)]
    if not holders:
        return None
    whole = scope.operand(scope.choices.pick(holders), depth)
    return extract(scope, whole, scope.choices.pick(_paths_to(type_, whole.type)))


@producer(ANY, weight=2)
def _insert(scope: Scope, type_: Type, depth: int) -> Expr | None:
    deep = "deep-indices" in scope.features
    parts = [(path, part) for path, part in parts_of(type_) if deep or len(path) == 1]
    if not parts:
        return None
    path, part = scope.choices.pick(parts)
    operands = scope.operand(part, depth), scope.operand(type_, depth)
    return Expr("CompositeInsert", type_, operands, path)


@producer(ANY)
def _assemble(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if isinstance(type_, Vector) and type_.count > 2 and scope.maybe("construct"):
        # A vector may also be put together from shorter ones.
        pieces: list[Type] = [type_.element] * (type_.count - 2)
        pieces.insert(scope.choices.below(len(pieces) + 1), Vector(type_.element, 2))
        return Expr("CompositeConstruct", type_, tuple(scope.operand(x, depth) for x in pieces))
    return scope.assemble(type_, depth) if members(type_) else None


@producer("int float bool", "shuffles", weight=2)
def _shuffle(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if not isinstance(type_, Vector):
        return None
    counts = [scope.choices.pick((type_.count, scope.choices.between(2, 4))) for _ in "ab"]
    sources = tuple(scope.operand(Vector(type_.element, count), depth) for count in counts)
    picked = tuple(scope.choices.below(sum(counts)) for _ in range(type_.count))
    return Expr("VectorShuffle", type_, sources, picked)


@producer("int float bool", "dynamic-indices")
def _dynamic(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if "vectors" not in scope.features:
        return None
    vector = Vector(type_, scope.choices.between(2, 4)) if isinstance(type_, Scalar) else type_
    assert isinstance(vector, Vector)
    whole = scope.operand(vector, depth)
    index = scope.below(vector.count, scope.choices.pick(scope.palette.ints), depth)
    if vector != type_:
        return Expr("VectorExtractDynamic", type_, (whole, index))
    return Expr("VectorInsertDynamic", type_, (whole, scope.operand(vector.element, depth), index))


@producer("aggregate", "matrices")
def _transpose(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if not isinstance(type_, Matrix):
        return None
    source = Matrix(Vector(type_.element.element, type_.count), type_.element.count)
    return Expr("Transpose", type_, (scope.operand(source, depth),))


@producer(ANY, "variables", weight=3)
def _load(scope: Scope, type_: Type, depth: int) -> Expr | None:
    if scope.maybe("access-chains") and (holder := scope.variable(lambda t: _paths_to(type_, t))):
        assert isinstance(holder.type, Pointer)
        path = scope.choices.pick(_paths_to(type_, holder.type.target))
        return Expr("Load", type_, (place(scope, holder, path, depth),))
    variable = scope.variable(lambda each: each == type_)
    return variable and Expr("Load", type_, (variable,))
