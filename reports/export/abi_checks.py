"""FileCheck lines for what a launcher sees of a kernel, in its assembly."""

import re
from collections.abc import Iterator

from .ir_checks import Lines
from .shapes import literal

_MODE = re.compile(r"\.amdhsa_(?:float_\w+|dx10_clamp|ieee_mode|wavefront_size32) \d+")
_ARGUMENT = re.compile(r"\.offset: +(\d+)\n +\.size: +([1-9]\d*)\n +\.value_kind: +(?!hidden_| )")
_SYMBOL = re.compile(r"\.symbol: +(\S+)\.kd\n")
_END = "{{$}}"


def abi_checks(right: str, wrong: str, kernel: str) -> Iterator[Lines]:
    wanted, found = _modes(right, kernel), _modes(wrong, kernel)
    if differing := [("", mode) for mode in wanted if mode not in found]:
        label = ("-LABEL", f".amdhsa_kernel {literal(kernel)}{_END}")
        yield [label, *differing, ("-LABEL", ".end_amdhsa_kernel")]
    # A kernel's arguments come before its symbol, and after the symbol of the kernel before it.
    label, start = "amdhsa.kernels:", 0
    for symbol in _SYMBOL.finditer(right):
        own_label = f".symbol: {literal(symbol[1])}.kd"
        if symbol[1] == kernel:
            lines = [("-LABEL", label)]
            for offset, size in _ARGUMENT.findall(right, start, symbol.start()):
                lines += [("", f".offset: {offset}{_END}"), ("-NEXT", f".size: {size}{_END}")]
            yield [*lines, ("-LABEL", own_label)]
        label, start = own_label, symbol.end()


def _modes(assembly: str, kernel: str) -> list[str]:
    descriptor = assembly.partition(f".amdhsa_kernel {kernel}\n")[2]
    return _MODE.findall(descriptor.partition(".end_amdhsa_kernel")[0])
