"""Find or install what the SPIR-V family needs: MLIR, a validator and a Vulkan driver."""

import gzip
import json
import os
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...corpus.errors import LowerdiffError
from ..debian import Archive, relocate
from ..managed import LLVM_SUITES, Component, unpack_llvm
from ..process import run_tool

NINJA_TARGETS = {
    "mlir-opt": "mlir-opt",
    "mlir-translate": "mlir-translate",
    "llc": "llc",
    "ld.lld": "lld",
}
"""The tools that the paths call, and the target that builds each."""

DRIVER_MANIFEST = "lavapipe.json"
_PROBE_SECONDS = 5


@dataclass(frozen=True)
class Mlir:
    folder: Path
    version: str

    def find_tool(self, name: str) -> str | None:
        return shutil.which(name, path=self.folder)

    def tool(self, name: str) -> str:
        if found := self.find_tool(name):
            return found
        raise LowerdiffError(
            f"{self.folder} has no {name}: build it with `ninja {NINJA_TARGETS.get(name, name)}`"
        )


def find_mlir(named: str | None = None, *, install: bool = True) -> Mlir:
    """The tools in the named folder, else the managed ones."""
    if named := named or os.environ.get("LOWERDIFF_MLIR"):
        return _open_mlir(Path(named).expanduser().absolute())
    return _open_mlir(_root(MANAGED_MLIR, install) / "bin")


def find_validator(*, install: bool = True) -> str:
    return str(_root(MANAGED_VALIDATOR, install) / "usr/bin/spirv-val")


def find_lavapipe(*, install: bool = True) -> Path:
    """A folder that holds the Vulkan loader, lavapipe and its manifest."""
    return _root(MANAGED_LAVAPIPE, install)


def install(mirror: str | None = None, mlir: str | None = None) -> None:
    """Fetch whatever is missing. With an MLIR build of the user's own, no other is fetched."""
    if not (mlir or os.environ.get("LOWERDIFF_MLIR")):
        MANAGED_MLIR.install(mirror)
    MANAGED_VALIDATOR.install(mirror)
    MANAGED_LAVAPIPE.install(mirror)


def survey(mlir: str | None = None) -> dict[str, str | None]:
    """Where each part is, or None where it is missing. Nothing is downloaded."""
    named = mlir or os.environ.get("LOWERDIFF_MLIR") or MANAGED_MLIR.installed()
    tools = find_mlir(mlir, install=False) if named else None
    found = {name: tools and tools.find_tool(name) for name in NINJA_TARGETS}
    for component in (MANAGED_VALIDATOR, MANAGED_LAVAPIPE):
        root = component.installed()
        found[component.name] = root and str(root)
    return found


def _root(component: Component, install: bool) -> Path:
    root = component.install() if install else component.installed()
    if root is None:
        raise LowerdiffError(
            f"{component.name} is not installed: run `lowerdiff toolchain install --family spirv`"
        )
    return root


@cache
def _open_mlir(folder: Path) -> Mlir:
    if not folder.is_dir():
        raise LowerdiffError(f"{folder} is not a folder: name the one that holds mlir-opt")
    optimiser = Mlir(folder, "").tool("mlir-opt")
    answer = run_tool([optimiser, "--version"], seconds=_PROBE_SECONDS)
    version = re.search(r"LLVM version (.+)", answer.stdout)
    if not answer.ok or not version:
        raise LowerdiffError(f"{optimiser} is not MLIR's: `--version` names no LLVM version")
    return Mlir(folder, f"MLIR {version[1].strip()}{_snapshot(folder)}")


def _snapshot(folder: Path) -> str:
    """The tools do not say which revision they are. Debian's package does."""
    for changelog in folder.resolve().glob("../../../share/doc/mlir-*-tools/changelog.Debian.gz"):
        with gzip.open(changelog, "rt", errors="replace") as lines:
            return f" {lines.readline().split()[1]}"
    return ""


def _fill_mlir(archive: Archive, root: Path) -> None:
    unpack_llvm(archive, root, ["mlir-{}-tools", "llvm-{}", "llvm-{}-tools", "lld-{}"])
    _open_mlir(root / "bin")


def _fill_validator(archive: Archive, root: Path) -> None:
    archive.unpack(archive.closure(["spirv-tools"], LLVM_SUITES[0]), root)
    relocate(root.glob("usr/bin/spirv-*"), root, own_loader=True)
    if not run_tool([root / "usr/bin/spirv-val", "--version"]).ok:
        raise LowerdiffError("the spirv-val that was downloaded does not start")


def _fill_lavapipe(archive: Archive, root: Path) -> None:
    # The driver loads into Python, and so has to share the machine's own C and C++ libraries.
    shared = r"libc6|libgcc|libstdc|libcrypt|python|libssl|libdb|libsqlite|libperl"
    closure = archive.closure(["mesa-vulkan-drivers"], "*")
    wanted = {
        name: version
        for name, version in closure.items()
        if name.startswith(("mesa", "lib", "zlib")) and not re.match(shared, name)
    }
    archive.unpack(wanted, root)
    driver = next(root.glob("usr/lib/*/libvulkan_lvp.so"), None)
    if driver is None:
        raise LowerdiffError("the mirror's mesa-vulkan-drivers has no lavapipe")
    relocate([driver, *{file.resolve() for file in driver.parent.glob("libLLVM*")}], root,
             own_loader=False)  # fmt: skip
    library = {"library_path": str(driver), "api_version": "1.3.0"}
    (root / DRIVER_MANIFEST).write_text(
        json.dumps({"file_format_version": "1.0.0", "ICD": library})
    )


MANAGED_MLIR = Component("mlir", LLVM_SUITES, _fill_mlir)
MANAGED_VALIDATOR = Component("spirv-tools", LLVM_SUITES[:1], _fill_validator)
MANAGED_LAVAPIPE = Component("lavapipe", None, _fill_lavapipe)
