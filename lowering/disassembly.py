"""llvm-objdump's listing of a code object, read only where a run goes."""

import re
from collections.abc import Iterator

from ..corpus.errors import LowerdiffError
from .process import run_tool, scratch

_ADDRESS = re.compile(r"// ([0-9A-F]{12}):")
_CHUNK = 2048


class Listing:
    """Each instruction is a line: its text, then `//`, its address and its encoding."""

    def __init__(self, text: str) -> None:
        self._text = text

    def lines_from(self, address: int) -> Iterator[str]:
        """The lines from the instruction at `address` on, and none if no instruction is there."""
        text = self._text
        found = self._find(address)
        start = text.rfind("\n", 0, found) + 1 if found >= 0 else len(text)
        while start < len(text):
            end = text.find("\n", start + _CHUNK)
            end = len(text) if end < 0 else end
            yield from text[start:end].split("\n")
            start = end + 1

    def _find(self, address: int) -> int:
        # Addresses rise through the text, and all have the same number of digits.
        wanted = f"{address:012X}"
        low, high = 0, len(self._text)
        while high - low > _CHUNK:
            middle = (low + high) // 2
            probe = _ADDRESS.search(self._text, middle)
            if probe and probe[1] <= wanted:
                low = middle
            else:
                high = middle
        return self._text.find(f"// {wanted}:", low, high + _CHUNK)


def address_of(line: str) -> int:
    start = line.index("// ") + 3
    return int(line[start : start + 12], 16)


def disassemble(image: bytes, target: str, objdump: str) -> Listing:
    with scratch() as folder:
        (folder / "code").write_bytes(image)
        done = run_tool([objdump, "-d", f"--mcpu={target}", "code"], cwd=folder)
    if not done.ok:
        cause = done.stderr.strip().partition("\n")[0]
        raise LowerdiffError(f"{objdump} cannot disassemble a code object: {cause}")
    return Listing(done.stdout)
