"""Atomic operations, which lanes perform in the order of their numbers."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..memory import PRIVATE
from ..semantics.floats import greater_number, lesser_number
from ..syntax import split
from ..wave import DTYPES, Step, Wave
from .access import locator

_Update = Callable[..., Any]

# From the value in memory and the lane's own, each an array of one, the new value in memory.
_UPDATES: dict[str, _Update] = {
    "swap": lambda old, value: value,
    "cmpswap": lambda old, value, expected: np.where(old == expected, value, old),
    "cmpst": lambda old, expected, value: np.where(old == expected, value, old),
    "add": np.add,
    "sub": np.subtract,
    "rsub": lambda old, value: value - old,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "min": np.minimum,
    "max": np.maximum,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}
_FLOAT_UPDATES: dict[str, _Update] = {"add": np.add, "min": lesser_number, "max": greater_number}
_SYNONYMS = {"wrxchg": "swap", "storexchg": "swap", "cmpstore": "cmpswap"}
# gfx10 writes the type as a letter before min or max, and _x2 for 64 bits.
_ATOMIC = re.compile(
    r"(?:(global|flat)_atomic|ds)_(?:([suf])(?=min|max))?([a-z]+)(_rtn)?(?:_([buif])(32|64)|(_x2))?"
)


def builder(name: str) -> Callable[[Wave, str], tuple[Step, ...]] | None:
    found = _ATOMIC.fullmatch(name)
    if not found:
        return None
    segment, prefix, operation, returns, letter, bits, doubled = found.groups()
    letter = {"s": "i", "i": "i", "f": "f"}.get(prefix or letter, "u")
    operation = _SYNONYMS.get(operation, operation)
    update = (_FLOAT_UPDATES if letter == "f" else _UPDATES).get(operation)
    kind = letter + (bits or ("64" if doubled else "32"))
    count = 2 if operation.startswith("cmp") else 1
    return update and partial(_atomic, segment or "ds", update, kind, count, bool(returns))


def _atomic(
    segment: str, update: _Update, kind: str, count: int, returns: bool, wave: Wave, text: str
) -> tuple[Step, ...]:
    operands, modifiers = split(text)
    returns = returns or "glc" in modifiers or "RETURN" in modifiers.get("th", "")
    target = wave.view(operands.pop(0), kind) if returns else None
    dtype, size = DTYPES[kind].str, DTYPES[kind].itemsize
    if segment == "ds":
        values = [wave.view(operands.pop(1), kind) for _ in range(count)]
    else:
        data = operands.pop(1)
        values = [wave.view(data, kind, size * number) for number in range(count)]
    places, every_lane = locator(wave, segment, operands, modifiers), np.arange(wave.width)

    def step() -> None:
        for number, lanes, offsets, lowest, highest in places():
            window = wave.memory.writable(number, lowest, highest + size).window(dtype, size)
            own = every_lane[lanes]
            starts = np.broadcast_to(offsets[1] if number == PRIVATE else offsets, own.shape)
            for lane, start in zip(own.tolist(), starts.tolist(), strict=True):
                place = (window[lane] if number == PRIVATE else window)[start : start + 1]
                old = place.copy()
                place[...] = update(old, *(value[lane : lane + 1] for value in values))
                if target is not None:
                    target[lane] = old[0]

    return (step,)
