"""The `clang -cc1` calls of an exported test, since lit tests do not go through the driver.

A *view* is what a test looks at: a path's IR as its front end wrote it, or something made from it.
"""

import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...lowering.clang import Clang
from ...lowering.confinement import confine
from ...lowering.hip import BITWISE_FLAGS, CLASSIC, HipPath
from ...lowering.process import run_tool, scratch

View = Literal["LLVM", "OPT", "ASM"]

# The paths pass arguments to a module's own functions differently, so none may be left.
_INLINE_ALL = (
    "-force-remove-attribute=optnone",
    "-force-remove-attribute=noinline",
    "-force-remove-attribute=optsize",
    "-inline-threshold=100000",
)
_TAKES_A_FLAG = ("-mllvm", "-target-feature")


class FrontEnd:
    def __init__(self, clang: Clang, case: Case) -> None:
        self.clang, self._case = clang, case
        self._level = [flag for flag in case.flags if flag.startswith("-O")][-1:] or ["-O3"]
        self._machine = ["-triple", "amdgcn-amd-amdhsa", "-target-cpu", case.target]

    @cached_property
    def source_flags(self) -> list[str]:
        """For `%clang_cc1`, but for the path and the output."""
        others = [flag for flag in self._case.flags if not flag.startswith("-O")]
        step = HipPath(CLASSIC, self.clang, self._case.target, (*self._level, *others)).steps()[0]
        # Only what the case and the comparison add to the driver's own options.
        plain = self._expansion([x for x in step.arguments if x not in (*others, *BITWISE_FLAGS)])
        own = [each for each in self._expansion(step.arguments) if each not in plain]
        language = ["-x", "hip", "-fcuda-is-device", *self._level]
        return [*self._machine, *language, *(word for option in own for word in option)]

    def view_flags(self, view: View) -> list[str]:
        if view == "ASM":
            return [*self._machine, "-x", "ir", *self._level, "-S"]
        inlining = [word for option in _INLINE_ALL for word in ("-mllvm", option)]
        return [*self._machine, "-x", "ir", "-O2", *inlining, "-emit-llvm"]

    def view(self, view: View, ir: str) -> str:
        """Empty where the compiler cannot make it."""
        if view == "LLVM":
            return ir
        with scratch() as folder:
            (folder / "input.ll").write_text(ir, errors="replace")
            clang = (self.clang.path, "-cc1", confine(self.clang, folder))
            done = run_tool([*clang, *self.view_flags(view), "input.ll", "-o", "-"], cwd=folder)
        return done.stdout if done.ok else ""

    def _expansion(self, flags: Sequence[str]) -> list[list[str]]:
        """The options that the driver would give its front end, each with its values."""
        done = run_tool([self.clang.path, "-###", *flags, "/dev/null"])
        line = next((line for line in done.stderr.splitlines() if '"-cc1"' in line), None)
        if not done.ok or line is None:
            raise LowerdiffError(f"{self.clang.path} does not take the flags {shlex.join(flags)}")
        options: list[list[str]] = [[]]
        for word in shlex.split(line):
            awaited = len(options[-1]) == 1 and options[-1][0] in _TAKES_A_FLAG
            if word.startswith("-") and not awaited:
                options.append([])
            options[-1].append(word)
        return options
