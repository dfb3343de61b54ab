"""Build cases for the host, many to a compiler call, and run their launches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...corpus.launch import Outputs
from ...lowering.batching import Failed, isolate
from ...lowering.bundle import ENTRY, bundle, member_of
from ...lowering.clang import Clang
from ...lowering.confinement import confined_driver
from ...lowering.hip import BITWISE_FLAGS, HipPath
from ...lowering.process import Finished, run_tool, scratch
from ..native import Executable, Linker, native_refusal
from .exchange import Undefined, run_launch
from .translation import Abstention, host_flags, host_source, resource, with_prelude

_COMMON_FLAGS = (
    *("-x", "c++", "--target=x86_64-unknown-linux-gnu", "-march=x86-64-v3", "-c", "-w"),
    *("-nostdinc", "-fno-pic", "-fno-exceptions", "-fno-rtti", "-fno-stack-protector"),
    *("-fno-asynchronous-unwind-tables", "-fno-crash-diagnostics", "-fno-caret-diagnostics"),
    "-fno-color-diagnostics",
)
_CASE_FLAGS = (
    # Unoptimised, it is quick to build, and shares as little as can be with the paths under test.
    *("-O0", "-ferror-limit=0", "-fno-gnu-inline-asm", *BITWISE_FLAGS),
    # As on the GPU: halves round at each step, and nothing sets errno or runs at exit.
    *("-fexcess-precision=16", "-mlong-double-64", "-fno-math-errno"),
    *("-fno-threadsafe-statics", "-fno-c++-static-destructors"),
    *("-fsanitize=undefined", "-fno-sanitize=function,vptr", "-fsanitize-trap=undefined"),
)
_ERROR = re.compile(r"^(.*?)error: (.*(?:\n>>>.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class HostReference:
    clang: Clang

    def run(self, cases: Sequence[Case], undefined: Undefined = "zero") -> list[list[Outputs]]:
        """The outputs of each launch of each case.

        `fault` means that the program has undefined behaviour on that input, and `unsupported`
        that the host has no opinion.
        """
        results: list[list[Outputs]] = [[] for _ in cases]
        with scratch() as folder:
            for member, built in self._build_all(cases, undefined, folder):
                case = cases[member]
                entries = _entries(member, case)
                results[member] = [
                    run_launch(built, entries[launch.kernel], case.target, launch, undefined)
                    if isinstance(built, Executable)
                    else Outputs("unsupported", built)
                    for launch in case.launches
                ]
        return results

    def _build_all(
        self, cases: Sequence[Case], undefined: Undefined, folder: Path
    ) -> Iterator[tuple[int, Executable | str]]:
        """Each member's program, or why it has none."""
        sources: dict[int, str] = {}
        batches: dict[tuple[tuple[str, ...], int | None], list[int]] = defaultdict(list)
        for member, case in enumerate(cases):
            if not case.launches:
                continue
            try:
                flags = (*host_flags(case.flags), f"-ftrivial-auto-var-init={undefined}")
                sources[member] = self._translate(member, case)
                batches[flags, None if case.generated else member].append(member)
            except Abstention as abstention:
                yield member, str(abstention)

        for (flags, alone), members in batches.items():

            def attempt(
                group: Sequence[int], flags: Sequence[str] = flags, alone: int | None = alone
            ) -> Executable | Failed[str]:
                chosen = {member: sources[member] for member in group}
                source = bundle(chosen) if alone is None else chosen[alone]
                entries = [name for each in group for name in _entries(each, cases[each]).values()]
                return self._build(source, flags, entries, folder / f"program-{group[0]}")

            programs, failures = isolate(members, attempt)
            yield from failures.items()
            yield from ((member, program) for group, program in programs for member in group)

    def _translate(self, member: int, case: Case) -> str:
        if refusal := native_refusal():
            raise Abstention(refusal)
        if not case.portable:
            raise Abstention("the source means something else on the host")
        source = case.source if case.generated else self._preprocess(case)
        kernels = {
            entry: ENTRY if case.generated else self._source_name(symbol)
            for symbol, entry in _entries(member, case).items()
        }
        return host_source(source, kernels)

    def _preprocess(self, case: Case) -> str:
        """As the device compile sees the source, with its macros and its target's."""
        done = HipPath("classic", self.clang, case.target, case.flags).preprocess(case.source)
        if not done.ok:
            raise Abstention(_failure(done).failure)
        return done.stdout

    def _source_name(self, symbol: str) -> str:
        if not symbol.startswith("_Z"):
            return symbol
        demangler = self.clang.find_tool("llvm-cxxfilt")
        if not demangler:
            raise Abstention('a kernel that is not extern "C" needs llvm-cxxfilt')
        name = run_tool([demangler, "--no-params", symbol]).stdout.strip()
        return name.replace("(anonymous namespace)::", "")

    def _build(
        self, source: str, flags: Sequence[str], entries: Sequence[str], output: Path
    ) -> Executable | Failed[str]:
        with scratch() as folder:
            objects = [folder / "cases.o", folder / "runtime.o"]
            (folder / "cases.cpp").write_text(with_prelude(source), "utf-8")
            options = [*_COMMON_FLAGS, *_CASE_FLAGS, *flags]
            done = run_tool(
                [*confined_driver(self.clang, folder), *options, "cases.cpp"], cwd=folder
            )
            if not done.ok:
                return _failure(done)
            objects[1].write_bytes(_runtime(self.clang.path))
            assembler = (self.clang.path, "--target=x86_64-unknown-linux-gnu", "-c")
            linked = Linker(self.clang.tool("ld.lld"), assembler).link(objects, entries, output)
        return linked if isinstance(linked, Executable) else _failure(linked)


def _entries(member: int, case: Case) -> Mapping[str, str]:
    """The name of the host's entry for each kernel that the case launches."""
    kernels = dict.fromkeys(launch.kernel for launch in case.launches)
    return {kernel: f"lowerdiff_member_{member}_{number}" for number, kernel in enumerate(kernels)}


def _failure(done: Finished) -> Failed[str]:
    errors = [
        (member_of(place + text), "no build for the host: " + text.partition("\n")[0])
        for place, text in _ERROR.findall(done.stderr)
    ]
    blamed = {member: reason for member, reason in reversed(errors) if member is not None}
    return Failed(errors[0][1] if errors else "no build for the host: a tool crashed", blamed)


@cache
def _runtime(clang: str) -> bytes:
    with scratch() as folder:
        source = with_prelude(resource("runtime.cpp") + resource("arithmetic.cpp"))
        (folder / "runtime.cpp").write_text(source)
        done = run_tool([clang, *_COMMON_FLAGS, "-O1", "runtime.cpp"], cwd=folder)
        if not done.ok:
            raise LowerdiffError(f"{clang} cannot build the host reference: {done.stderr[:200]}")
        return (folder / "runtime.o").read_bytes()
