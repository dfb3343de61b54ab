"""Programs for targets and compilers that differ from the default ones."""

import pytest

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from lowerdiff.programs.cxx.cases import CaseMaker, to_case
from support.generation import kernel, sema_errors


@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1250"])
def test_a_target_without_images_gets_programs_without_them(clang, target):
    maker = CaseMaker(Settings(with_features=("stored-textures",)), [target], ())
    cases = [to_case(maker.generate(block * maker.block_size)) for block in range(16)]
    assert not any("_image_" in x.source or "texture" in x.source for x in cases)
    assert not any(case.launches[0].images or case.launches[0].samplers for case in cases)
    assert any("-mwavefrontsize64" in case.flags for case in cases) == (target != "gfx1250")
    assert sema_errors(clang, [case.source for case in cases]) == ""


def test_a_program_for_texture_pointers_serves_a_compiler_without_them_too():
    never = "spelled-immediates", "bool-vectors", "address-spaces"
    programs = [kernel(seed, ["stored-textures"], never) for seed in range(3)]
    cases = [to_case(program, texture_pointers=True) for program in programs]
    assert all("handle(descriptor(" in case.source for case in cases)
    verdicts = load_family(Settings(paths=("opt",), device="emulator", run_all=True)).examine(cases)
    assert all("reference" in verdict.tally.stages for verdict in verdicts)
