from pathlib import Path

import pytest

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.jobs.check import check_file
from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.variants import Variants
from support.faults import Fault, faulty_clang

CASES = Path(__file__).parents[2] / "cases" / "agreeing"
ADDRESSES, RECORDS = (
    (CASES / f"{name}.hip").read_text() for name in ("object-addresses", "padded-records")
)
STRINGS = (
    """extern "C" __global__ void k(const char **out) { out[0] = "left"; out[1] = "right"; }"""
)
VECTOR = """typedef int int3 __attribute__((ext_vector_type(3)));
extern "C" __global__ void k(int *out, int x) { *(int3 *)out = int3{x, 1, 2}; }"""
BIT_FIELDS = """struct Bits { unsigned low : 3, high : 9; };
extern "C" __global__ void k(Bits *out, unsigned x) { out[1].low = x; }"""
OTHER_VALUE = r"s/(xor i32 %[0-9a-z]+), 77/\1, 76/"


def fourth_lane(lane):
    return (
        r"s/^  store <3 x i32> .*, ptr (%[0-9]+), align.*/&\n"
        rf"  %lane = getelementptr i32, ptr \1, i32 {lane}\n  store i32 99, ptr %lane/"
    )


@pytest.mark.parametrize(
    ("source", "level", "script", "wrong"),
    [
        (ADDRESSES, "-O0", r"s/= alloca i32,/= alloca [9 x i32],/", False),
        (ADDRESSES, "-O0", OTHER_VALUE, True),
        (RECORDS, "-O2", OTHER_VALUE, True),
        (STRINGS, "-O2", r's/\[5 x i8\] c"left/[9 x i8] c"left\\00gap/', False),
        (STRINGS, "-O2", r"/store/s/@\.str /@.str.1 /", True),
        (VECTOR, "-O2", fourth_lane(3), False),
        (VECTOR, "-O2", fourth_lane(4), True),
        (BIT_FIELDS, "-O2", r"s/(and i16 %[0-9]+), -8/\1, 4088/", False),
        (BIT_FIELDS, "-O2", r"s/(and i16 %[0-9]+), -8/\1, -4096/", True),
    ],
    ids=[
        *("locals-moved", "beside-an-address", "beside-padding", "strings-moved", "another-string"),
        *("fourth-lane", "past-the-vector", "spare-bits", "the-next-bit-field"),
    ],
)
def test_only_the_compilers_own_choices_may_differ(tmp_path, clang, source, level, script, wrong):
    edited = faulty_clang(tmp_path, clang, Fault("edit", script, classic=True))
    (path := tmp_path / "kernel.hip").write_text(source)
    settings = Settings(clang=str(edited), device="emulator", ir_oracle=False, buffer_size=4096)
    checked = check_file(settings, path, [level])
    assert checked.tally.stages["executed"]
    found = [(each.symptom.kind, each.symptom.side) for each in checked.findings]
    assert found == [("miscompile", "cir")] * wrong


def test_every_variant_compiles(clang):
    variants = Variants(HipPath("classic", clang, "gfx1100", ("-O1", "-g")), RECORDS)
    assert len({code.image for code in variants.moved + variants.filled}) == 8
