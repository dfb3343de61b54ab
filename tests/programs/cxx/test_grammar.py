import hashlib
import os
import random
import re
import statistics
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from msgspec import structs

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.settings import Settings
from lowerdiff.devices.host import HostReference
from lowerdiff.fuzz.calibration.cache import calibration_of
from lowerdiff.fuzz.families import load_family
from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.programs.cxx.cases import CaseMaker, to_case
from lowerdiff.programs.cxx.grammar.features import FEATURES
from lowerdiff.programs.cxx.options import ROTATION
from lowerdiff.programs.cxx.tree import nodes
from lowerdiff.programs.cxx.tree.values import simplest
from lowerdiff.programs.trees import map_children, walk
from support.generation import TARGET, kernel, sema_errors

UNDEFINED = (
    "unsequenced", "dangling", "return-stack-address", "uninitialized", "array-bounds",
    "shift-overflow", "shift-count-overflow", "integer-overflow", "division-by-zero", "return-type",
)  # fmt: skip


@pytest.fixture(scope="module")
def programs():
    return [kernel(seed) for seed in range(600)]


@cache
def avoided():
    return calibration_of(Settings())


def maker(targets=(TARGET,), **options):
    return CaseMaker(Settings(**options), targets, avoided())


def image_calls(program):
    return [node for node in walk(program) if isinstance(node, nodes.ImageCall)]


def assert_defined(clang, programs):
    """The host traps on undefined behaviour, and fills unwritten bytes as it is told."""
    cases = [to_case(program) for program in programs]
    zeroed, patterned = (HostReference(clang).run(cases, fill) for fill in ("zero", "pattern"))
    assert {outputs.status for [outputs] in zeroed} == {"ok"}
    assert zeroed == patterned


def test_programs_are_valid_and_draw_no_warning_of_undefined_behaviour(clang, programs):
    sources = [to_case(program).source for program in programs]
    assert sema_errors(clang, sources, *(f"-Werror={name}" for name in UNDEFINED)) == ""


def test_programs_are_clean_under_ubsan(clang):
    assert_defined(clang, [kernel(seed, never=["address-spaces"]) for seed in range(100)])


def test_programs_stay_defined_when_cut_at_random(clang):
    chance = random.Random(1).random

    def cut(node):
        if isinstance(node, nodes.Variable):
            return node
        if isinstance(node, nodes.Expression) and chance() < 0.1:
            return simplest(node.type)
        if isinstance(node, nodes.Statement) and chance() < 0.15:
            return nodes.Block(())
        return map_children(node, cut)

    assert_defined(clang, [cut(kernel(seed, never=["address-spaces"])) for seed in range(100)])


def test_a_program_depends_on_its_seed_alone():
    script = (
        "from support.generation import kernel; from lowerdiff.programs.cxx.cases import to_case;"
        "import hashlib; cases = [to_case(kernel(seed)) for seed in reversed(range(60))][::-1];"
        "print(hashlib.sha256(repr(cases).encode()).hexdigest())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(Path(__file__).parents[2])}
    other = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    cases = [to_case(kernel(seed)) for seed in range(60)]
    assert other.strip() == hashlib.sha256(repr(cases).encode()).hexdigest()


def test_most_kernels_have_15_to_30_statements_and_several_image_calls(programs):
    def statements(program):
        source = to_case(program).source
        code = "".join(re.findall(r"^(?:  |static|template <class).*", source, re.MULTILINE))
        return len(re.findall(r"for \([^;:]*;[^;]*;|\b(?:if|for|while|switch) \(|;", code))

    sizes = [statements(program) for program in programs]
    assert 20 <= statistics.mean(sizes) <= 25
    assert sum(15 <= size <= 30 for size in sizes) > 0.8 * len(sizes)
    assert statistics.mean(len(image_calls(program)) for program in programs) > 2


def test_every_feature_and_every_builtin_comes_up(programs):
    assert {name for program in programs for name in program.features} == set(FEATURES)
    used = {call.builtin for program in programs for call in image_calls(program)}
    assert used == set(BUILTINS)


@pytest.mark.parametrize(
    ("feature", "text"),
    [
        ("unions", "union "),
        ("volatile", "volatile"),
        ("goto", "goto"),
        ("lambdas", ") -> "),
        ("double", "double"),
        ("address-spaces", "address_space"),
        ("image-stores", "image_store"),
    ],
)
def test_a_feature_can_be_switched_on_and_off(feature, text):
    def share(**switch):
        return statistics.mean(text in to_case(kernel(s, **switch)).source for s in range(80))

    assert share(never=[feature]) == 0
    assert share(always=[feature]) > share()


def test_without_mipmaps_each_image_has_one_level():
    cases = [to_case(kernel(seed, never=["mipmaps"])) for seed in range(100)]
    assert {image.levels for case in cases for image in case.launches[0].images} == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"with_features": ("onions",)}, "'onions' is not a feature: choose from .*unions"),
        ({"with_features": ("goto",), "without_features": ("goto",)}, "both on and off"),
        ({"targets": ("gfx942",), "shape": "call"}, "no single calls for gfx942"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(LowerdiffError, match=message):
        maker(**options)


def test_blocks_share_their_options_and_take_each_in_turn():
    cases = maker()
    size = cases.block_size
    ends = [(cases.generate(n * size), cases.generate(n * size + size - 1)) for n in range(16)]
    assert [first.flags for first, _ in ends] == [last.flags for _, last in ends] == list(ROTATION)
    assert all(to_case(first).launches for first, _ in ends)


def test_calls_use_only_what_their_target_has():
    cases = maker(targets=("gfx90a",), shape="call")
    programs = [cases.generate(seed) for seed in range(700)]
    assert {program.depth for program in programs} == {"ir"}
    used = {call.builtin for program in programs for call in image_calls(program)}
    assert used == {builtin for builtin in BUILTINS if builtin.available_on("gfx90a")}


def test_nearly_all_cases_compile_on_both_paths():
    family = load_family(Settings(device="emulator"))
    cases = [
        structs.replace(family.case(family.generate(seed, avoided())), depth="ir")
        for seed in range(128)
    ]
    compiled = [verdict.tally.stages.get("compiled", 0) for verdict in family.examine(cases)]
    assert statistics.mean(compiled) >= 0.95
