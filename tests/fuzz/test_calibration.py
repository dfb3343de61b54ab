import pytest
from msgspec import structs

from lowerdiff.fuzz.family import load_family
from lowerdiff.fuzz.hip import calibration
from lowerdiff.fuzz.hip.cases import CaseMaker, to_case
from lowerdiff.fuzz.settings import Settings
from support.generation import TARGET

SETTINGS = Settings(device="emulator")


@pytest.fixture(scope="module")
def picky(clang, tmp_path_factory):
    """Calibrate, briefly and in an empty cache, against a compiler that refuses any `goto`."""
    family, batches = load_family(SETTINGS), []

    def examine(cases):
        batches.append(len(cases))
        broken = [case.source.replace(" goto again", " go to again") for case in cases]
        return family.examine(
            [structs.replace(c, source=s) for c, s in zip(cases, broken, strict=True)]
        )

    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr(calibration, "cache_folder", lambda: folder)
        patch.setattr(calibration, "_TYPE_THEMES", range(5))
        patch.setattr(calibration, "_PROGRAM_THEMES", (range(40),))
        makers = [CaseMaker(SETTINGS, [TARGET], "picky", examine)]
        first = len(batches)
        makers.append(CaseMaker(SETTINGS, [TARGET], "picky", examine))
    return makers, len(batches) - first


def test_a_failing_construct_is_drawn_rarely_and_marked(picky):
    [maker, _], _ = picky
    cases = [to_case(maker.generate(seed)) for seed in range(1000)]
    looping = [case for case in cases if "goto again" in case.source]
    assert 0 < len(looping) < 10
    assert all(case.troubled for case in looping)
    assert sum("goto done" in case.source for case in cases) > 10
    assert sum(case.troubled for case in cases) <= 25


def test_the_answer_is_cached(picky):
    (first, second), batches_for_second = picky
    assert batches_for_second == 0
    assert [first.generate(seed) for seed in range(40)] == [
        second.generate(seed) for seed in range(40)
    ]


def test_a_wrapper_shares_the_calibration_of_its_clang(clang, tmp_path):
    wrapper = tmp_path / "clang"
    wrapper.write_text(f'#!/bin/sh\nexec "{clang.path}" "$@"\n')
    wrapper.chmod(0o755)
    wrapped = load_family(Settings(clang=str(wrapper), device="emulator"))
    plain = load_family(SETTINGS)
    assert [wrapped.generate(seed) for seed in range(40)] == [
        plain.generate(seed) for seed in range(40)
    ]


def test_a_feature_that_is_asked_for_appears_whatever_the_compiler_makes_of_it():
    family = load_family(Settings(device="emulator", with_features=("vec3",)))
    sources = [family.case(family.generate(seed)).source for seed in range(40)]
    assert sum("ext_vector_type(3)" in source for source in sources) > 20
