import re

import pytest
from hypothesis import Phase, find, given, settings

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.fuzz.families.hip.strategies import calls, kernels
from lowerdiff.programs.cxx.cases import to_case


def builtins_in(example):
    return re.findall(r"__builtin_amdgcn_image_(\w+)", example.source)


@given(calls(builtins=["gather4_*", "load_1d_v4f32_i32"], target="gfx1200"))
def test_a_call_is_of_a_chosen_builtin(example):
    [name] = builtins_in(example)
    assert name.startswith(("gather4_", "load_1d_v4f32"))
    assert (example.case.target, example.case.depth) == ("gfx1200", "ir")


@given(kernels(builtins="sample_l_*", features=["if", "loops"], flags=["-O1"]))
def test_a_kernel_keeps_to_its_filters(example):
    assert all(name.startswith("sample_l_") for name in builtins_in(example))
    assert set(example.case.features) <= {"if", "loops"}
    assert example.case.flags == ("-O1",)
    assert example.case == to_case(example.program)


@given(kernels(features=[], with_features=["half"]))
def test_a_feature_that_is_asked_for_needs_no_other(example):
    assert set(example.case.features) <= {"half"}


def test_hypothesis_finds_a_feature():
    unshrunk = settings(phases=[Phase.generate])
    found = find(kernels(), lambda example: "union " in example.source, settings=unshrunk)
    assert "unions" in found.case.features


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"builtins": "fetch_*"}, "no image builtin matches"),
        ({"features": ["onions"]}, "not a feature"),
        ({"target": "sm_90"}, "not an AMDGPU target"),
    ],
)
def test_a_bad_filter_is_refused_at_once(filters, message):
    with pytest.raises(LowerdiffError, match=message):
        kernels(**filters)
