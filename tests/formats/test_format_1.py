"""What lowerdiff 0.1.0 stored opens whole, replays, and excuses what it did."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from lowerdiff.corpus.runs import read_runs
from lowerdiff.corpus.settings import Settings
from lowerdiff.corpus.store import Store
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.families.hip.sweep import sweep_builtins
from lowerdiff.lowering.catalog import BUILTINS
from support import faults
from support.commands import failing, lowerdiff, lowerdiff_json
from support.mlir_faults import FAULTS, faulty_mlir

FOUND_WITH = {
    "ir-mismatch-17ed1987c8": faults.CHANGE_DMASK,
    "ir-mismatch-a1c8a699bf": faults.CHANGE_DMASK,
    "miscompile-dd2d43ab24": faults.SWAP_COORDINATES,
    "miscompile-107c8afb28": faults.FADD_TO_FSUB,
}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compiler(tmp_path, clang):
    return lambda fault: faults.faulty_clang(tmp_path, clang, fault.on_classic())


def test_the_folders_open_whole():
    status, report = lowerdiff_json("merge", "out", "unreduced", "--out", "both")
    assert (status, len(report["findings"]), len(report["runs"])) == (1, 8, 6)
    assert sum(report["outcomes"].values()) == report["cases"] == 524
    old, new = Store.open(Path("out")), Store.open(Path("both"))
    assert all(old.load(name) == new.load(name) for name in old.ids())
    kinds = [run.job.kind for run in read_runs(old)]
    assert kinds == ["run", "run", "check", "sweep", "check"]
    assert lowerdiff("report", "out", "--known", "known.toml").returncode == 0


@pytest.mark.parametrize("name", FOUND_WITH)
def test_a_finding_replays(compiler, name):
    for fault, status in ((FOUND_WITH[name], 1), (faults.CLASSIC_ON_BOTH_SIDES, 0)):
        done = lowerdiff("replay", f"out/findings/{name}", "--clang", compiler(fault))
        assert done.returncode == status, done.stdout


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("ir-mismatch-17ed1987c8", ["run", "--shape", "call", "--seed", 3, "--cases", 64]),
        ("miscompile-dd2d43ab24", ["run", "--seed", 2, "--cases", 4, "--no-ir-oracle"]),
        ("miscompile-107c8afb28", ["check", "blend.hip"]),
    ],
)
def test_an_accepted_id_excuses_its_fault_in_a_new_job(compiler, name, command):
    options = ["--clang", compiler(FOUND_WITH[name]), "--known", "known.toml", "--jobs", 1]
    _, report = lowerdiff_json(*command, *options)
    assert {each["id"]: each["fails"] for each in failing(report)}[name] is False


def test_an_accepted_id_of_the_sweep_is_still_its_faults(compiler):
    family = load_family(Settings(clang=str(compiler(faults.CHANGE_DMASK)), device="emulator"))
    gather = next(each for each in BUILTINS if each.operation == "gather4_lz")
    found = sweep_builtins([gather], "gfx1100", family).findings
    assert "ir-mismatch-a1c8a699bf" in {each.id for each in found}


def test_an_accepted_id_of_spirv_excuses_its_fault(tmp_path):
    mlir = faulty_mlir(tmp_path / "bin", *FAULTS["passes"])
    status, report = lowerdiff_json(
        "check", "multiplies.mlir", "--mlir", mlir, "--known", "known.toml"
    )
    assert (status, [each["id"] for each in failing(report)]) == (0, ["miscompile-d88f891204"])


def test_an_exported_test_fails_while_the_fault_is_there(compiler):
    for fault, status in ((faults.SWAP_COORDINATES, 1), (faults.CLASSIC_ON_BOTH_SIDES, 0)):
        command = [sys.executable, "-m", "pytest", "export", f"--lowerdiff-clang={compiler(fault)}"]
        assert subprocess.run(command, capture_output=True).returncode == status


def test_a_pattern_that_matches_nothing_is_reported():
    with Path("known.toml").open("a") as file:
        file.write("[[issue]]\npattern = 'another dmask'\n[[issue]]\npattern = 'an old title'\n")
    done = lowerdiff("report", "out", "--known", "known.toml", "--json")
    assert "'an old title' matches nothing" in done.stderr
    assert "'another dmask' matches" not in done.stderr
