"""Whole commands on the HIP device, through the stand-in runtime."""

import pytest

from support import faults
from support.commands import failing, lowerdiff_json, marked_processes
from support.hip_stand_in import StandIn

CASES = 16


@pytest.fixture
def stand_in(clang, tmp_path):
    stand_in = StandIn.build(tmp_path / "rocm", clang)
    yield stand_in
    assert stand_in.details("launched")
    assert stand_in.details("misuse") == []
    assert stand_in.leaks() == {}
    assert marked_processes(stand_in.folder) == {}


@pytest.fixture(scope="module")
def run(clang, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiler")
    wrong = faults.faulty_clang(folder, clang, faults.SWAP_COORDINATES)
    options = ("--seed", 5, "--cases", CASES, "--no-ir-oracle", "--no-reduce", "--clang", wrong)

    def run(device, environment):
        where = tmp_path_factory.mktemp(device)
        status, report = lowerdiff_json(
            "run", *options, "--device", device, cwd=where, **environment
        )
        assert (status, report["cases"]) == (1, CASES)
        return report

    return run


@pytest.fixture(scope="module")
def emulated(run):
    return run("emulator", {})


def counts(report):
    return {each["id"]: each["count"] for each in failing(report)}


def test_the_gpu_gives_the_same_findings_as_the_emulator(run, emulated, stand_in):
    report = run("hip", stand_in.plan())
    assert (report["device"], emulated["device"]) == ("Stand-in GPU (gfx1100)", "emulator")
    assert "miscompile" in {each["kind"] for each in report["findings"]}
    assert "not on the GPU" not in str(report)
    assert (counts(report), report["not_run"]) == (counts(emulated), emulated["not_run"])


def test_a_run_survives_an_abort_and_a_fault(run, emulated, stand_in):
    troubles = [
        ("hipModuleLaunchKernel", 1, "abort"),
        ("hipDeviceSynchronize", 12, "hipErrorIllegalAddress"),
    ]
    report = run("auto", stand_in.plan(troubles=troubles))
    assert set(stand_in.details("wrecked")) == {"abort", "fault"}
    # None of them happens again on a rerun, so none is blamed on the compiler.
    assert report["not_run"] == emulated["not_run"] + len(troubles)
    assert all(count <= counts(emulated)[name] for name, count in counts(report).items())


@pytest.mark.parametrize(
    ("target", "agreed", "model"),
    [
        ("gfx1100", 113, "emulator"),
        ("gfx1151", 113, "host reference"),
        ("gfx942", 1, "host reference"),
    ],
)
def test_doctor_holds_any_gpu_to_a_model(tmp_path, stand_in, target, agreed, model):
    status, report = lowerdiff_json(
        "doctor", "--device", "hip", cwd=tmp_path, **stand_in.plan([target])
    )
    details = {check["name"]: check["detail"] for check in report["checks"]}
    assert (status, details["GPU"]) == (0, f"Stand-in GPU ({target}), HIP 7.0")
    assert (
        details["samples"] == f"{agreed} give the bits of the {model}, 0 differ and 0 could not run"
    )
