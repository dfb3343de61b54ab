"""Find the image calls in a module, without reading the rest of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .syntax import SYMBOL, UnreadableError, bracketed, split_list, words

_CALL = re.compile(r"@(llvm\.amdgcn\.image\.(load|store|sample|gather4)\.[\w.]+)(.*)")
_NAME = re.compile(SYMBOL)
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
    function, searched = "", 0
    for call in _CALL.finditer(ir):
        before = ir[ir.rfind("\n", 0, call.start()) + 1 : call.start()]
        if before.startswith("declare ") or before.count('"') % 2:
            continue
        header = ir.rfind("\ndefine ", searched, call.start())
        searched = call.start()
        if header >= 0 and (name := _NAME.search(ir, header)):
            function = name[1].strip('"')
        intrinsic, family, rest = call.groups()
        immediates = _immediates(family, split_list(bracketed(rest)[0]))
        yield ImageCall(function, intrinsic, immediates, (before + call[0]).strip())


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
