"""Find a clang, and its sibling tools."""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..corpus.errors import LowerdiffError
from ..corpus.settings import Settings
from .debian import Archive
from .managed import LLVM_SUITES, Component, unpack_llvm
from .process import run_tool, scratch, time_limit

SIBLINGS = {
    "ld.lld": ("lld", True),
    "llvm-objdump": ("llvm-objdump", True),
    "opt": ("opt", False),
    "llc": ("llc", False),
    "llvm-reduce": ("llvm-reduce", False),
    "FileCheck": ("FileCheck", False),
}
"""The tools that lowerdiff calls: the ninja target of each, and whether `run` needs it."""

_PROBE_SECONDS = 5
# A program that the driver would start, or a file that the dynamic loader has started.
_USED_FILE = re.compile(r'(?m)(?:^ "|(?:calling init|initialize program): )(/[^"\n]+)')


@dataclass(frozen=True)
class Clang:
    path: str
    """As the user gave it, links and all, since it may be a wrapper script."""
    version: str

    @property
    def identity(self) -> str:
        """Changes with any program or shared library that takes part in a compilation.

        The driver and the loader name them, and so a wrapper script hides none that it starts.
        """
        with scratch() as folder:
            done = run_tool(
                [self.path, "-###", "-fclangir", "-c", "-x", "c", os.devnull],
                environment={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(folder / "loader")},
            )
            logs = [log.read_text(errors="replace") for log in folder.iterdir()]
        named = [self.path, *_USED_FILE.findall("\n".join([done.stderr, *logs]))]
        lines = [self.version]
        for file in sorted({Path(name).resolve() for name in named}):
            if file.exists():
                # Copying and packaging can keep a file's mtime, but not its ctime.
                status = file.stat()
                lines.append(f"{file} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        return "\n".join(lines)

    @cached_property
    def texture_pointers(self) -> bool:
        """Whether `__amdgpu_texture_t` points at a descriptor, as in clang 22, and is not one."""
        with scratch() as folder:
            (folder / "probe.c").write_text("void probe(__amdgpu_texture_t texture) {}\n")
            flags = "--target=amdgcn-amd-amdhsa", "-nogpulib", "-S", "-emit-llvm", "-o", "-"
            return "@probe(ptr " in run_tool([self.path, *flags, "probe.c"], cwd=folder).stdout

    def find_tool(self, name: str) -> str | None:
        return _sibling(self.path, name)

    def tool(self, name: str) -> str:
        if found := self.find_tool(name):
            return found
        target, _ = SIBLINGS.get(name, (name, False))
        raise LowerdiffError(f"{self.path} has no {name} beside it: build it with `ninja {target}`")


def find_clangs(settings: Settings, *, needs_cir: bool) -> tuple[Clang, Clang]:
    """The builds for classic and for the CIR path."""
    needs_cir = needs_cir and not settings.cir_clang
    classic = find_clang(settings.clang, install=settings.install, needs_cir=needs_cir)
    return classic, open_clang(settings.cir_clang) if settings.cir_clang else classic


def find_clang(named: str | None = None, *, install: bool = True, needs_cir: bool = True) -> Clang:
    """The named clang, else one on PATH that has ClangIR, else the managed one.

    Only a named one may lack ClangIR, so that the choice of paths never changes the compiler.
    """
    if named := named or os.environ.get("LOWERDIFF_CLANG"):
        return open_clang(named, needs_cir=needs_cir)
    for candidate in _clangs_on_path():
        try:
            return open_clang(candidate)
        except LowerdiffError:
            continue
    root = MANAGED_CLANG.install() if install else MANAGED_CLANG.installed()
    if root is None:
        raise LowerdiffError("no clang with ClangIR was found: run `lowerdiff toolchain install`")
    return open_clang(str(root / "bin" / "clang"))


@cache
def open_clang(named: str, *, needs_cir: bool = True) -> Clang:
    found = shutil.which(os.path.expanduser(named))  # noqa: PTH111 (Path would drop a leading ./)
    if not found:
        state = "a broken link" if Path(named).is_symlink() else "not an executable file"
        raise LowerdiffError(f"{named} is {state}")
    path = str(Path(found).absolute())
    seconds = min(_PROBE_SECONDS, time_limit())
    answer = run_tool([path, "--version"], seconds=seconds)
    version = answer.stdout.partition("\n")[0].strip()
    if answer.timed_out:
        raise LowerdiffError(f"{named} does not answer `--version`")
    if not answer.ok or "clang version" not in version:
        raise LowerdiffError(f"{named} is not a clang: `--version` gives {version[:60]!r}")
    if needs_cir and not has_cir(path):
        raise LowerdiffError(
            f"{named} has no ClangIR: build it with -DCLANG_ENABLE_CIR=ON, or choose other paths, "
            "as with `--path gisel --path opt`"
        )
    return Clang(path, version)


def has_cir(path: str) -> bool:
    # A build without ClangIR takes -fclangir silently. Only -emit-cir tells.
    with scratch() as folder:
        (folder / "probe.c").write_text("int probe(void) { return 0; }\n")
        command = [path, "-fclangir", "-S", "-Xclang", "-emit-cir", "probe.c", "-o", "probe.cir"]
        output = folder / "probe.cir"
        return (
            run_tool(command, cwd=folder).ok
            and output.exists()
            and b"cir.func" in output.read_bytes()
        )


@cache
def _sibling(clang: str, name: str) -> str | None:
    return shutil.which(run_tool([clang, f"-print-prog-name={name}"]).stdout.strip())


def _clangs_on_path() -> list[str]:
    folders = [Path(folder) for folder in os.get_exec_path() if folder]
    found = [
        file
        for folder in folders
        for pattern in ("clang", "clang-[0-9][0-9]")
        for file in sorted(folder.glob(pattern), reverse=True)
    ]
    return list({file.resolve(): str(file) for file in found}.values())


def _fill(archive: Archive, root: Path) -> None:
    packages = ["clang-{}", "lld-{}", "llvm-{}", "llvm-{}-tools", "libclang-common-{}-dev"]
    unpack_llvm(archive, root, packages)
    if not has_cir(str(root / "bin" / "clang")):
        raise LowerdiffError(
            "Debian's newest clang has no ClangIR: name a build of your own with --clang"
        )


MANAGED_CLANG = Component("clang", LLVM_SUITES, _fill)
