"""Fetch Debian packages into a private folder, without root and without touching the system."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..corpus.errors import LowerdiffError

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

Progress = Callable[[str, float], None]
"""Told the name of the current step, and how much of it is done, from 0 to 1."""


def system_source() -> tuple[str, str] | None:
    """The Debian mirror and the suite that this machine's apt uses."""
    _require("apt-get")
    targets = _output(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"]
    )
    found = re.search(r"^(\S+/debian/?) ([a-z]+)$", targets, re.MULTILINE)
    return (found[1], found[2]) if found else None


class Archive:
    """Some suites of one mirror, seen through an apt whose state lies in `folder`."""

    def __init__(
        self, folder: Path, mirror: str, suites: Sequence[str], progress: Progress
    ) -> None:
        _require("apt-get")
        if not KEYRING.exists():
            raise LowerdiffError(f"{KEYRING} is missing: install debian-archive-keyring")
        self.folder = folder
        self.progress = progress
        for name in ("lists/partial", "cache/archives/partial", "empty", "debs"):
            (folder / name).mkdir(parents=True)
        (folder / "status").touch()
        (folder / "sources.list").write_text(
            "".join(f"deb [signed-by={KEYRING}] {mirror} {suite} main\n" for suite in suites)
        )
        settings = {
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": folder / "empty",
            "Dir::Etc::Preferences": folder / "status",
            "Dir::Etc::PreferencesParts": folder / "empty",
            "Dir::State::Lists": folder / "lists",
            "Dir::State::status": folder / "status",
            "Dir::Cache": folder / "cache",
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Debug::NoLocking": 1,
            "Acquire::Languages": "none",
            "Acquire::Retries": 2,
            "APT::Install-Recommends": 0,
        }
        # The machine's own hooks write outside the folder, and its extra indexes go unused.
        (folder / "apt.conf").write_text(
            "#clear APT::Update;\n#clear Acquire::IndexTargets::deb::DEP-11;\n"
        )
        self.options = ["-c", str(folder / "apt.conf")]
        self.options += [f"-o{key}={value}" for key, value in settings.items()]
        self._fetch("Reading the package lists", ["update", "--error-on=any"])

    def names(self, prefix: str) -> list[str]:
        return _output(["apt-cache", *self.options, "pkgnames", prefix]).split()

    def closure(self, packages: Sequence[str], suite: str) -> dict[str, str]:
        """The version of each package that installing these on an empty system would take."""
        plan = _output(["apt-get", *self.options, "-s", "-t", suite, "install", *packages])
        return dict(re.findall(r"^Inst (\S+) \((\S+)", plan, re.MULTILINE))

    def unpack(self, versions: dict[str, str], root: Path) -> None:
        wanted = [f"{name}={version}" for name, version in versions.items()]
        self._fetch("Downloading", ["download", *wanted])
        archives = sorted((self.folder / "debs").glob("*.deb"))
        for done, archive in enumerate(archives):
            self.progress("Unpacking", done / len(archives))
            _output(["dpkg", "-x", str(archive), str(root)])
            archive.unlink()

    def _fetch(self, step: str, arguments: list[str]) -> None:
        self.progress(step, 0)
        errors = []
        with subprocess.Popen(
            ["apt-get", *self.options, "-q", "-oAPT::Status-Fd=1", *arguments],
            cwd=self.folder / "debs",
            env=os.environ | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as apt:
            for line in apt.stdout or ():
                if status := re.match(r"dlstatus:\d+:([\d.]+)", line):
                    self.progress(step, float(status[1]) / 100)
                elif line.startswith("E: "):
                    errors.append(line[3:].strip())
        if apt.returncode:
            cause = errors[0] if errors else f"apt-get exited with {apt.returncode}"
            raise LowerdiffError(f"cannot download the toolchain: {cause}")


def relocate(files: Iterable[Path], root: Path, *, own_loader: bool) -> None:
    """Make ELF files find their libraries, and with `own_loader` their glibc, under `root`."""
    folders = sorted(root.glob("usr/lib/*-linux-gnu")) + sorted(root.glob("usr/lib/llvm-*/lib"))
    patchelf = str(Path(sysconfig.get_path("scripts"), "patchelf"))
    for file in files:
        with file.open("rb") as stream:
            if stream.read(4) != b"\x7fELF":
                continue
        search_path = ":".join(f"$ORIGIN/{os.path.relpath(each, file.parent)}" for each in folders)
        # RPATH, unlike RUNPATH, also serves the libraries that this file's libraries need.
        _output([patchelf, "--force-rpath", "--set-rpath", search_path, str(file)])
        if own_loader and ".so" not in file.name:
            loader = next(root.glob("usr/lib/*-linux-gnu/ld-linux*.so.*"))
            _output([patchelf, "--set-interpreter", str(loader), str(file)])


def _require(program: str) -> None:
    if not shutil.which(program):
        raise LowerdiffError(
            f"installing a toolchain needs {program}; without it, name your own build with --clang"
        )


def _output(command: list[str]) -> str:
    done = subprocess.run(
        command,
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        raise LowerdiffError(f"cannot install the toolchain: {Path(command[0]).name}: {cause[-1]}")
    return done.stdout
