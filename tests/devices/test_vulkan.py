"""A module runs only on a device that has its capabilities."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from lowerdiff.corpus.launch import Launch
from lowerdiff.devices.vulkan import Vulkan
from lowerdiff.lowering.spirv.toolchain import find_validator

SHADER = """
OpCapability Shader
OpCapability {}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%Main = OpTypeFunction %void
%main = OpFunction %void None %Main
%start = OpLabel
OpReturn
OpFunctionEnd
"""


@pytest.fixture(scope="module")
def run_with():
    assembler = Path(find_validator()).with_name("spirv-as")
    command = [assembler, "--target-env", "vulkan1.3", "-", "-o", "-"]
    with closing(Vulkan(gpu=False)) as device:
        yield lambda capability: device.run(
            subprocess.check_output(command, input=SHADER.format(capability).encode()),
            Launch("main", 1, (), ()),
        )


@pytest.mark.parametrize(
    "capability",
    ["ImageQuery", "Int64", "StorageBuffer16BitAccess", "Int8", "GroupNonUniformVote"],
)
def test_each_kind_of_capability_that_lavapipe_has_runs(run_with, capability):
    assert run_with(capability).status == "ok"


def test_a_capability_of_an_extension_that_is_not_on_is_refused(run_with):
    assert run_with("ShaderClockKHR").status == "unsupported"


def test_an_optional_capability_runs_or_is_named(run_with):
    """Which it is depends on the version of lavapipe."""
    for capability in ("MinLod", "SparseResidency", "ImageMSArray"):
        outputs = run_with(capability)
        assert outputs.status == "ok" or outputs.reason.endswith(f"capability {capability}")
