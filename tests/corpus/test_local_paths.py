import os
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from lowerdiff.corpus.folder import read_finding
from lowerdiff.corpus.local_paths import local_path, shareable, without_local_paths
from lowerdiff.lowering.cache import cache_folder
from lowerdiff.lowering.hip import HipPath
from support import faults, findings
from support.commands import ADDS_TEXELS, failing, lowerdiff, lowerdiff_json, script


@pytest.fixture
def folders(monkeypatch):
    monkeypatch.setenv("HOME", "/home/zoë")
    monkeypatch.setattr(tempfile, "gettempdir", lambda: "/tmp")


@pytest.mark.usefixtures("folders")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("InstalledDir: /home/zoë/llvm/bin", "InstalledDir: ~/llvm/bin"),
        ("#3 0x7f (/home/zoë/lib/a.so+0x12)", "#3 0x7f (~/lib/a.so+0x12)"),
        ("clang -I/home/zoë -o /tmp/a.o", "clang -I~ -o $TMPDIR/a.o"),
        ('loc("/tmp/lowerdiff-a_1/tmpb_2/repro.hip":1:2)', 'loc("repro.hip":1:2)'),
        ('directory: "/tmp/lowerdiff-a1/tmpb2")', 'directory: ".")'),
        (r'filename: "/home/zo\C3\AB/a.h"', 'filename: "~/a.h"'),
        ("/home/zoë2/a /var/tmp/a /tmpfs", "/home/zoë2/a /var/tmp/a /tmpfs"),
    ],
)
def test_the_two_folders_are_replaced_and_no_other(text, expected):
    assert without_local_paths(text) == expected


@given(st.lists(st.sampled_from(["/tmp", os.environ["HOME"], "/", " ", '"', "-I", "a", "c"])))
def test_storing_again_changes_nothing(pieces):
    once = without_local_paths(" ".join(pieces))
    assert without_local_paths(once) == once


@pytest.mark.usefixtures("folders")
@pytest.mark.parametrize("origin", ["/home/zoë/a.hip", "/tmp/b/a.hip", "/srv/a.hip", "b/a.hip"])
def test_an_origin_still_names_its_file(origin):
    finding = findings.finding()
    shared = shareable(replace(finding, case=replace(finding.case, origin=origin)))
    assert not shared.case.origin.startswith(("/home", "/tmp"))
    assert str(local_path(shared.case.origin)) == origin


def test_a_source_and_its_ir_still_compile(clang, monkeypatch):
    source = """#line 1 "/home/zoë/a.hip"
    __global__ void k(const char **name, int *a, int tmp) { *name = __FILE__; *a = (*a) /tmp/ 2; }
    """
    path = HipPath("classic", clang, "gfx1100", ("-g",))
    finding = replace(findings.finding(source=source), ir={"classic": path.front_end(source)})
    monkeypatch.setenv("HOME", "/home/zoë")
    shared = shareable(finding)
    assert "/home" not in shared.case.source + shared.ir["classic"]
    assert isinstance(path.front_end(shared.case.source), str)
    assert isinstance(path.back_end(shared.ir["classic"]), bytes)


def test_nothing_stored_or_exported_names_the_users_folders(tmp_path, clang):
    home, temporary = tmp_path / "home of zoë", tmp_path / "temporary"
    for folder in (home, temporary):
        folder.mkdir()
    (home / "empty.h").write_text("// empty\n")
    (home / "blend.hip").write_text(f'#include "{home}/empty.h"\n{ADDS_TEXELS}')
    (home / "crash.hip").write_text("#ifdef CRASH\n#pragma clang __debug crash\n#endif\n")
    wrong = faults.faulty_clang(home, clang, faults.Fault("fsub", faults.FADD_TO_FSUB.script))
    crashing = f'case "$*" in *-fclangir*) set -- "$@" -DCRASH ;; esac\nexec "{wrong}" "$@"'
    options = {"cwd": tmp_path, "HOME": str(home), "TMPDIR": str(temporary)}
    options["LOWERDIFF_CACHE"] = str(cache_folder())
    compiler = ("--clang", script(home / "clang", crashing))
    flags = ("--", "-g", "-include", home / "empty.h")
    _, report = lowerdiff_json("check", home, "--jobs", 1, *compiler, *flags, **options)
    assert {"crash", "miscompile"} <= {each["kind"] for each in failing(report)}
    paths = {each["kind"]: tmp_path / each["path"] for each in failing(report)}
    assert read_finding(paths["crash"]).case.origin == "~/crash.hip"
    assert lowerdiff("replay", paths["miscompile"], *compiler, **options).returncode == 1
    assert lowerdiff("export", paths["crash"], *compiler, **options).returncode == 0
    for file in tmp_path.glob("lowerdiff-*/*/**/*.*"):
        assert file.is_dir() or str(tmp_path) not in file.read_text(), file
