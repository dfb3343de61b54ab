import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from lowerdiff.corpus.verdict import Symptom
from lowerdiff.fuzz.triage.sorting import reduce_finding
from lowerdiff.lowering.spirv.steps import Step, take
from lowerdiff.programs.spirv.features import FEATURES
from lowerdiff.reports.export import export
from support.mlir_faults import FAULTS, faulty_mlir

PLAIN = tuple(set(FEATURES) - {"variables", "selections", "loops", "calls"})


def first_finding(family):
    programs = [family.generate(seed) for seed in range(8)]
    verdicts = family.examine([family.case(each) for each in programs])
    program, symptom = next(
        (program, symptom)
        for program, verdict in zip(programs, verdicts, strict=True)
        for symptom in verdict.symptoms
        if symptom.failing
    )
    return program, reduce_finding(family, program, symptom)


def lit_passes(folder, mlir, family):
    tools = [str(Path(family.testbed.validator).parent), str(Path(sys.executable).parent)]
    environment = {"MLIR": str(mlir), "PATH": os.pathsep.join([*tools, os.environ["PATH"]])}
    done = subprocess.run(
        [Path(sys.executable).with_name("lit"), "-v", folder],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert "1 tests" in done.stdout, done.stdout + done.stderr
    return done.returncode == 0


@pytest.mark.parametrize("path", ["llvm", "passes"])
def test_a_wrong_result_is_reduced_named_and_exported(family, family_with, tmp_path, path):
    mlir = faulty_mlir(tmp_path / "bin", *FAULTS[path])
    faulty = family_with(mlir=mlir, without_features=PLAIN)
    program, finding = first_finding(faulty)
    assert finding.cause.title == f"{path}: a wrong result from spirv.IMul"
    assert finding.case.source.count("\n") <= 8
    assert finding.case.launches[0].lanes == 1

    cleaned = faulty.case(faulty.blame.without(program, finding.cause))
    assert "spirv.IMul" not in cleaned.source

    export(finding, tmp_path / "the export")
    assert not lit_passes(tmp_path / "the export", mlir, family)
    assert lit_passes(tmp_path / "the export", family.testbed.mlir.folder, family)


def test_invalid_ir_is_reduced_and_exported(family, family_with, tmp_path):
    edit = r"s/spirv.ULessThan \|spirv.SLessThan /spirv.LogicalAnd /"
    mlir = faulty_mlir(tmp_path / "bin", "mlir-translate", "deserialize", "output", edit)
    _, finding = first_finding(family_with(mlir=mlir, without_features=PLAIN))
    assert (finding.symptom.kind, finding.symptom.side) == ("invalid-ir", "roundtrip")
    assert finding.case.source.count("\n") <= 22
    export(finding, tmp_path / "export")
    assert not lit_passes(tmp_path / "export", mlir, family)
    assert lit_passes(tmp_path / "export", family.testbed.mlir.folder, family)


def test_any_edits_leave_a_module_that_mlir_takes(family):
    shrinker, chance, sources = family.shrinker, random.Random(0), []
    for seed in range(24):
        program = family.generate(seed)
        symptom = Symptom(
            kind="crash", side="llvm", oracle=("run", "compile")[seed % 2], signature=""
        )
        for _ in range(8):
            offers = [list(offer(program, symptom)) for offer in shrinker.passes(symptom)]
            edits = [chance.choice(each) for each in offers if each]
            if edited := shrinker.apply(program, chance.sample(edits, min(2, len(edits)))):
                program = edited
                sources.append(family.case(program).source.encode())
    results = take(family.testbed.mlir, Step("optimiser", "mlir-opt", ()), dict(enumerate(sources)))
    assert len(sources) > 100
    assert [each.stderr for each in results.values() if not isinstance(each, bytes)] == []
