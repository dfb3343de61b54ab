"""Calls of the builtins that `tree.builtins` describes."""

from functools import lru_cache

from ....lowering.catalog import Prototype
from ..tree.builtins import PROTOTYPES, fits
from ..tree.nodes import Expression, Intrinsic, Statement
from ..tree.types import SCALARS, Pointer, Type
from ..tree.values import item_types
from .builder import NUMBERS, Builder, expression_rule, statement_rule
from .effects import declare

_WRITING = [each for each in PROTOTYPES if any("*" in p.type for p in each.parameters)]


@lru_cache(maxsize=256)
def _giving(type: Type) -> list[list[Prototype]]:
    """In groups by how the result is written, so that a small group gets its turn."""
    found = [each for each in PROTOTYPES if each not in _WRITING and fits(each, [type])]
    results = dict.fromkeys(each.result for each in found)
    return [[each for each in found if each.result == result] for result in results]


def call(builder: Builder, builtin: Prototype, result: Type, depth: int) -> Intrinsic | None:
    given = [result]
    for parameter in builtin.operands:
        pool = [SCALARS.get(parameter.type, result), *builder.types]
        pool = map(Pointer, pool) if "*" in parameter.type else pool
        if not (fitting := [type for type in pool if fits(builtin, [*given, type])]):
            return None
        given.append(builder.pick(fitting))
    constants = [builder.pick(each.values) for each in builtin.parameters if each.values]
    if builtin.parameters[-1].role == "lanes":
        constants += [builder.below(2 * len(item_types(given[1]))) for _ in item_types(result)]
    operands = tuple(builder.operand(type, depth) for type in given[1:])
    return Intrinsic(result, builtin, operands, tuple(constants))


@expression_rule((*NUMBERS, "bool"), 7, "builtins")
def _pure(builder: Builder, type: Type, depth: int) -> Expression | None:
    groups = _giving(type)
    return call(builder, builder.pick(builder.pick(groups)), type, depth) if groups else None


@statement_rule(2, "builtins")
def _writing(builder: Builder) -> Statement | None:
    builtin = builder.pick(_WRITING)
    made = not builder.scope.context.pure and call(builder, builtin, SCALARS[builtin.result], 0)
    return declare(builder, builder.vet(made)) if made else None
