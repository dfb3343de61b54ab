"""Other binaries that classic might as well have made of one source.

They differ only in what the language leaves to the compiler: addresses, and the bits of padding.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from .code_object import CodeObject
from .hip import HipPath
from .ir.debug_info import SIGNATURE_FLAGS
from .ir.padding import fill_padding
from .ir.placement import move_objects

_PLACEMENTS = 6
"""Each halves the chance that one bit of a hashed address passes for a constant."""
_BAD_EDIT = re.compile(r"\.ll:\d+:\d+: error: .*|invalid LLVM IR input.*")


@dataclass(frozen=True)
class Variants:
    path: HipPath
    source: str

    @cached_property
    def moved(self) -> list[CodeObject]:
        """With functions, globals, shared variables and locals at other addresses in each."""
        ir = self.path.front_end(self.source)
        if not isinstance(ir, str):
            return []
        return self._build(move_objects(ir, seed) for seed in range(_PLACEMENTS))

    @cached_property
    def filled(self) -> list[CodeObject]:
        """With zeros in padding, and with ones. Empty if the source writes nothing padded."""
        flags = (*self.path.flags, *SIGNATURE_FLAGS, "-fno-eliminate-unused-debug-types")
        ir = replace(self.path, flags=flags).front_end(self.source)
        if not isinstance(ir, str):
            return []
        zeros, ones = (fill_padding(ir, byte) for byte in (0, 0xFF))
        return self._build([zeros, ones]) if zeros != ones else []

    def _build(self, irs: Iterable[str]) -> list[CodeObject]:
        objdump, codes = self.path.clang.tool("llvm-objdump"), []
        # A variant may not fit, as where the source takes all of the shared memory.
        for built in map(self.path.back_end, irs):
            if isinstance(built, bytes):
                codes.append(CodeObject(built, self.path.target, objdump))
            elif bad := _BAD_EDIT.search(built.stderr):
                raise ValueError(f"a variant of classic's IR is invalid: {bad[0]}")
        return codes
