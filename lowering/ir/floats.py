"""Between the bits of a float, its value, and its spellings in IR."""

import math
import re
import struct

from .syntax import UnreadableError

_FORMATS = {"half": "<e", "float": "<f", "double": "<d"}
_FRACTION_BITS = {"half": 10, "bfloat": 7, "float": 23, "double": 52}
_DECIMAL = re.compile(r"[-+]?(?:\d+\.\d*(?:e[-+]?\d+)?|inf)")
_RAW = re.compile(r"(?:f0x|0xH|0xR)([0-9A-Fa-f]+)")
_AS_DOUBLE = re.compile(r"0x([0-9A-Fa-f]{1,16})")
_NAN = re.compile(r"([-+])(q|s|)nan(?:\(0x([0-9A-Fa-f]+)\))?")


def float_value(name: str, bits: int) -> float:
    layout = _layout(name)
    return struct.unpack(layout, bits.to_bytes(struct.calcsize(layout), "little"))[0]


def float_bits(name: str, value: float) -> int:
    """Of the nearest value that the type has."""
    try:
        return int.from_bytes(struct.pack(_layout(name), value), "little")
    except OverflowError:
        return float_bits(name, math.copysign(math.inf, value))


def read_float(name: str, width: int, text: str) -> int:
    if name == "bfloat" and not _RAW.fullmatch(text) and not _NAN.fullmatch(text):
        # LLVM writes enough digits for the nearest to be the one that it means.
        return (read_float("float", 32, text) + 0x8000) >> 16
    if _DECIMAL.fullmatch(text):
        return float_bits(name, float(text))
    if raw := _RAW.fullmatch(text):
        return int(raw[1], 16)
    if wide := _AS_DOUBLE.fullmatch(text):
        return float_bits(name, float_value("double", int(wide[1], 16)))
    if nan := _NAN.fullmatch(text):
        quiet = (nan[2] != "s") << (_FRACTION_BITS[name] - 1)
        sign = (nan[1] == "-") << (width - 1)
        return sign | float_bits(name, math.inf) | quiet | int(nan[3] or "0", 16)
    raise UnreadableError("an unknown constant")


def _layout(name: str) -> str:
    if name not in _FORMATS:
        raise UnreadableError(f"a constant of type {name}")
    return _FORMATS[name]
