"""The toolchains that lowerdiff installs into the user's cache.

A *component* is one self-contained folder of unpacked packages. It is built under a fresh name
and published by making one symbolic link, so nobody ever sees half of it.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..corpus.errors import LowerdiffError
from .cache import cache_folder
from .debian import Archive, Progress, open_debian, relocate

LLVM_SUITES = ("sid", "experimental")


@dataclass(frozen=True)
class Component:
    name: str
    suites: Sequence[str] | None
    """None stands for the machine's own suite."""
    fill: Callable[[Archive, Path], None]
    """Unpacks the component into a folder, and raises unless it works there."""

    def installed(self) -> Path | None:
        link = _home() / self.name
        return link.resolve() if link.exists() else None

    def install(self, mirror: str | None = None) -> Path:
        """The component's folder, which is fetched first if need be."""
        if root := self.installed():
            return root
        from filelock import FileLock
        from rich.console import Console
        from rich.progress import Progress as Bar

        try:
            _home().mkdir(parents=True, exist_ok=True)
            with FileLock(_home() / f"{self.name}.lock"):
                if root := self.installed():
                    return root
                console = Console(stderr=True)
                console.print(
                    f"Installing {self.name} into {_home()}", markup=False, soft_wrap=True
                )
                with Bar(console=console, transient=True) as bar:
                    task = bar.add_task("Starting", total=1)
                    return self._build(
                        mirror,
                        lambda step, done: bar.update(task, description=step, completed=done),
                    )
        except OSError as error:
            raise LowerdiffError(f"cannot install {self.name} into {_home()}: {error}") from error

    def _build(self, mirror: str | None, progress: Progress) -> Path:
        for interrupted in _home().glob(f"{self.name}-*"):
            shutil.rmtree(interrupted)
        mirror = mirror or os.environ.get("LOWERDIFF_MIRROR")
        root = Path(tempfile.mkdtemp(prefix=f"{self.name}-", dir=_home()))
        try:
            self.fill(open_debian(root / "apt", mirror, self.suites, progress), root)
            shutil.rmtree(root / "apt")
            root.chmod(0o755)
        except BaseException:
            shutil.rmtree(root, ignore_errors=True)
            raise
        link = _home() / self.name
        link.unlink(missing_ok=True)
        link.symlink_to(root.name)
        return root.resolve()


def unpack_llvm(archive: Archive, root: Path, packages: Sequence[str]) -> None:
    """Unpack the newest LLVM's `packages` ("lld-{}"), and link its tools as `root/bin`."""
    majors = [re.fullmatch(r"clang-(\d+)", name) for name in archive.names("clang-")]
    major = max((int(found[1]) for found in majors if found), default=None)
    if major is None:
        raise LowerdiffError("the mirror has no clang package")
    named = [package.format(major) for package in packages]
    versions = {
        name: version
        for name, version in archive.closure(named, LLVM_SUITES[-1]).items()
        if name in named or _is_runtime_library(name)
    }
    archive.unpack(versions, root)
    (root / "bin").symlink_to(f"usr/lib/llvm-{major}/bin")
    # LLVM's own libraries carry a RUNPATH, which would win over the tools' search path.
    patterns = [
        "bin/*",
        "usr/lib/**/libLLVM*.so*",
        "usr/lib/**/libclang-cpp*",
        "usr/lib/**/libMLIR*.so*",
    ]
    files = {file.resolve() for pattern in patterns for file in root.glob(pattern)}
    inside = [file for file in files if file.is_file() and file.is_relative_to(root.resolve())]
    archive.progress("Linking", 0)
    relocate(inside, root.resolve(), own_loader=True)


def _is_runtime_library(package: str) -> bool:
    unused = r"-dev$|python|^libclang1|san\d|^libgc1|^libobjc"
    return package.startswith(("lib", "zlib")) and not re.search(unused, package)


def _home() -> Path:
    return cache_folder() / "toolchains"
