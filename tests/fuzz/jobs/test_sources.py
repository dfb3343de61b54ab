import os

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.fuzz.jobs.sources import family_of, read_source, source_files


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("// a source\n")


def listed(*paths):
    return [str(file.relative_to(paths[0])) for file in source_files(paths)]


def test_suffixes_count_in_either_case_and_lookalikes_do_not(tmp_path):
    make(tmp_path, "a.HIP", "b.MLIR", "c.Cu", ".d.hip", "._a.hip", "e.txt", "Inputs/f.hip")
    (tmp_path / ".#a.hip").symlink_to("user@host.123")
    assert listed(tmp_path) == [".d.hip", "a.HIP", "b.MLIR", "c.Cu"]
    assert [family_of(tmp_path / name) for name in ("a.HIP", "b.MLIR")] == ["hip", "spirv"]


def test_links_are_followed_and_no_file_is_listed_twice(tmp_path):
    make(tmp_path, "top/real/a.hip", "outside/b.hip", "beside.hip")
    top = tmp_path / "top"
    links = {
        "alias": "real",
        "alias.hip": "real/a.hip",
        "linked": "../outside",
        "linked/back": "../top",
        "real/up": "..",
        "parent": "..",
        "loop": "loop",
    }
    for name, target in links.items():
        (top / name).symlink_to(target)
    assert listed(top, top / "alias", top / "alias.hip") == ["linked/b.hip", "real/a.hip"]


def test_what_cannot_be_read_is_listed_and_then_refused_by_name(tmp_path):
    for name in ("dangling.hip", "dangling-too.hip"):
        (tmp_path / name).symlink_to("gone")
    (tmp_path / "loop.hip").symlink_to("loop.hip")
    os.mkfifo(tmp_path / "pipe.hip")
    causes = ["broken link", "broken link", "symbolic links", "not a plain file"]
    for file, cause in zip(source_files([tmp_path]), causes, strict=True):
        with pytest.raises(LowerdiffError, match=f"{file.name}: .*{cause}"):
            read_source(file)


def test_a_subfolder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    make(tmp_path, "a.hip", "locked/b.hip")
    scandir = os.scandir

    # Permissions do not hold for root, as whom CI may run.
    def refusing(folder):
        if folder == tmp_path / "locked":
            raise PermissionError
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert listed(tmp_path) == ["a.hip", "locked"]
    with pytest.raises(LowerdiffError, match="locked"):
        read_source(tmp_path / "locked")


def test_pytest_collects_the_same_names(pytester):
    make(pytester.path, "a.HIP", "b.MLIR", "._a.hip", ".#a.hip")
    lines = pytester.runpytest("--lowerdiff", "--collect-only", "-q").outlines
    assert [line for line in lines if "::" in line] == ["a.HIP::paths_agree", "b.MLIR::paths_agree"]
