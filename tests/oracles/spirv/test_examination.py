import re

import pytest
from msgspec.structs import replace

from lowerdiff.corpus.launch import Outputs
from lowerdiff.devices.spirv.interpreter import interpret
from lowerdiff.lowering.spirv.binary import Module
from lowerdiff.lowering.spirv.harness import ENTRY, with_entry_point
from lowerdiff.lowering.spirv.paths import lower
from lowerdiff.oracles.spirv.run import DRIVER_DEVIATES
from lowerdiff.programs.spirv.features import FEATURES
from support.commands import CASES
from support.mlir_faults import FAULTS, MULTIPLIES, faulty_mlir, wrapped_mlir

PLAIN = tuple(set(FEATURES) - {"variables", "selections", "loops"})
SELECTS_ARRAYS = """\
!pair = !spirv.array<2 x i32>
spirv.module Logical GLSL450 requires #spirv.vce<v1.4, [Shader, Linkage], []> {
  spirv.func @f(%c: i1, %a: !pair, %b: !pair) -> !pair "None" {
    %0 = spirv.Select %c, %a, %b : i1, !pair
    spirv.ReturnValue %0 : !pair
  }
}
"""
ILL_TYPED = "// expected-error\n" + MULTIPLIES.replace("%b: i32", "%b: f32")


def check(family, source):
    [verdict] = family.examine(family.read(source, None, ()))
    return verdict


def failures(*verdicts):
    return {(x.kind, x.side) for verdict in verdicts for x in verdict.symptoms if x.failing}


def generated(family, count):
    return [family.case(family.generate(seed)) for seed in range(count)]


def test_plain_programs_agree_on_every_path(family_with):
    family = family_with(without_features=PLAIN)
    verdicts = family.examine(generated(family, 16))
    assert not failures(*verdicts)
    assert all(verdict.tally.stages.get("reference") for verdict in verdicts)


def test_the_tree_and_its_binary_mean_the_same(family):
    cases = [case for case in generated(family, 100) if case.expected]
    sources = [case.source for case in cases]
    lowered = lower(
        family.testbed.mlir, family.testbed.validator, sources, [["direct"]] * len(cases)
    )
    compared = 0
    for case, paths in zip(cases, lowered, strict=True):
        if paths["direct"].binary:
            module, [launch] = Module(paths["direct"].binary), case.launches
            shader = with_entry_point(module, module.function("f"), launch.lanes)
            assert interpret(shader, replace(launch, kernel=ENTRY)) == case.expected[0], case.seed
            compared += 1
    assert compared > 50


@pytest.mark.parametrize("path", FAULTS)
def test_a_fault_in_each_path_is_caught_and_put_down_to_it(family_with, tmp_path, path):
    family = family_with(mlir=faulty_mlir(tmp_path / "bin", *FAULTS[path]), without_features=PLAIN)
    assert failures(*family.examine(generated(family, 8))) == {("miscompile", path)}


@pytest.mark.parametrize("path", ["roundtrip", "passes", "llvm"])
def test_a_fault_shows_on_a_users_function(family_with, tmp_path, path):
    family = family_with(mlir=faulty_mlir(tmp_path / "bin", *FAULTS[path]))
    [symptom] = check(family, MULTIPLIES).symptoms
    assert (symptom.kind, symptom.side, symptom.function) == ("miscompile", path, "f")
    assert list(symptom.outputs) == ["direct", path]


def test_a_wrong_sample_is_caught(family_with, tmp_path):
    edit = r"s/VectorShuffle \[0 : i32, 1 : i32/VectorShuffle [1 : i32, 0 : i32/"
    family = family_with(mlir=faulty_mlir(tmp_path / "bin", "mlir-opt", "cse", "output", edit))
    verdict = check(family, (CASES / "spirv/agreeing/cube-grad.mlir").read_text())
    assert failures(verdict) == {("miscompile", "passes")}


def test_a_driver_that_is_wrong_is_no_finding(family_with):
    family = family_with(without_features=PLAIN)
    sound = family.testbed.device

    class WrongDriver:
        def run(self, binary, launch):
            inputs, results = sound.run(binary, launch).buffers
            return Outputs("ok", buffers=(inputs, bytes([results[0] ^ 1]) + results[1:]))

    family.testbed = family.testbed._replace(device=WrongDriver())
    [verdict] = family.examine(generated(family, 1))
    assert (verdict.symptoms, verdict.tally.unchecked) == ([], {DRIVER_DEVIATES: 1})


@pytest.mark.parametrize(
    ("tool", "option", "edit", "expected"),
    [
        ("mlir-opt", "cse", "s/Shader, Linkage/Shader/", ("invalid-ir", "passes")),
        ("mlir-opt", "cse", "s/@f/@g/", ("invalid-ir", "passes")),
        ("mlir-translate", "llvmir", "/^define/,/^}/d", ("invalid-ir", "llvm")),
        ("mlir-translate", "llvmir", "s/mul i32/mul i64/", ("invalid-ir", "llvm")),
    ],
)
def test_invalid_products_are_found(family_with, tmp_path, tool, option, edit, expected):
    family = family_with(mlir=faulty_mlir(tmp_path / "bin", tool, option, "output", edit))
    assert failures(check(family, MULTIPLIES)) == {expected}


def test_update_vce_must_deduce_the_version_of_a_composite_select(family, family_with, tmp_path):
    assert not failures(check(family, SELECTS_ARRAYS))
    edit = "s/requires #spirv.vce<v1.4/requires #spirv.vce<v1.0/"
    faulty = family_with(mlir=faulty_mlir(tmp_path / "bin", "mlir-opt", "vce", "output", edit))
    [symptom] = check(faulty, SELECTS_ARRAYS).symptoms
    assert (symptom.side, "before 1.4" in symptom.signature) == ("passes", True)


def test_ill_typed_ir_must_get_a_diagnostic(family, family_with, tmp_path):
    assert check(family, ILL_TYPED).symptoms == []
    crashing = wrapped_mlir(tmp_path / "bin", "mlir-translate", "serialize", "kill -SEGV $$")
    assert failures(check(family_with(mlir=crashing), ILL_TYPED)) == {("crash", "direct")}


def test_ill_typed_ir_must_not_be_accepted(family_with, tmp_path):
    # Before 1.4, Select takes no arrays.
    older = "s/v1.4/v1.3/"
    mlir = faulty_mlir(tmp_path / "bin", "mlir-translate", "serialize", "input", older)
    [symptom] = check(family_with(mlir=mlir), "// expected-error\n" + SELECTS_ARRAYS).symptoms
    assert symptom.signature.startswith("accepts ill-typed IR")


def test_the_agreeing_cases_agree(family):
    files = sorted((CASES / "spirv/agreeing").glob("*.mlir"))
    verdicts = family.examine([family.read(file.read_text(), file, ())[0] for file in files])
    assert not failures(*verdicts)
    assert sum(verdict.tally.stages.get("executed", 0) for verdict in verdicts) == len(files) - 1


def test_the_divergent_cases_get_their_labels(family):
    files = sorted((CASES / "spirv/divergent").glob("*.mlir"))
    sources = [file.read_text() for file in files]
    verdicts = family.examine([family.read(source, None, ())[0] for source in sources])
    labels = [{tuple(re.findall(r"// (?:kind|side): (\S+)", source))} for source in sources]
    assert len(verdicts) == len(files) > 0
    if family.compiler == (CASES / "spirv/divergent/seen-on.txt").read_text().strip():
        assert [failures(verdict) for verdict in verdicts] == labels


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("not MLIR", "MLIR refuses"),
        ("func.func @f() { return }", "MLIR refuses"),
        (MULTIPLIES.replace("Shader, Linkage", "Shader"), "no valid SPIR-V"),
        (MULTIPLIES.replace("requires #spirv.vce<v1.4, [Shader, Linkage], []>", ""), "no valid"),
    ],
)
def test_a_users_own_mistake_is_an_error_and_no_finding(family, source, reason):
    verdict = check(family, source)
    [error] = verdict.symptoms
    assert (error.kind, reason in error.signature) == ("error", True)
    assert (verdict.tally.stages, verdict.tally.outcomes) == ({"cases": 1}, {"error": 1})


def test_inputs_on_which_a_users_function_is_undefined_are_dropped(family):
    verdict = check(family, MULTIPLIES.replace("IMul", "SDiv"))
    assert (verdict.symptoms, verdict.tally.unchecked) == ([], {})
    assert verdict.tally.stages["executed"] == 1


def test_a_file_reads_the_same_however_it_is_dressed(family):
    dressed = f"\ufeffmodule {{\n{MULTIPLIES}}}\n// -----\n{MULTIPLIES}".replace("\n", "\r\n")
    assert [x.source.strip() for x in family.read(dressed, None, ())] == [MULTIPLIES.strip()] * 2


def test_stored_inputs_that_do_not_fit_are_not_run(family):
    [case] = generated(family, 1)
    launch = replace(case.launches[0], buffers=())
    [verdict] = family.examine([replace(case, launches=(launch,))])
    assert verdict.tally.not_run == {"the stored inputs do not fit the module": 1}
