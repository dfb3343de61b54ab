"""Fetch Debian packages into a private folder, without root and without touching the system."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
lazy from importlib.metadata import distribution

from ..corpus.errors import LowerdiffError

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_SUITES = ("oldstable", "stable", "testing", "unstable", "sid", "bookworm", "trixie", "forky")
_TRIXIE_GLIBC = (2, 41)

Progress = Callable[[str, float], None]
"""Told the name of the current step, and how much of it is done, from 0 to 1."""


class DownloadError(LowerdiffError):
    """Its argument is apt's complaint."""

    def __str__(self) -> str:
        return f"cannot download the toolchain: {self.args[0]}"


def own_suite() -> str:
    """The release of Debian whose programs can use this machine's C library."""
    system = platform.freedesktop_os_release()
    if system["ID"] == "debian":
        return system.get("VERSION_CODENAME", "sid")
    glibc = tuple(map(int, re.findall(r"\d+", platform.libc_ver()[1])))
    return "trixie" if glibc >= _TRIXIE_GLIBC else "bookworm"


def open_debian(
    folder: Path, mirror: str | None, suites: Sequence[str] | None, progress: Progress
) -> Archive:
    """Some suites, by default the machine's own, of the named mirror or of one that apt uses."""
    if not (shutil.which("apt-get") and shutil.which("dpkg")):
        raise LowerdiffError(
            "installing a toolchain needs apt-get and dpkg: "
            "name your own build with --clang, or work in a Debian container"
        )
    candidates = [mirror] if mirror else _possible_mirrors()
    keyring = _keyring(folder / "keyring", progress) if candidates else KEYRING
    causes = []
    # A vendor's repository may have a mirror's name and layout, but never Debian's signature.
    for number, each in enumerate(candidates):
        sources = [f"deb [signed-by={keyring}] {each} {s} main" for s in suites or [own_suite()]]
        try:
            return Archive(folder / str(number), sources, progress)
        except DownloadError as error:
            if mirror:
                raise
            causes.append(error.args[0])
    raise LowerdiffError(
        "this machine's apt names no Debian mirror that works: set LOWERDIFF_MIRROR to the URL of "
        "one, or pass --mirror to `lowerdiff toolchain install`"
        + "".join(f" ({cause})" for cause in causes)
    )


def _possible_mirrors() -> list[str]:
    # The lists that would tell each source's origin are missing from a new container.
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    targets = _output(["apt-get", "indextargets", "--no-release-info", "--format", fields])
    found = re.findall(r"^(\S+) (\S+) main$", targets, re.MULTILINE)
    suites = (own_suite(), *_SUITES)
    return list(dict.fromkeys(uri for uri, suite in found if suite in suites))


def _keyring(folder: Path, progress: Progress) -> Path:
    """Ubuntu does not install Debian's keys, but its own archive has them, and vouches for them."""
    if KEYRING.exists():
        return KEYRING
    try:
        Archive(folder, None, progress).extract([KEYRING.stem], folder)
    except DownloadError as error:
        raise LowerdiffError(f"install the package {KEYRING.stem}: {error.args[0]}") from error
    return folder / "usr/share/keyrings" / KEYRING.name


class Archive:
    """Some lines of a sources.list, or else the machine's, with apt's state in `folder`."""

    def __init__(self, folder: Path, sources: Sequence[str] | None, progress: Progress) -> None:
        self.folder = folder
        self.progress = progress
        for name in ("lists/partial", "cache/archives/partial", "empty", "debs"):
            (folder / name).mkdir(parents=True)
        (folder / "status").touch()
        settings = {
            "Dir::Etc::Preferences": folder / "status",
            "Dir::Etc::PreferencesParts": folder / "empty",
            "Dir::State::Lists": folder / "lists",
            "Dir::State::status": folder / "status",
            "Dir::Cache": folder / "cache",
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Debug::NoLocking": 1,
            "Acquire::Languages": "none",
            "Acquire::Retries": 2,
            "Acquire::AllowInsecureRepositories": 0,
            "APT::Get::AllowUnauthenticated": 0,
            "APT::Install-Recommends": 0,
        }
        if sources:
            (folder / "sources.list").write_text("\n".join(sources) + "\n")
            settings["Dir::Etc::SourceList"] = folder / "sources.list"
            settings["Dir::Etc::SourceParts"] = folder / "empty"
        # The machine's own hooks write outside the folder, its extra indexes go unused, and apt
        # refuses a default release that is not among the sources.
        cleared = ("APT::Update", "Acquire::IndexTargets::deb::DEP-11", "APT::Default-Release")
        (folder / "apt.conf").write_text("".join(f"#clear {key};\n" for key in cleared))
        self.options = ["-c", str(folder / "apt.conf")]
        self.options += [f"-o{key}={value}" for key, value in settings.items()]
        # One broken source among the machine's does not keep the others from serving.
        with nullcontext() if sources else suppress(DownloadError):
            self._fetch("Reading the package lists", ["update", "--error-on=any"])

    def names(self, prefix: str) -> list[str]:
        return _output(["apt-cache", *self.options, "pkgnames", prefix]).split()

    def closure(self, packages: Sequence[str], suite: str) -> dict[str, str]:
        """The version of each package that installing these on an empty system would take."""
        plan = _output(["apt-get", *self.options, "-s", "-t", suite, "install", *packages])
        return dict(re.findall(r"^Inst (\S+) \((\S+)", plan, re.MULTILINE))

    def unpack(self, versions: dict[str, str], root: Path) -> None:
        self.extract([f"{name}={version}" for name, version in versions.items()], root)

    def extract(self, wanted: Sequence[str], root: Path) -> None:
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
            raise DownloadError(errors[0] if errors else f"apt-get exited with {apt.returncode}")


def relocate(files: Iterable[Path], root: Path, *, own_loader: bool) -> None:
    """Make ELF files find their libraries, and with `own_loader` their glibc, under `root`."""
    folders = sorted(root.glob("usr/lib/*-linux-gnu")) + sorted(root.glob("usr/lib/llvm-*/lib"))
    patchelf = find_patchelf()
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


def find_patchelf() -> str:
    """Where pip put it, which after `pip install --user` is not beside Python, nor on PATH."""
    recorded = (file for file in distribution("patchelf").files or () if file.name == "patchelf")
    return next((str(file.locate()) for file in recorded), "patchelf")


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
