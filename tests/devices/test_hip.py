import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.launch import CHANNELS, Block, Image, Launch, Patch
from lowerdiff.devices.emulator import Emulator
from lowerdiff.devices.hip import compare_samples, open_gpu, read_back
from lowerdiff.devices.hip.records import HipError
from lowerdiff.devices.hip.samples import build, samples
from lowerdiff.devices.hip.session import as_version_5
from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.oracles.hip.run import Runner
from support.hip_stand_in import StandIn

SOURCE = """
struct Holder { int *inner; };
__attribute__((device)) int runs;
extern "C" __attribute__((global)) void add(char step, Holder *holder) {
  *holder->inner += step + ++runs;
}
extern "C" __attribute__((global)) void nothing() {}
"""
POINTER = Block(bytes(8), (Patch(0, "buffer", 0),))
HOLDER = Block(bytes(8), (Patch(0, "buffer", 1),))
ADD = Launch("add", 1, (Block(b"\2"), POINTER), (HOLDER, Block(b"\4\0\0\0"), Block(b"")))
ADDED = (bytes(8), b"\7\0\0\0", b"")
LOAD_MIP = next(each for each in BUILTINS if each.short_name == "load_mip_2d_f32_i32")
SAMPLES = {launch.kernel: launch for launch in samples("gfx1100")[1]}


@pytest.fixture(scope="module")
def stand_in(clang, tmp_path_factory):
    return StandIn.build(tmp_path_factory.mktemp("rocm"), clang)


@pytest.fixture(scope="module")
def code(clang):
    return build(clang, "gfx1100", SOURCE)


@pytest.fixture
def connect(stand_in, clang, monkeypatch):
    """Opens GPUs on the stand-in, and at the end holds them to using it properly."""
    opened = []

    def connect(chosen=(), **plan):
        if not opened:
            monkeypatch.setenv("ROCM_PATH", stand_in.plan(**plan)["ROCM_PATH"])
        opened.append(open_gpu(lambda: clang, chosen))
        return opened[-1]

    yield connect
    for gpu in opened:
        gpu.close()
    assert stand_in.details("misuse") == []
    assert stand_in.leaks() == {}


def run(device, code, launch=ADD):
    return device.run(code, launch, code.kernels[launch.kernel])


def test_a_repeated_launch_has_the_same_addresses_and_fresh_contents(connect, stand_in, code):
    gpu = connect()
    assert run(gpu, code).buffers == run(gpu, code).buffers == ADDED
    assert stand_in.details("allocated").count("buffer") == len(ADD.buffers)
    for _ in range(3):
        assert run(gpu, code, Launch("nothing", 64, groups=2)).status == "ok"
    # Only the kernel with a variable needed its code loaded again.
    assert stand_in.details("allocated").count("module") == 2


def test_code_is_loaded_once_and_an_image_serves_both_sides(connect, stand_in, clang):
    sides = [build(clang, "gfx1100", read_back.SOURCE, level) for level in ("-O2", "-O0")]
    gpu = connect()
    for writable, copies in ((False, ["up"]), (True, ["up", "up", "down", "up", "down"])):
        launch = read_back.launch_for(Image("2d", "r32f", 4, 2, 1, 1, b"", writable))
        assert all(read_back.is_right(launch, run(gpu, side, launch)) for side in sides)
        assert stand_in.details("copied") == copies
    assert stand_in.details("allocated").count("module") == len(sides)


def test_an_image_laid_out_otherwise_is_refused_and_fails_the_samples(connect, clang, monkeypatch):
    gpu = connect(padding=64)
    assert gpu.refusal("gfx1100", SAMPLES["load_2d_v4f32_i32"]) is None
    assert "mipmapped 2d image fails" in gpu.refusal("gfx1100", SAMPLES[LOAD_MIP.short_name])
    monkeypatch.setattr("lowerdiff.devices.hip.samples.BUILTINS", [LOAD_MIP])
    comparison = compare_samples(gpu, "gfx1100", clang)
    assert (comparison.agreed, [*comparison.differences]) == (1, [LOAD_MIP.short_name])
    assert "gfx1030" in gpu.refusal("gfx1030", ADD)


@pytest.mark.parametrize("target", ["gfx1030", "gfx1200"])
def test_mipmaps_of_any_size_pass_their_check(connect, target):
    gpu, chance = connect(gpus=[target]), random.Random(target)
    for dimension, format in zip(("2d", "2darray", "3d", "cube"), CHANNELS, strict=True):
        width, height, depth = chance.randint(4, 40), chance.randint(1, 7), chance.randint(1, 5)
        size = {"2d": (width, height, 1), "cube": (5, 5, 6)}.get(dimension, (width, height, depth))
        shape = Image(dimension, format, *size, 3, b"", writable=True)
        assert gpu.refusal(target, read_back.launch_for(shape)) is None


@pytest.mark.parametrize(
    ("trouble", "status", "reason"),
    [
        (("hipModuleLaunchKernel", 1, "abort"), "fault", "Memory access fault"),
        (("hipDeviceSynchronize", 1, "hang"), "endless", "no answer"),
        (("hipMalloc", 2, "hipErrorOutOfMemory"), "unsupported", "hipErrorOutOfMemory"),
        (("hipModuleLoadData", 1, "abort"), "unsupported", "could not start"),
        (("hipModuleLoadData", 1, "hipErrorInvalidValue"), "unsupported", "update ROCm"),
        (("hipDeviceSynchronize", 1, "hipErrorIllegalState"), "unsupported", "IllegalState"),
        (("hipMemcpy", 1, "hipErrorIllegalAddress"), "unsupported", "IllegalAddress"),
    ],
)
def test_trouble_costs_only_its_own_run(connect, code, monkeypatch, trouble, status, reason):
    gpu = connect(troubles=[trouble])
    with monkeypatch.context() as patch:
        if status == "endless":
            patch.setenv("LOWERDIFF_TIMEOUT", "1")
        troubled = run(gpu, code)
    assert troubled.status == status
    assert reason in troubled.reason
    assert run(gpu, code).buffers == ADDED


def test_an_old_runtime_gets_the_code_object_version_that_it_knows(connect, code, clang):
    assert as_version_5(code.image) != code.image
    older = build(clang, "gfx1100", SOURCE, "-mcode-object-version=5")
    assert as_version_5(code.image) == older.image
    assert run(connect(rocm=(6, 2)), code).buffers == ADDED


def test_both_sides_go_to_the_emulator_when_one_cannot_be_launched(connect, code, clang):
    codes = {"classic": code, "cir": build(clang, "gfx1100", SOURCE, "-O0")}
    ran = Runner(connect(atomics=False), "gfx1100").run(codes, ADD, valid=True)
    assert (ran.on_gpu, ran.differs, ran.outputs["cir"].buffers) == (False, False, ADDED)
    assert "PCIe atomics" in ran.gpu_refusal


def test_a_call_that_the_runtime_finds_wrong_is_our_own_error(connect, code):
    gpu = connect(troubles=[("hipModuleLaunchKernel", 1, "hipErrorInvalidValue")])
    with pytest.raises(HipError, match="hipErrorInvalidValue"):
        run(gpu, code)


def test_a_stray_access_is_a_fault(connect, code):
    gpu, null = connect(), replace(ADD, arguments=(Block(b"\2"), Block(bytes(8))))
    assert run(gpu, code, null).status == run(Emulator(), code, null).status == "fault"
    assert run(gpu, code).buffers == ADDED


@pytest.mark.parametrize(("chosen", "used"), [((), {"1", "3"}), ((3,), {"3"})])
def test_users_spread_over_the_chosen_gpus_and_take_turns(
    connect, stand_in, code, chosen, used, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    gpus = [connect(chosen, gpus=["gfx942", "gfx1100", "gfx1030", "gfx1100"]) for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda gpu: {run(gpu, code).buffers for _ in range(10)}, gpus)
    assert [*results] == [{ADDED}] * 2
    assert set(stand_in.details("launched")) == used


@pytest.mark.parametrize(
    ("gpus", "chosen", "cause"),
    [
        ([], (), "hipErrorNoDevice"),
        (["gfx1100"], (2,), "there is no GPU 2"),
        (["gfx1100", "gfx1030"], (0, 1), "not all gfx1100"),
    ],
)
def test_an_unusable_choice_is_refused_with_the_cause(connect, gpus, chosen, cause):
    with pytest.raises(LowerdiffError, match=cause):
        connect(chosen, gpus=gpus)


def test_a_machine_without_a_driver_is_told_apart_without_loading_the_runtime(clang, monkeypatch):
    monkeypatch.delenv("ROCM_PATH", raising=False)
    monkeypatch.setattr("lowerdiff.devices.hip.gpu._DRIVER_FILES", ())
    with pytest.raises(LowerdiffError, match="/dev/kfd is missing"):
        open_gpu(lambda: clang)
