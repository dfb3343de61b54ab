import pytest
from hypothesis import given, settings

from lowerdiff.fuzz import assert_paths_agree, calls, kernels

BLEND = """
extern "C" __global__ void blend(float *out, __amdgpu_texture_t image, float weight) {
  int x = __builtin_amdgcn_workitem_id_x();
  float left = __builtin_amdgcn_image_load_2d_f32_i32(1, x, 0, image, 0, 0);
  float right = __builtin_amdgcn_image_load_2d_f32_i32(1, x + 1, 0, image, 0, 0);
  out[x] = left + (right - left) * weight;
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_blend(lowerdiff, level):
    lowerdiff.assert_paths_agree(BLEND, flags=[level])


@settings(max_examples=10, derandomize=True)
@given(calls(builtins="sample_*"))
def test_sample_calls(call):
    assert_paths_agree(call)


@settings(max_examples=5, derandomize=True)
@given(kernels(builtins="load_2d_*", features=["if", "loops", "swizzles"]))
def test_kernels_that_load(kernel):
    assert_paths_agree(kernel)
