import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.lowering.bundle import entry_symbol
from lowerdiff.lowering.code_object import Argument, CodeObject
from lowerdiff.lowering.disassembly import address_of
from support.emulation import TARGETS, build, kernel


def calling(constant=1, inner=2, datum=None):
    helpers = f"""
        __device__ int table[2] = {{3, {datum or 0}}};
        __device__ __attribute__((noinline)) int inner(int x) {{ return x * x + {inner}; }}
        __device__ __attribute__((noinline)) int outer(int x) {{ return inner(x) ^ x; }}
    """
    read = "table[*out]" if datum else "*out"
    return kernel("int *out", f"*out = outer({read}) + {constant};", helpers)


@pytest.fixture(scope="module")
def code(clang):
    source = kernel(
        "char c, __amdgpu_texture_t t, int *out", "*out = c + __builtin_amdgcn_workgroup_size_x();"
    )
    flags = ("-O0", "-mwavefrontsize64", "-fgpu-flush-denormals-to-zero")
    return build(clang, [calling(), source], flags=flags)


def test_a_kernel_has_its_arguments_and_modes(code):
    found = code.kernels[entry_symbol(1)]
    assert found.arguments == (
        Argument(0, 1, "by_value"),
        Argument(32, 32, "by_value"),
        Argument(64, 8, "global_buffer", "global"),
    )
    assert found.hidden_arguments[0] == Argument(72, 4, "hidden_block_count_x")
    modes = found.float_modes
    assert (found.wave_size, modes.denormals_f32, modes.denormals_f64) == (64, 0, 3)


def test_the_listing_finds_each_instruction_and_nothing_between(code):
    listing = code.listing(entry_symbol(0))
    assert list(listing.lines_from(0)) == []
    first = min(each.entry for each in code.kernels.values())
    for line in listing.lines_from(first):
        if "//" in line:
            assert next(listing.lines_from(address_of(line))) == line
            assert next(listing.lines_from(address_of(line) + 2), None) is None


def test_only_the_expected_kernels_are_disassembled_until_another_is_asked_for(clang, code):
    code = CodeObject(code.image, code.target, clang.tool("llvm-objdump"))
    expected, other = (code.kernels[entry_symbol(member)] for member in (0, 1))
    code.expect([expected.name])
    assert list(code.listing(expected.name).lines_from(expected.entry))
    assert not list(code.listing(expected.name).lines_from(other.entry))
    assert list(code.listing(other.name).lines_from(other.entry))


@pytest.mark.parametrize("target", [*TARGETS, "gfx900"])
def test_a_fingerprint_follows_code_and_callees_but_not_place(clang, target):
    batch = build(clang, [calling(constant=5), calling(), calling(inner=7)], target)
    alone = build(clang, calling(), target).fingerprint("kernel")
    assert [batch.fingerprint(entry_symbol(at)) == alone for at in range(3)] == [False, True, False]


def test_a_fingerprint_follows_data_and_the_descriptor(clang):
    def fingerprint(datum, *flags):
        return build(clang, calling(datum=datum), flags=("-O2", *flags)).fingerprint("kernel")

    assert fingerprint(4) == fingerprint(4, "-g")
    assert fingerprint(4) != fingerprint(5)
    assert fingerprint(4) != fingerprint(4, "-fgpu-flush-denormals-to-zero")


@given(st.data())
def test_a_file_that_is_cut_short_is_refused_in_a_line(code, data):
    # The last section header is that of the symbols' names.
    size = data.draw(st.integers(0, len(code.image) - 1))
    with pytest.raises(LowerdiffError, match=r"^cannot read the code object: [^\n]*$"):
        CodeObject(code.image[:size], code.target, "llvm-objdump")
