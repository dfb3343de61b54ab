"""Tests of a real AMD GPU: `pytest -m gpu`."""

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.launch import Block, Launch, Patch
from lowerdiff.devices.hip import compare_samples, open_gpu
from lowerdiff.devices.hip.samples import build

pytestmark = pytest.mark.gpu

SOURCE = 'extern "C" __attribute__((global)) void put(int *out) { *out = 7; }'


@pytest.fixture(scope="module")
def gpu(clang):
    try:
        gpu = open_gpu(lambda: clang)
    except LowerdiffError as error:
        pytest.skip(str(error))
    yield gpu
    gpu.close()


def test_the_gpu_agrees_with_its_model_on_exact_samples(gpu, clang):
    comparison = compare_samples(gpu, gpu.target, clang)
    assert comparison.differences == {}
    assert comparison.agreed > 0


def test_a_fault_costs_only_its_own_run(gpu, clang):
    code = build(clang, gpu.target, SOURCE)
    null = Launch("put", 1, (Block(bytes(8)),))
    sound = Launch("put", 1, (Block(bytes(8), (Patch(0, "buffer", 0),)),), (Block(bytes(4)),))
    assert gpu.run(code, null, code.kernels["put"]).status == "fault"
    assert gpu.run(code, sound, code.kernels["put"]).buffers == (b"\7\0\0\0",)
