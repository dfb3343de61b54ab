import pytest

from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.lowering.ir.calls import ImageCall
from lowerdiff.oracles.hip.dmask import broken_rule, check_dmasks


def test_the_rules_allow_just_the_masks_that_the_language_does():
    for builtin in BUILTINS:
        allowed = [mask for mask in range(-2, 34) if not broken_rule(builtin.intrinsic, mask)]
        assert tuple(allowed) == builtin.dmasks, builtin.name


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("sample.c.d.o.2darray.v2f32.f32.f32.v8i32.v4i32", 2),
        ("load.2darraymsaa.sl_f32i32s.i32.v8i32", 1),
        ("load.mip.cube.sl_v3f16i32s.i16.v8i32", 3),
        ("sample.d.1d.nortn.f32.f32.v8i32.v4i32", 4),
    ],
)
def test_the_width_is_that_of_the_first_field_and_waived_with_no_result(name, most):
    masks = [mask for mask in range(32) if not broken_rule(f"llvm.amdgcn.image.{name}", mask)]
    assert masks == [mask for mask in range(16) if mask.bit_count() <= most]


def test_each_function_gets_its_first_broken_call():
    scalar = "llvm.amdgcn.image.load.2d.f32.i32.v8i32"
    calls = [
        ImageCall(function, scalar, (dmask, 0, 0), f"dmask {dmask}")
        for function, dmask in [("good", 2), ("bad", 3), ("bad", 16), ("variable", None)]
    ]
    [(function, symptom)] = check_dmasks(calls, "cir").items()
    assert (function, symptom.kind, symptom.detail) == ("bad", "invalid-ir", "dmask 3")
