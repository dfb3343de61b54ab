"""Builtins other than the image ones. Each has one right answer, to the bit."""

from ..tree.nodes import Expression, Intrinsic
from ..tree.types import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    UINT,
    ULONG,
    USHORT,
    Type,
    Vector,
    scalar_of,
)
from .builder import NUMBERS, Builder, expression_rule
from .sources import any_number

_ELEMENTWISE = {
    "float": {
        1: "abs floor ceil trunc rint roundeven sqrt",
        2: "min max minnum maxnum minimum maximum copysign",
        3: "fma",
    },
    "signed": {1: "abs popcount bitreverse", 2: "min max add_sat sub_sat"},
    "unsigned": {1: "popcount bitreverse", 2: "min max add_sat sub_sat", 3: "fshl fshr"},
}
"""By the category of the element and the number of operands."""

_FIXED: dict[Type, dict[str, tuple[Type, ...]]] = {
    INT: {
        "abs": (INT,),
        **dict.fromkeys(("clz", "ctz", "popcount", "parity"), (UINT,)),
        **dict.fromkeys(("clzl", "ctzl", "popcountl", "parityl"), (ULONG,)),
        **dict.fromkeys(("ffs", "clrsb"), (INT,)),
        **dict.fromkeys(("isnan", "isinf", "isfinite", "isnormal", "isinf_sign"), (FLOAT,)),
        **dict.fromkeys(("isgreater", "islessequal", "islessgreater", "isunordered"), (FLOAT,) * 2),
    },
    UINT: {
        **dict.fromkeys(("bswap32", "bitreverse32"), (UINT,)),
        **dict.fromkeys(("rotateleft32", "rotateright32"), (UINT, UINT)),
    },
    USHORT: {"bswap16": (USHORT,), "bitreverse16": (USHORT,), "rotateleft16": (USHORT, USHORT)},
    LONG: {"labs": (LONG,), "expect": (LONG, LONG)},
    ULONG: {"bswap64": (ULONG,), "bitreverse64": (ULONG,), "rotateright64": (ULONG, ULONG)},
    FLOAT: {
        **dict.fromkeys(("fabsf", "floorf", "ceilf", "truncf", "rintf", "sqrtf"), (FLOAT,)),
        **dict.fromkeys(("fminf", "fmaxf", "copysignf"), (FLOAT, FLOAT)),
        "fmaf": (FLOAT,) * 3,
    },
    DOUBLE: {
        **dict.fromkeys(("fabs", "floor", "trunc"), (DOUBLE,)),
        **dict.fromkeys(("fmin", "fmax", "copysign"), (DOUBLE, DOUBLE)),
        "fma": (DOUBLE,) * 3,
    },
}
"""The operand types of each, by the result's."""


@expression_rule(NUMBERS, 4, "builtins")
def _elementwise(builder: Builder, type: Type, depth: int) -> Expression | None:
    scalar = scalar_of(type)
    if scalar == BOOL or scalar.bits > 64:
        return None
    table = _ELEMENTWISE[scalar.category]
    name, count = builder.pick([(name, count) for count in table for name in table[count].split()])
    operands = tuple(builder.operand(type, depth) for _ in range(count))
    return Intrinsic(type, f"elementwise_{name}", operands)


@expression_rule(("integer", "float"), 3, "builtins")
def _fixed(builder: Builder, type: Type, depth: int) -> Expression | None:
    if not (table := _FIXED.get(type)):
        return None
    name = builder.pick(list(table))
    return Intrinsic(type, name, tuple(builder.operand(each, depth) for each in table[name]))


@expression_rule(("integer",), 1, "builtins")
def _reduction(builder: Builder, type: Type, depth: int) -> Expression | None:
    vector = builder.some_type(("vector",))
    if not isinstance(vector, Vector) or vector.element != type:
        return None
    names = ("xor", "or", "and", "min", "max", *(() if vector.element.signed else ("add", "mul")))
    return Intrinsic(type, f"reduce_{builder.pick(names)}", (builder.operand(vector, depth),))


@expression_rule(("vector",), 2, "builtins")
def _shuffle(builder: Builder, type: Vector, depth: int) -> Expression:
    source = any_number(builder, ("vector",))
    source = source if isinstance(source, Vector) and source.element == type.element else type
    operands = builder.operand(source, depth), builder.operand(source, depth)
    lanes = tuple(builder.below(2 * source.length) for _ in range(type.length))
    return Intrinsic(type, "shufflevector", operands, lanes)
