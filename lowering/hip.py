"""The ways from HIP source to a code object. Each path is held against classic.

The front end writes unoptimised, verified, textual IR, and the back end starts from that text.
Neither can read a file of the user's: a case stands on its own.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .clang import Clang
from .confinement import confined_driver
from .process import Finished, run_tool, scratch
from .steps import Step


class Recipe(NamedTuple):
    """How a path departs from classic."""

    front_end: tuple[str, ...] = ()
    """Flags. A path without any shares classic's IR, so that no proof can make the two agree."""
    codegen: tuple[str, ...] = ()
    against_unoptimised: bool = False
    """Classic's back end then works at -O0."""


CLASSIC = "classic"
PATHS = {
    "cir": Recipe(front_end=("-fclangir",)),
    # A function that fell back to SelectionDAG in silence would be compared with itself.
    "gisel": Recipe(codegen=("-mllvm", "-global-isel", "-mllvm", "-global-isel-abort=1")),
    "opt": Recipe(against_unoptimised=True),
}
"""The first is the default."""
MACHINE_VERIFIER = ("-mllvm", "-verify-machineinstrs")

BITWISE_FLAGS = ("-ffp-contract=off", "-fno-strict-aliasing")
"""The paths may legally fuse differently, and only classic emits TBAA."""

_QUALIFIERS = ("global", "device", "host", "shared", "constant")
_QUIET = (
    "-w",
    "-Qunused-arguments",
    "-fno-crash-diagnostics",
    "-fno-color-diagnostics",
    "-fno-caret-diagnostics",
    "-ferror-limit=0",
)
# An object can name any file as a library, and the linker would quote it in its complaint.
_LINK_ALONE = ("--threads=1", "--no-dependent-libraries")
_NO_PASSES = ("-Xclang", "-disable-llvm-passes")
_SYMBOLISED = {"LLVM_DISABLE_SYMBOLIZATION": ""}


@dataclass(frozen=True)
class HipPath:
    side: str
    clang: Clang
    target: str
    flags: tuple[str, ...]
    back_end_flags: tuple[str, ...] = ()
    """They come last, and so win."""

    @property
    def recipe(self) -> Recipe:
        return PATHS.get(self.side, Recipe())

    def driver_flags(self) -> list[str]:
        """With a source and `-o`, these make a code object in one call."""
        return [
            *("-x", "hip", f"--offload-arch={self.target}", "--offload-device-only"),
            *("--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-cuid=lowerdiff"),
            # The driver turns the verifier off, so classic would "accept" invalid IR.
            "-fverify-intermediate-code",
            *BITWISE_FLAGS,
            *self.flags,
            *self.recipe.front_end,
        ]

    def steps(self, source: str = "") -> tuple[Step, Step, Step]:
        """The optimiser runs in the code generator's call, which saves starting a process."""
        unoptimised = ("-S", "-emit-llvm", *_NO_PASSES)
        # Clang refuses a language standard for IR, and ignores the other source flags.
        flags = [flag for flag in self.flags if not re.match(r"--?std=", flag)]
        # HIP device code is optimised by default, and plain IR is not.
        level = [] if any(flag.startswith("-O") for flag in flags) else ["-O3"]
        back_end = (
            *("-x", "ir", "--target=amdgcn-amd-amdhsa", f"-mcpu={self.target}", "-nogpulib"),
            *("-ffp-contract=off", "-mllvm", "-amdgpu-internalize-symbols"),
            *(*level, *flags, *self.recipe.codegen, *self.back_end_flags, "-c"),
        )
        return (
            Step(
                "front-end",
                "clang",
                (*self.driver_flags(), *qualifier_macros(source), *unoptimised),
            ),
            Step("codegen", "clang", back_end),
            Step("codegen", "ld.lld", ("--no-undefined", "-shared")),
        )

    def commands(self, source: str) -> list[str]:
        """The steps as shell lines, for a folder that holds repro.hip."""
        pairs = zip(self.steps(source), pairwise(self._files), strict=True)
        return [f"{step} {shlex.join([read, '-o', written])}" for step, (read, written) in pairs]

    def front_end(self, source: str, *, symbolise: bool = False) -> str | Finished:
        """The source's IR, or the call that failed."""
        made = self.take(self.steps(source)[:1], self._files, source, symbolise=symbolise)
        return made.decode(errors="replace") if isinstance(made, bytes) else made

    def back_end(self, ir: str, *, symbolise: bool = False) -> bytes | Finished:
        """The IR's code object, or the call that failed."""
        return self.take(self.steps()[1:], self._files[1:], ir, symbolise=symbolise)

    def optimiser_alone(self, *flags: str) -> list[Step]:
        _, back_end, _ = self.steps()
        return [Step("optimiser", "clang", (*back_end.arguments[:-1], *flags, "-S", "-emit-llvm"))]

    def codegen_alone(self, *flags: str) -> list[Step]:
        _, back_end, link = self.steps()
        return [back_end._replace(arguments=(*back_end.arguments, *flags, *_NO_PASSES)), link]

    def take(
        self,
        steps: Sequence[Step],
        files: Sequence[str],
        text: str,
        *,
        symbolise: bool = False,
        log: list[str] | None = None,
    ) -> bytes | Finished:
        """What the last step makes of the text. Each reads one of `files`, and writes the next."""
        with scratch() as folder:
            (output := folder / files[0]).write_text(text, "utf-8")
            for step, (read, written) in zip(steps, pairwise(files), strict=False):
                if step.tool == "clang":
                    command = [*confined_driver(self.clang, folder), *step.arguments, *_QUIET]
                else:
                    command = [self.clang.tool(step.tool), *step.arguments, *_LINK_ALONE]
                done = run_tool(
                    [*command, read, "-o", written],
                    cwd=folder,
                    environment=_SYMBOLISED if symbolise else {},
                )
                if log is not None:
                    log += done.stderr.splitlines()
                if not done.ok or not (output := folder / written).exists():
                    return done
            return output.read_bytes()

    @property
    def _files(self) -> list[str]:
        return ["repro.hip", *(f"{self.side}.{suffix}" for suffix in ("ll", "o", "hsaco"))]

    def inline_includes(self, source: str) -> str:
        """The user's own source with its headers' text. Unchanged if one is missing."""
        done = self._preprocess(source, "-frewrite-includes", confined=False)
        return done.stdout if done.ok else source

    def preprocess(self, source: str, *, confined: bool = True) -> Finished:
        """The source as the compile sees it. Only the user's own may go unconfined."""
        return self._preprocess(source, *qualifier_macros(source), confined=confined)

    def _preprocess(self, source: str, *options: str, confined: bool) -> Finished:
        with scratch() as folder:
            (folder / "repro.hip").write_text(source, "utf-8")
            flags = (*self.driver_flags(), *_QUIET, *options, "-E", "-P", "-o", "-")
            if confined:
                clang = confined_driver(self.clang, folder)
                return run_tool([*clang, *flags, "repro.hip"], cwd=folder)
            # The user's -I may be relative to where they are.
            return run_tool([self.clang.path, *flags, folder / "repro.hip"])


def pair(
    name: str, clangs: Mapping[str, Clang], target: str, flags: tuple[str, ...]
) -> tuple[HipPath, HipPath]:
    """Classic, and the path that is held against it. `clangs` has the build for each side."""
    level = ()
    if PATHS[name].against_unoptimised:
        level, flags = ("-O0",), tuple("-O2" if flag == "-O0" else flag for flag in flags)
    tested = HipPath(name, clangs.get(name, clangs[CLASSIC]), target, flags)
    return HipPath(CLASSIC, clangs[CLASSIC], target, flags, level), tested


def qualifier_macros(source: str) -> list[str]:
    """Flags that define __global__ and its kin, where the source uses one and leaves it open."""
    return [
        f"-D__{name}__=__attribute__(({name}))"
        for name in _QUALIFIERS
        if f"__{name}__" in source and f"#define __{name}__" not in source
    ]
