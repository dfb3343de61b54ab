import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.lowering.spirv.steps import Step, take
from lowerdiff.programs.spirv.features import FEATURES

VERIFY = Step("optimiser", "mlir-opt", ())


def cases(family, count):
    return [family.case(family.generate(seed)) for seed in range(count)]


@pytest.fixture(scope="module")
def sample(family):
    return cases(family, 400)


def test_a_case_is_a_function_of_its_seed(family, sample):
    assert cases(family, 8) == sample[:8]
    assert len({case.source for case in sample}) > 390


def test_mlirs_verifier_takes_every_module_that_is_meant_to_be_valid(family, sample):
    valid = {case.seed: case.source.encode() for case in sample if case.depth == "run"}
    results = take(family.testbed.mlir, VERIFY, valid)
    assert {seed: x.stderr for seed, x in results.items() if not isinstance(x, bytes)} == {}


def test_every_feature_and_dimension_turns_up(sample):
    assert {feature for case in sample for feature in case.features} == set(FEATURES)
    images = [image for case in sample for launch in case.launches for image in launch.images]
    assert len({image.dimension for image in images}) == 6
    assert len({image.dimension for image in images if image.writable}) >= 4


def test_outputs_are_expected_unless_a_driver_filters(sample):
    for case in sample:
        if case.depth == "run" and "sampling" not in case.features:
            assert len(case.expected) == 1


@pytest.mark.parametrize("feature", ["loops", "calls", "division", "sampling", "ill-typed"])
def test_a_feature_can_be_switched_off(family_with, feature):
    drawn = cases(family_with(without_features=(feature,)), 40)
    assert not any(feature in case.features for case in drawn)


def test_a_feature_can_be_switched_on(family_with):
    drawn = cases(family_with(with_features=("empty-regions",)), 40)
    assert sum("empty-regions" in case.features for case in drawn) > 5


def test_an_unknown_feature_is_refused(family_with):
    with pytest.raises(LowerdiffError, match="'lambdas' is not a feature"):
        family_with(with_features=("lambdas",))


@given(st.integers(0, 2**63))
def test_any_seed_gives_a_program_with_inputs_or_a_mistake(family, seed):
    case = family.case(family.generate(seed))
    assert case.seed == seed
    assert bool(case.launches) != ("expected-error" in case.source)
