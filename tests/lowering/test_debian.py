"""Installing with the real apt, set up as users' are, from small signed repositories on disk."""

import hashlib
import platform
import shutil
import subprocess
from email.utils import formatdate
from pathlib import Path

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.lowering import debian
from lowerdiff.lowering.managed import Component
from support.system_tools import sqop

KEYS = "usr/share/keyrings/debian-archive-keyring.gpg"


def output(*command, given=b""):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def publish(home, signer, suites, package, file, content):
    """A repository of one package of one file, under a name that does not tell whose it is."""
    write(home / "secret", secret := output(signer, "generate-key", home.name))
    write(home / "key.gpg", output(signer, "extract-cert", "--no-armor", given=secret))
    control = f"Package: {package}\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n"
    write(home / "tree/DEBIAN/control", control.encode())
    write(home / "tree" / file, content)
    (root := home / "debian").mkdir()
    output("dpkg-deb", "-Znone", "--root-owner-group", "-b", home / "tree", root / "one.deb")
    deb = (root / "one.deb").read_bytes()
    digest = hashlib.sha256(deb).hexdigest()
    index = f"{control}Filename: one.deb\nSize: {len(deb)}\nSHA256: {digest}\n".encode()
    for suite in suites:
        release = (
            f"Suite: {suite}\nDate: {formatdate(usegmt=True)}\nComponents: main\n"
            f"Architectures: amd64\nSHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} "
            "main/binary-amd64/Packages\n"
        ).encode()
        write(root / f"dists/{suite}/main/binary-amd64/Packages", index)
        write(root / f"dists/{suite}/Release", release)
        signature = output(signer, "sign", home / "secret", given=release)
        write(root / f"dists/{suite}/Release.gpg", signature)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home, signer = tmp_path_factory.mktemp("served"), sqop()
    for owner in ("official", "vendor"):
        publish(home / owner, signer, ["bookworm", "sid"], "tool", "owner", owner.encode())
    keys = (home / "official/key.gpg").read_bytes()
    publish(home / "ubuntu", signer, ["noble"], "debian-archive-keyring", KEYS, keys)
    (home / "mirrors.list").write_text(f"file:{home}/official/debian\n")
    return home


@pytest.fixture
def set_up_apt(served, tmp_path, monkeypatch):
    def set_up(*sources, setting="", ubuntu=False):
        (tmp_path / "etc/apt.conf.d").mkdir(parents=True)
        (tmp_path / "etc/sources.list").write_text("\n".join(sources).format(served) + "\n")
        (tmp_path / "apt.conf").write_text(
            f'Dir::Etc "{tmp_path}/etc"; APT::Sandbox::User "root";\n{setting}\n'
        )
        monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
        monkeypatch.setenv("LOWERDIFF_CACHE", str(tmp_path))
        monkeypatch.delenv("LOWERDIFF_MIRROR", raising=False)
        keyring = tmp_path / KEYS if ubuntu else served / "official/key.gpg"
        monkeypatch.setattr(debian, "KEYRING", keyring)
        name, codename = ("ubuntu", "noble") if ubuntu else ("debian", "bookworm")
        system = {"ID": name, "VERSION_CODENAME": codename}
        monkeypatch.setattr(platform, "freedesktop_os_release", lambda: system)
        monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.39"))

    return set_up


def installed_from(suites=("sid",)):
    def fill(archive, root):
        assert archive.names("to") == ["tool"]
        archive.unpack(archive.closure(["tool"], "*"), root)

    return (Component("tool", suites, fill).install() / "owner").read_text()


OFFICIAL = "deb file:{0}/official/debian bookworm main"
VENDOR = "deb [signed-by={0}/vendor/key.gpg] file:{0}/vendor/debian bookworm main"
UBUNTU = "deb [signed-by={0}/ubuntu/key.gpg] file:{0}/ubuntu/debian noble main"


@pytest.mark.parametrize(
    ("sources", "setting"),
    [
        (["deb mirror+file:{0}/mirrors.list bookworm main"], ""),
        ([VENDOR, OFFICIAL], 'Acquire::AllowInsecureRepositories "true";'),
        ([OFFICIAL], 'APT::Default-Release "bookworm";'),
    ],
    ids=["mirror list", "vendor first", "default release"],
)
def test_debians_mirror_is_found_and_used(set_up_apt, sources, setting):
    set_up_apt(*sources, setting=setting)
    assert installed_from() == "official"


@pytest.mark.parametrize("source", [VENDOR, UBUNTU], ids=["vendor", "ubuntu"])
def test_without_a_mirror_one_line_asks_for_one(set_up_apt, source):
    set_up_apt(source, ubuntu=source == UBUNTU)
    with pytest.raises(LowerdiffError, match=r"\A.*set LOWERDIFF_MIRROR.*\Z"):
        installed_from()


def test_ubuntu_needs_only_the_mirror(set_up_apt, served, monkeypatch):
    set_up_apt("deb file:{0}/gone noble main", UBUNTU, ubuntu=True)
    monkeypatch.setenv("LOWERDIFF_MIRROR", f"file:{served}/official/debian")
    assert installed_from(suites=None) == "official"


def test_without_apt_one_line_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDIFF_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LowerdiffError, match="name your own build with --clang"):
        installed_from()


def test_patchelf_is_found_where_pip_install_user_puts_it(tmp_path, monkeypatch):
    site = tmp_path / "lib/python/site-packages"
    write(site / "patchelf-1.dist-info/METADATA", b"Name: patchelf\nVersion: 1\n")
    write(site / "patchelf-1.dist-info/RECORD", b"../../../bin/patchelf,,\n")
    (tmp_path / "bin").mkdir()
    shutil.copy(debian.find_patchelf(), tmp_path / "bin")
    monkeypatch.syspath_prepend(site)
    assert Path(debian.find_patchelf()).samefile(tmp_path / "bin/patchelf")
