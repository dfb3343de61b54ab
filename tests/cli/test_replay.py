import json
import shutil
import subprocess

import pytest

from support import faults
from support.commands import (
    ADDS_TEXELS,
    LOWERDIFF,
    failing,
    lowerdiff,
    lowerdiff_json,
    refusal,
    script,
)


@pytest.fixture(scope="module")
def compilers(tmp_path_factory, clang):
    folder = tmp_path_factory.mktemp("compilers")
    sound = faults.faulty_clang(folder, clang, faults.CLASSIC_ON_BOTH_SIDES)
    stops = """case "$*" in *-fclangir*-emit-llvm*)
        echo "error: ClangIR code gen Not Yet Implemented: all" >&2; exit 1 ;; esac"""
    return {
        "sound": sound,
        "wrong": faults.faulty_clang(folder, clang, faults.FADD_TO_FSUB.on_classic()),
        "unfinished": script(folder / "unfinished", f'{stops}\nexec "{sound}" "$@"'),
        "broken": script(folder / "broken", "exit 1"),
    }


@pytest.fixture(scope="module")
def original(tmp_path_factory, compilers):
    folder = tmp_path_factory.mktemp("finding")
    (folder / "blend.hip").write_text(ADDS_TEXELS)
    _, report = lowerdiff_json("check", "blend.hip", "--clang", compilers["wrong"], cwd=folder)
    return folder / failing(report)[0]["path"]


@pytest.fixture
def finding(tmp_path, original):
    return shutil.copytree(original, tmp_path / "my corpus" / original.name)


def edit_record(finding, change):
    record = json.loads((finding / "finding.json").read_text())
    change(record)
    (finding / "finding.json").write_text(json.dumps(record))


@pytest.mark.parametrize(
    ("name", "status"), [("wrong", 1), ("sound", 0), ("unfinished", 125), ("broken", 125)]
)
def test_the_exit_status_suits_git_bisect(finding, compilers, name, status):
    assert lowerdiff("replay", finding.parent, "--clang", compilers[name]).returncode == status


def test_git_bisect_finds_the_commit_that_brings_the_fault(tmp_path, finding, compilers):
    repository = tmp_path / "compiler"
    repository.mkdir()

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=repository, text=True)

    git("init", "-q")
    for number, name in enumerate(["sound", "sound", "unfinished", "sound", "wrong", "wrong"]):
        script(repository / "clang", f'exec "{compilers[name]}" "$@" # {number}')
        git("add", "clang")
        git("commit", "-qm", f"change {number}")
    git("bisect", "start", "HEAD", "HEAD~5")
    git("bisect", "run", LOWERDIFF, "replay", finding, "--clang", "./clang")
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "change 4\n"


def test_a_text_reducer_gets_a_script_that_keeps_the_fault(tmp_path, finding, compilers):
    options = ["--clang", compilers["wrong"], "--out", tmp_path / "work"]
    _, result = lowerdiff_json("reduce", finding, *options)
    assert not result["reduced"]

    def interesting(source):
        (tmp_path / "reduce.hip").write_text(source)
        return subprocess.run([result["path"]], cwd=tmp_path, capture_output=True).returncode == 0

    assert interesting(ADDS_TEXELS.replace("1.5f", "2.f"))
    assert not interesting(ADDS_TEXELS.replace(" + 1.5f", ""))


def test_a_stranger_cannot_make_the_compiler_load_code(finding):
    edit_record(finding, lambda record: record["case"]["flags"].append("-fplugin=./evil.so"))
    assert "-fplugin=./evil.so" in refusal(lowerdiff("replay", finding))


def test_a_newer_format_and_a_damaged_finding_are_named(finding):
    edit_record(finding, lambda record: record.update(format=999))
    assert "upgrade lowerdiff" in refusal(lowerdiff("replay", finding))
    (finding / "finding.json").write_text("{")
    assert "damaged" in refusal(lowerdiff("replay", finding))
