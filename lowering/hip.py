"""The two ways from HIP source to a code object, which differ only in the front end.

The front end writes unoptimised, verified, textual IR, and the back end starts from that text.
Neither can read a file of the user's: a case stands on its own.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .clang import Clang
from .confinement import confined_driver
from .process import Finished, run_tool, scratch

Side = Literal["classic", "cir"]
SIDES: tuple[Side, Side] = ("classic", "cir")

BITWISE_FLAGS = ("-ffp-contract=off", "-fno-strict-aliasing")
"""The paths may legally fuse differently, and only classic emits TBAA."""

_QUALIFIERS = ("global", "device", "host", "shared", "constant")
_QUIET = ("-w", "-Qunused-arguments", "-fno-crash-diagnostics", "-fno-color-diagnostics")
_TERSE = ("-fno-caret-diagnostics", "-ferror-limit=0")
# An object can name any file as a library, and the linker would quote it in its complaint.
_LINK_ALONE = ("--threads=1", "--no-dependent-libraries")
_SYMBOLISED = {"LLVM_DISABLE_SYMBOLIZATION": ""}


@dataclass(frozen=True)
class HipPath:
    side: Side
    clang: Clang
    target: str
    flags: tuple[str, ...]

    def driver_flags(self) -> list[str]:
        """With a source and `-o`, these make a code object in one call."""
        return [
            *("-x", "hip", f"--offload-arch={self.target}", "--offload-device-only"),
            *("--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-cuid=lowerdiff"),
            # The driver turns the verifier off, so classic would "accept" invalid IR.
            "-fverify-intermediate-code",
            *BITWISE_FLAGS,
            *self.flags,
            *(["-fclangir"] if self.side == "cir" else []),
        ]

    def front_end(self, source: str, *, symbolise: bool = False) -> str | Finished:
        """The source's IR, or the call that failed."""
        with scratch() as folder:
            (folder / "repro.hip").write_text(source, "utf-8")
            command = self._front_end_command(confined_driver(self.clang, folder), source)
            done = run_tool(
                [*command, *_QUIET, *_TERSE],
                cwd=folder,
                environment=_SYMBOLISED if symbolise else {},
            )
            output = folder / f"{self.side}.ll"
            return output.read_text("utf-8", "replace") if done.ok and output.exists() else done

    def back_end(self, ir: str, *, symbolise: bool = False) -> bytes | Finished:
        """The IR's code object, or the call that failed."""
        with scratch() as folder:
            (folder / f"{self.side}.ll").write_text(ir, "utf-8")
            clang = confined_driver(self.clang, folder)
            compile_, link = self._back_end_commands(clang, self.clang.tool("ld.lld"))
            for command in ([*compile_, *_QUIET], [*link, *_LINK_ALONE]):
                done = run_tool(command, cwd=folder, environment=_SYMBOLISED if symbolise else {})
                if not done.ok:
                    return done
            output = folder / f"{self.side}.hsaco"
            return output.read_bytes() if output.exists() else done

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

    def commands(self, source: str) -> list[str]:
        """The same steps as shell lines, for a folder that holds repro.hip."""
        front_end = self._front_end_command(["clang"], source)
        return list(map(shlex.join, [front_end, *self._back_end_commands(["clang"], "ld.lld")]))

    def _front_end_command(self, clang: Sequence[str], source: str) -> list[str]:
        flags = (*self.driver_flags(), *qualifier_macros(source))
        output = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
        return [*clang, *flags, *output, "repro.hip", "-o", f"{self.side}.ll"]

    def _back_end_commands(self, clang: Sequence[str], linker: str) -> list[list[str]]:
        name = self.side
        compile_ = [
            *clang,
            *("-x", "ir", "--target=amdgcn-amd-amdhsa", f"-mcpu={self.target}", "-nogpulib"),
            *("-ffp-contract=off", "-mllvm", "-amdgpu-internalize-symbols"),
            *_back_end_flags(self.flags),
            *("-c", f"{name}.ll", "-o", f"{name}.o"),
        ]
        return [compile_, [linker, "--no-undefined", "-shared", f"{name}.o", "-o", f"{name}.hsaco"]]


def qualifier_macros(source: str) -> list[str]:
    """Flags that define __global__ and its kin, where the source uses one and leaves it open."""
    return [
        f"-D__{name}__=__attribute__(({name}))"
        for name in _QUALIFIERS
        if f"__{name}__" in source and f"#define __{name}__" not in source
    ]


def _back_end_flags(flags: Sequence[str]) -> list[str]:
    """Drop the language standard, which clang refuses for IR. It ignores other source flags."""
    kept = [flag for flag in flags if not re.match(r"--?std=", flag)]
    # HIP device code is optimised by default, and plain IR is not.
    return kept if any(flag.startswith("-O") for flag in kept) else ["-O3", *kept]
