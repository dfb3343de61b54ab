"""The table of vector operations. Each is a function of numpy arrays that have an element a lane.

A *signature* gives the kinds of the results and of the sources, as in "u32 mask = u32 u32". A
"mask" is an array of booleans. A result is a new array, and is cast to its kind when it is kept.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Function = Callable[..., Any]


class Operation(NamedTuple):
    results: tuple[str, ...]
    sources: tuple[str, ...]
    function: Function
    implicit: Literal["exec", "vcc", "result", ""] = ""
    """The operand that the text may leave out: EXEC as the result, or the last source."""
    saturating: Function | None = None
    """What an integer operation does under `clamp`."""
    keeps_denormals: bool = False
    """Whatever the denormal mode."""


OPERATIONS: dict[str, Operation] = {}


def define(name: str, signature: str, function: Function, **traits: Any) -> None:
    results, sources = (tuple(side.split()) for side in signature.split("="))
    OPERATIONS[f"v_{name}"] = Operation(results, sources, function, **traits)


def uniform(kind: str, count: int) -> str:
    """The signature of `count` sources and a result, all of one kind."""
    return f"{kind} = " + f"{kind} " * count
