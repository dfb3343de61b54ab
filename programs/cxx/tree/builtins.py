"""The builtins other than the image ones. Unless its row says otherwise, each has one right answer.

A signature names scalars as C++ does, and has these words for the rest:

- `number`, `vector` and `vector2` are each one type within a call, and all have one `element`,
  whose category is one that the row is `over`;
- `integer` is any of up to 64 bits, and `integer*` points at one, which the builtin writes;
- `0..3` is an immediate in that range, and `lanes` are one index for each lane of the result.

After a colon comes the operand's guard: see `printer.guards`.
"""

from collections.abc import Sequence
from typing import Any

from ....lowering.catalog import Parameter, Prototype
from .types import SCALARS, Pointer, Scalar, Type, Vector, scalar_of

_SHAPES = {"number": Scalar | Vector, "vector": Vector, "vector2": Vector, "element": Scalar}


def row(names: str, signature: str, over: str = "", **facts: Any) -> list[Prototype]:
    """`{a,b}` in the names is a choice, as in a shell."""
    result, _, parameters = signature.removesuffix(")").partition("(")
    facts |= {"result": result, "parameters": tuple(map(_parameter, parameters.split(", ")))}
    start, _, rest = names.removesuffix("}").rpartition("{")
    named = (f"__builtin_{start}{name}" for name in rest.split(","))
    return [Prototype(name=name, over=tuple(over.split()), **facts) for name in named]


def _parameter(text: str) -> Parameter:
    type, _, guard = text.partition(":")
    low, _, high = type.partition("..")
    if high:
        return Parameter("immediate", "int", values=range(int(low), int(high) + 1))
    return Parameter("lanes", "int") if type == "lanes" else Parameter("operand", type, guard)


_ONE, _TWO, _THREE = (f"number({', '.join(['number'] * count)})" for count in (1, 2, 3))
_ORDERED = "number(number:orderable, number:orderable)"
PROTOTYPES = (
    *row("elementwise_{abs,floor,ceil,trunc,rint,roundeven,sqrt}", _ONE, "float"),
    *row("elementwise_{min,max}", _ORDERED, "float signed unsigned"),
    *row("elementwise_{minnum,maxnum}", _ORDERED, "float"),
    *row("elementwise_{minimum,maximum}", _TWO, "float"),
    *row("elementwise_copysign", "number(number, number:finite)", "float"),
    *row("elementwise_fma", _THREE, "float"),
    *row("elementwise_abs", "number(number:negatable)", "signed"),
    *row("elementwise_{popcount,bitreverse}", _ONE, "signed unsigned"),
    *row("elementwise_{add_sat,sub_sat}", _TWO, "signed unsigned"),
    *row("elementwise_{fshl,fshr}", _THREE, "unsigned"),
    *row("reduce_{xor,or,and,min,max}", "element(vector)", "signed unsigned"),
    *row("reduce_{add,mul}", "element(vector)", "unsigned"),
    *row("shufflevector", "vector2(vector, vector, lanes)", "float signed unsigned bool"),
    *row("{add_overflow,sub_overflow,mul_overflow}", "bool(integer, integer, integer*)"),
    *row("abs", "int(int:negatable)"),
    *row("labs", "long(long:negatable)"),
    *row("expect", "long(long, long)"),
    *row("{clz,ctz}", "int(unsigned:nonzero)"),
    *row("{clzl,ctzl}", "int(unsigned long:nonzero)"),
    *row("{popcount,parity}", "int(unsigned)"),
    *row("{popcountl,parityl}", "int(unsigned long)"),
    *row("{ffs,clrsb}", "int(int)"),
    *row("is{nan,inf,finite,normal,inf_sign}", "int(float)"),
    *row("is{greater,lessequal,lessgreater,unordered}", "int(float, float)"),
    *row("{bswap16,bitreverse16}", "unsigned short(unsigned short)"),
    *row("{bswap32,bitreverse32}", "unsigned(unsigned)"),
    *row("{bswap64,bitreverse64}", "unsigned long(unsigned long)"),
    *row("rotateleft16", "unsigned short(unsigned short, unsigned short)"),
    *row("rotate{left32,right32}", "unsigned(unsigned, unsigned)"),
    *row("rotateright64", "unsigned long(unsigned long, unsigned long)"),
    *row("{fabsf,floorf,ceilf,truncf,rintf,sqrtf}", "float(float)"),
    *row("{fminf,fmaxf}", "float(float:orderable, float:orderable)"),
    *row("copysignf", "float(float, float:finite)"),
    *row("fmaf", "float(float, float, float)"),
    *row("{fabs,floor,trunc}", "double(double)"),
    *row("{fmin,fmax}", "double(double:orderable, double:orderable)"),
    *row("copysign", "double(double, double:finite)"),
    *row("fma", "double(double, double, double)"),
)


def fits(builtin: Prototype, given: Sequence[Type]) -> bool:
    """Whether the result, and then the first operands, may have these types."""
    bound: dict[str, Type] = {}

    def matches(word: str, type: Type) -> bool:
        if word.endswith("*"):
            return isinstance(type, Pointer) and matches(word[:-1], type.target)
        if word == "integer":
            return isinstance(type, Scalar) and type.is_integer and type.bits <= 64
        if word in SCALARS or not isinstance(type, _SHAPES[word]):
            return type == SCALARS.get(word)
        element = scalar_of(type)
        alike = bound.setdefault(word, type) == type and bound.setdefault("", element) == element
        return alike and element.category in builtin.over and element.bits <= 64

    words = builtin.result, *(each.type for each in builtin.operands)
    return all(map(matches, words, given, strict=False))
