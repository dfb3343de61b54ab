"""Find the image calls in a module."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .module import Module
from .syntax import UnreadableError, bracketed, split_list, words

_CALL = re.compile(r"@(llvm\.amdgcn\.image\.(load|store|sample|gather4)\.[\w.]+)(.*)")
_INTEGER = re.compile(r"-?\d+")
_NO_NUMBER = re.compile(r"%.+|poison|undef|\(.+\)")
_LITERALS = {"true": 1, "false": 0}


class ImageCall(NamedTuple):
    function: str
    intrinsic: str
    """The full name, with its type suffixes."""
    immediates: tuple[int | None, ...]
    """dmask, unorm if it samples, texfailctrl and cache policy. None is one that is no constant."""
    text: str

    @property
    def dmask(self) -> int | None:
        return self.immediates[0]


def image_calls(ir: str) -> Iterator[ImageCall]:
    """Each load, store, sample and gather4, in order. Raises UnreadableError, and skips none."""
    for function in Module(ir).functions.values():
        body = function.body or ""
        for call in _CALL.finditer(body):
            before = body[body.rfind("\n", 0, call.start()) + 1 : call.start()]
            if before.count('"') % 2 == 0:
                intrinsic, family, rest = call.groups()
                immediates = _immediates(family, split_list(bracketed(rest)[0]))
                yield ImageCall(function.name, intrinsic, immediates, (before + call[0]).strip())


def _immediates(family: str, operands: list[str]) -> tuple[int | None, ...]:
    first = int(family == "store")
    unorm = [("i1", -3)] if family in ("sample", "gather4") else []
    places = [("i32", first), *unorm, ("i32", -2), ("i32", -1)]
    if len(operands) < first + len(places):
        raise UnreadableError("an image call with too few operands")
    return tuple(_number(type_, operands[at]) for type_, at in places)


def _number(type_: str, operand: str) -> int | None:
    """Attributes stand between the type and the value."""
    if operand.startswith(f"{type_} "):
        value = words(operand)[-1]
        if _INTEGER.fullmatch(value):
            return int(value)
        if value in _LITERALS or _NO_NUMBER.fullmatch(value):
            return _LITERALS.get(value)
    raise UnreadableError("an image call with an unknown immediate")
