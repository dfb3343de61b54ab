"""Find the image calls in a module, without reading the rest of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .syntax import SYMBOL

_CALL = re.compile(r"@(llvm\.amdgcn\.image\.(?:load|store|sample|gather4)\.[\w.]+)\((.*)")
_NAME = re.compile(SYMBOL)
_DMASK = re.compile(r"i32 (?:noundef )?(-?\d+|%)")
_STORED = re.compile(r"(?:<\d+ x \w+> (?:<[^>]*>)?)?[^,]*, ")
_CONTROLS = re.compile(r"(?:, i1 ([^,]+))?, i32 ([^,]+), i32 ([^,)]+)\)")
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
    """Each load, store, sample and gather4, in the order of the text."""
    function, searched = "", 0
    for call in _CALL.finditer(ir):
        line = ir[ir.rfind("\n", 0, call.start()) + 1 : call.end()]
        if not line.startswith(" "):
            continue
        header = ir.rfind("\ndefine ", searched, call.start())
        searched = call.start()
        if header >= 0 and (name := _NAME.search(ir, header)):
            function = name[1].strip('"')
        intrinsic, operands = call.groups()
        data = _STORED.match(operands) if ".store." in intrinsic else None
        dmask = _DMASK.match(operands, data.end() if data else 0)
        controls = _CONTROLS.search(operands)
        if dmask and controls:
            immediates = tuple(_number(text) for text in (dmask[1], *controls.groups()) if text)
            yield ImageCall(function, intrinsic, immediates, line.strip())


def _number(text: str) -> int | None:
    return int(text) if text.removeprefix("-").isdecimal() else _LITERALS.get(text)
