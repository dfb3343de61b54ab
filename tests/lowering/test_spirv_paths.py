import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.lowering.spirv import toolchain
from lowerdiff.lowering.spirv.binary import HEADER_WORDS, Module, encode
from lowerdiff.lowering.spirv.steps import DESERIALIZE, SERIALIZE, take
from lowerdiff.lowering.spirv.toolchain import find_mlir, find_validator
from lowerdiff.lowering.spirv.types import I32
from lowerdiff.lowering.spirv.validator import UNIVERSAL, VULKAN, validate
from support.commands import script
from support.mlir_faults import MULTIPLIES, wrapped_mlir

SOURCES = {
    at: MULTIPLIES.replace("IMul", name).encode()
    for at, name in enumerate(["IAdd", "Nonsense", "ISub", "FAdd", "UDiv"])
}


@pytest.fixture(scope="module")
def binaries():
    return take(find_mlir(), SERIALIZE, SOURCES)


def test_each_member_of_a_batch_gets_its_own_output_or_diagnostic(binaries):
    assert binaries[2] == take(find_mlir(), SERIALIZE, {2: SOURCES[2]})[2]
    assert [isinstance(binaries[at], bytes) for at in SOURCES] == [True, False, True, False, True]
    assert "Nonsense" in binaries[1].stderr
    assert "FAdd" in binaries[3].stderr
    assert "Nonsense" not in binaries[3].stderr


def test_binaries_are_batched_too(binaries):
    texts = take(find_mlir(), DESERIALIZE, {at: binaries[at] for at in (0, 2, 4)})
    assert [name in texts[at] for at, name in ((0, b"IAdd"), (2, b"ISub"), (4, b"UDiv"))] == [1] * 3


def test_a_crash_costs_only_its_member(binaries, tmp_path):
    # It gets as far as the member with the subtraction, and dies there.
    action = (
        'grep -q ISub "$input" || exec "$real" "$@"; '
        'sed -i "/ISub/,\\$d" "$input"; "$real" "$@"; kill -SEGV $$'
    )
    mlir = find_mlir(wrapped_mlir(tmp_path / "bin", "mlir-translate", "serialize", action))
    results = take(mlir, SERIALIZE, SOURCES)
    assert results[2].status < 0
    assert (results[0], results[4]) == (binaries[0], binaries[4])


def test_the_validator_names_each_invalid_binary(binaries):
    batch = {0: binaries[0], 7: binaries[2][:-12], 9: binaries[4]}
    assert list(validate(find_validator(), batch, UNIVERSAL)) == [7]
    assert "Linkage" in validate(find_validator(), {0: binaries[0]}, VULKAN)[0]


def test_a_binary_reads_back_as_it_was_written(binaries):
    module = Module(binaries[0])
    function = module.function("f")
    assert (function.result, [type_ for _, type_ in function.parameters]) == (I32, [I32, I32])
    assert [each.name for each in function.body] == ["Label", "IAdd", "ReturnValue"]
    words = encode(module.declarations)
    assert module.words[HEADER_WORDS : HEADER_WORDS + len(words)] == words


def test_a_named_build_must_be_one(tmp_path):
    with pytest.raises(LowerdiffError, match="is not a folder"):
        find_mlir(str(tmp_path / "missing"))
    with pytest.raises(LowerdiffError, match="ninja mlir-opt"):
        find_mlir(str(tmp_path))
    script(tmp_path / "mlir-opt", "echo hello")
    with pytest.raises(LowerdiffError, match="is not MLIR's"):
        find_mlir(str(tmp_path))


def test_nothing_is_downloaded_unasked(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDIFF_CACHE", str(tmp_path))
    monkeypatch.delenv("LOWERDIFF_MLIR", raising=False)
    assert set(toolchain.survey().values()) == {None}
    with pytest.raises(LowerdiffError, match="toolchain install --family spirv"):
        find_mlir(install=False)
    assert list(tmp_path.iterdir()) == []
