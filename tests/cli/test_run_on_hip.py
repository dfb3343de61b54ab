"""Whole commands on the HIP device, through the stand-in runtime."""

import pytest

from support import faults
from support.commands import failing, lowerdiff, lowerdiff_json, marked_processes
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


def run(tmp_path, compiler, device, environment):
    options = ("--seed", 5, "--cases", CASES, "--no-ir-oracle", "--no-reduce", "--jobs", 2)
    where = ("--clang", compiler, "--device", device, "--out", tmp_path / device)
    return lowerdiff_json("run", *options, *where, cwd=tmp_path, **environment)


def test_the_gpu_gives_the_same_findings_as_the_emulator(tmp_path, clang, stand_in):
    wrong = faults.faulty_clang(tmp_path, clang, faults.SWAP_COORDINATES.on_classic())
    (status, on_gpu), (_, emulated) = (
        run(tmp_path, wrong, device, stand_in.plan() if device == "hip" else {})
        for device in ("hip", "emulator")
    )
    assert status == 1
    assert (on_gpu["device"], emulated["device"]) == ("Stand-in GPU (gfx1100)", "emulator")
    assert on_gpu["not_run"] == emulated["not_run"] == 0
    on_gpu, emulated = ({f["id"]: f["count"] for f in failing(each)} for each in (on_gpu, emulated))
    assert on_gpu == emulated != {}


def test_a_run_survives_an_abort_a_hang_and_a_fault(tmp_path, clang, stand_in):
    sound = faults.faulty_clang(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES)
    troubles = [
        ("hipModuleLaunchKernel", 1, "abort"),
        ("hipDeviceSynchronize", 4, "hang"),
        ("hipDeviceSynchronize", 9, "hipErrorIllegalAddress"),
    ]
    status, report = run(tmp_path, sound, "auto", stand_in.plan(troubles=troubles))
    assert stand_in.details("wrecked") == ["abort", "hang", "fault"]
    assert (status, failing(report)) == (0, [])
    assert (report["cases"], report["not_run"]) == (CASES, len(troubles))


def test_doctor_compares_the_gpu_with_the_emulator(tmp_path, stand_in):
    done = lowerdiff("doctor", "--device", "hip", cwd=tmp_path, **stand_in.plan())
    assert done.returncode == 0
    assert "Stand-in GPU" in done.stdout
    assert "98" in done.stdout
