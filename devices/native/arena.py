"""The memory that a native run shares with lowerdiff."""

import mmap
import tempfile
from typing import Self

from ...corpus.errors import LowerdiffError

ADDRESS = 0x4000_0000
SIZE = 0x3000_0000
"""Only the pages that are touched take memory."""

_HEADER_BYTES = 4096
_ALIGNMENT = 256


class Arena:
    """Addresses are those that the native code sees."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
        self._file.truncate(SIZE)
        self.descriptor = self._file.fileno()
        self._memory = mmap.mmap(self.descriptor, SIZE)
        self._free = ADDRESS + _HEADER_BYTES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._memory.close()
        self._file.close()

    def reserve(self, size: int) -> int:
        """The address of that many zero bytes."""
        address = self._free
        self._free += (size // _ALIGNMENT + 1) * _ALIGNMENT
        if self._free > ADDRESS + SIZE:
            raise LowerdiffError(f"a native run's inputs may take {SIZE >> 20} MiB at most")
        return address

    def add(self, data: bytes) -> int:
        address = self.reserve(len(data))
        self.write(address, data)
        return address

    def read(self, address: int, size: int) -> bytes:
        return self._memory[address - ADDRESS : address - ADDRESS + size]

    def write(self, address: int, data: bytes) -> None:
        self._memory[address - ADDRESS : address - ADDRESS + len(data)] = data
