"""Comparisons. v_cmp writes a lane mask, and v_cmpx writes it to EXEC."""

from typing import Any

import numpy as np

from ..memory import Array
from .table import Function, define

_ORDERS: dict[str, Function] = {
    "lt": np.less,
    "eq": np.equal,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
_FLOAT_RELATIONS: dict[str, Function] = _ORDERS | {
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
}


def _in_class(a: Array, classes: Array) -> Array:
    """Bits 0 and 1 are the signalling and quiet NaNs, and 2 to 9 run from -inf to +inf."""
    limits, size = np.finfo(a.dtype), np.abs(a)
    rank = (size > 0).astype(np.int8) + (size >= limits.smallest_normal) + (size > limits.max)
    quiet = (a.view(f"u{a.itemsize}") >> limits.nmant - 1).astype(np.int8) & 1
    bit = np.where(a != a, quiet, np.where(np.signbit(a), 5 - rank, 6 + rank))
    return classes >> bit & 1 != 0


def _define(name: str, sources: str, relation: Function, **traits: Any) -> None:
    define(f"cmp_{name}", f"mask = {sources}", relation, **traits)
    define(f"cmpx_{name}", f"mask = {sources}", relation, implicit="exec", **traits)


for _size in 16, 32, 64:
    for _kind in f"u{_size}", f"i{_size}":
        for _name, _relation in (_ORDERS | {"ne": np.not_equal}).items():
            _define(f"{_name}_{_kind}", f"{_kind} {_kind}", _relation)
    _kind = f"f{_size}"
    for _name, _relation in _FLOAT_RELATIONS.items():
        _define(f"{_name}_{_kind}", f"{_kind} {_kind}", _relation)
        _opposite = "u" if _name == "o" else f"n{_name}"
        _define(
            f"{_opposite}_{_kind}", f"{_kind} {_kind}", lambda a, b, holds=_relation: ~holds(a, b)
        )
    _define(f"class_{_kind}", f"{_kind} u16", _in_class, keeps_denormals=True)
