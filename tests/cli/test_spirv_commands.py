from support.commands import failing, lowerdiff, lowerdiff_json
from support.mlir_faults import FAULTS, MULTIPLIES, faulty_mlir


def test_a_wrong_result_is_found_stored_and_replayed(tmp_path):
    mlir = faulty_mlir(tmp_path / "bin", *FAULTS["passes"])
    source = tmp_path / "my module.mlir"
    source.write_text(MULTIPLIES)
    status, report = lowerdiff_json("check", source, "--mlir", mlir, "--out", tmp_path / "out")
    [finding] = failing(report)
    assert (status, finding["kind"], finding["side"]) == (1, "miscompile", "passes")
    assert lowerdiff("replay", finding["path"], "--mlir", mlir).returncode == 1
    assert lowerdiff("replay", finding["path"]).returncode == 0


def test_a_file_that_mlir_cannot_read_is_not_a_pass(tmp_path):
    source = tmp_path / "broken.mlir"
    source.write_text("spirv.module {")
    assert lowerdiff("check", source, "--out", tmp_path / "out").returncode == 2
