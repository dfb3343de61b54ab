"""The IR oracle on real compiles, and on classic's IR against an edited copy of itself."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.process import run_tool
from lowerdiff.oracles.ir import compare, promises

AGREEING = [
    file
    for file in sorted((Path(__file__).parents[2] / "cases" / "agreeing").glob("*.hip"))
    if "// ir: unproven" not in file.read_text()
]

SOURCE = """
typedef float float4 __attribute__((ext_vector_type(4)));
#define LOAD(x, y) __builtin_amdgcn_image_load_2d_v4f32_i32(15, x, y, texture, 0, 0)
#define FUNCTION extern "C" __device__
struct Flags { int low : 3; unsigned high : 7; };
struct Counter { int *count; __device__ ~Counter() { *count += 1; } };
__device__ int table[2] = {11, 22};
FUNCTION void opaque(int *);

FUNCTION float4 call(int x, int y, __amdgpu_texture_t texture) { return LOAD(x, y); }
FUNCTION float lane(int x, __amdgpu_texture_t texture) { return LOAD(x * 3, x + 7).y; }
FUNCTION float sum(float a, float b) { return a + b; }
FUNCTION unsigned product(unsigned a, unsigned b) { return a * b; }
FUNCTION int poll(volatile int *flag) { return *flag; }
FUNCTION short narrow(const short *in, int at) { short local = in[at]; return local; }
FUNCTION int global(int at) { return table[at]; }
FUNCTION int fields(int a, int b) { Flags flags; flags.low = a; flags.high = b; return flags.low; }
FUNCTION int indexed(int at, int a) { int local[4] = {1, a}; local[at & 3] = 9; return local[2]; }
FUNCTION int escapes(int a) { int local = 41; opaque(&local); return local; }
FUNCTION void loops(int *out, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    Counter counter{out};
    if (out[i] > 50) break;
    for (int j = 0; j < i; j++)
      switch (out[j]) {
      case 1: continue;
      case 2: total += 60; [[fallthrough]];
      default: total ^= j;
      }
    if (i == 70) total = 80;
  }
  out[1] = total;
}
"""


def lowered(clang, source, *flags):
    return [HipPath(side, clang, "gfx1100", flags).front_end(source) for side in ("classic", "cir")]


@pytest.fixture(scope="module")
def classic(clang):
    return HipPath("classic", clang, "gfx1100", ("-O2",)).front_end(SOURCE)


def edited(ir, function, pattern, replacement):
    start = ir.rindex("\n", 0, re.search(rf"define .*@{function}\(", ir).start())
    end = ir.index("\n}", start)
    text, count = re.subn(pattern, replacement, ir[start:end])
    assert count
    return ir[:start] + text + ir[end:]


def verdict(classic, cir, function):
    return compare(classic, cir, [function])[function]


@pytest.mark.parametrize("file", AGREEING, ids=lambda file: file.stem)
def test_programs_that_agree_are_proved_equal(clang, file):
    comparisons = compare(*lowered(clang, file.read_text(), "-O2")).values()
    assert {each.answer for each in comparisons} == {"equal"}


@pytest.mark.parametrize("flags", [("-O0",), ("-O2", "-g"), ("-O1", "-fno-discard-value-names")])
def test_loops_cleanups_and_bit_fields_are_proved_equal(clang, flags):
    comparisons = compare(*lowered(clang, SOURCE, *flags))
    unproven = {name: each.reason for name, each in comparisons.items() if each.answer != "equal"}
    assert unproven == {}
    assert {"loops", "fields", "indexed"} < set(comparisons)


@pytest.mark.parametrize(
    ("function", "pattern", "replacement", "signature", "shown"),
    [
        ("call", r"\(i32 15,", "(i32 14,", "an image call has another dmask", "i32 14"),
        ("call", r"i32 0\)", "i32 2)", "an image call has another cachepolicy", "i32 2)"),
        ("call", r"15, (i32 %\d+), (i32 %\d+)", r"15, \2, \1", "two operands of", "image.load"),
        ("lane", r"15, (i32 %\d+), (i32 %\d+)", r"15, \2, \1", "two operands of", "image.load"),
        ("call", r"15, (i32 %\d+), i32 %\d+", r"15, \1, \1", "an operand of an image", "image"),
        ("lane", r"(extractelement .*) 1", r"\1 2", "a result has another origin", "ret"),
        ("sum", "fadd", "fsub", "fadd becomes fsub", "= fsub float"),
        ("sum", "fadd", "fadd nnan", "adds nnan to fadd", "= fadd nnan float"),
        ("product", "mul", "mul nsw", "adds nsw to mul", "= mul nsw i32"),
        ("poll", "load volatile", "load", "a volatile load is lost", "load volatile i32"),
        ("poll", r"\(ptr ", "(ptr noalias ", "adds noalias to a parameter", "noalias"),
        ("narrow", r"(load i16.*) 2", r"\1 4", "an access claims more alignment", "align 4"),
        ("narrow", r"(alloca i16, align) 2", r"\1 1", "an access claims more", "align 2"),
        (
            "indexed",
            r"alloca \[4 x",
            "alloca [3 x",
            "an access overruns its variable",
            "store i32 0",
        ),
    ],
)
def test_a_certain_difference_is_reported_with_its_instructions(
    classic, function, pattern, replacement, signature, shown
):
    comparison = verdict(classic, edited(classic, function, pattern, replacement), function)
    symptom = comparison.symptoms[0]
    assert (comparison.answer, symptom.kind) == ("different", "ir-mismatch")
    assert symptom.function == function
    assert symptom.signature.startswith(signature)
    assert shown in symptom.detail


@pytest.mark.parametrize(
    ("function", "pattern", "replacement"),
    [
        ("loops", r", 50\b", ", 51"),
        ("loops", r", 60\b", ", 61"),
        ("loops", r", 70\b", ", 71"),
        ("loops", r"i32 80\b", "i32 81"),
        ("loops", "icmp slt", "icmp sle"),
        ("loops", "i32 1, label", "i32 9, label"),
        ("loops", r"\n  call void @_ZN7CounterD.*", ""),
        ("loops", r"(br i1 %\d+), (label %\d+), (label %\d+)", r"\1, \3, \2"),
        ("fields", "ashr", "lshr"),
        ("indexed", r"i32 9\b", "i32 8"),
        ("indexed", r"\n  store i32 0,.*", ""),
        ("escapes", r"i32 41\b", "i32 42"),
        ("narrow", "sext i32", "zext i32"),
        ("product", "mul i32 (%\\d+), %\\d+", r"mul i32 \1, \1"),
    ],
)
def test_any_other_change_is_unproven(classic, function, pattern, replacement):
    comparison = verdict(classic, edited(classic, function, pattern, replacement), function)
    assert (comparison.answer, comparison.symptoms) == ("unproven", ())
    assert comparison.reason


def test_a_globals_initial_value_counts(classic):
    assert verdict(classic, classic, "global").answer == "equal"
    assert verdict(classic, classic.replace("i32 22]", "i32 23]"), "global").answer == "different"


@pytest.mark.parametrize(
    ("function", "pattern", "replacement", "signature"),
    [
        ("lane", " nsw", "", "leaves nsw, nuw or exact off integer arithmetic"),
        ("narrow", " inbounds", "", "leaves inbounds off an address"),
        ("narrow", " signext", "", "passes a device function's arguments another way"),
    ],
)
def test_less_information_is_a_hint(classic, function, pattern, replacement, signature):
    comparison = verdict(classic, edited(classic, function, pattern, replacement), function)
    assert comparison.answer == "equal"
    assert [(each.kind, each.signature) for each in comparison.symptoms] == [("hint", signature)]


def test_lost_fast_math_flags_are_a_hint(classic):
    comparison = verdict(edited(classic, "sum", "fadd", "fadd fast"), classic, "sum")
    assert [(each.kind, each.signature) for each in comparison.symptoms] == [
        ("hint", "drops fast-math flags")
    ]


def test_a_function_that_one_side_lacks_is_unproven(classic):
    assert verdict(classic, "", "sum").reason == "only one path defines the function"
    assert compare(classic, "") == {}


def definition(ir, function):
    start = re.search(rf"define .*@{function}\(", ir).start()
    return start, ir.index("\n}", start)


@settings(max_examples=200)
@given(st.data())
def test_an_unknown_word_is_never_equal(classic, data):
    function = data.draw(st.sampled_from(["loops", "indexed", "lane", "fields"]))
    start, end = definition(classic, function)
    gaps = [gap.start() for gap in re.compile(r";.*|[ \n]").finditer(classic, start, end)]
    at = data.draw(st.sampled_from([at for at in gaps if classic[at] != ";"]))
    mangled = f"{classic[:at]} frobnicate{classic[at:]}"
    if not re.search(";.*frobnicate", mangled):
        assert verdict(mangled, mangled, function).answer == "unproven"


@settings(max_examples=300)
@given(st.data(), st.text('%@!#,:;=()<>[]{}"\\ \n019xi-\0', max_size=4), st.integers(0, 40))
def test_no_ir_that_llvm_writes_raises(clang, classic, tmp_path_factory, data, text, length):
    function = data.draw(st.sampled_from(["loops", "indexed", "lane", "global"]))
    at = data.draw(st.integers(*definition(classic, function)) | st.integers(0, len(classic)))
    mangled = classic[:at] + text + classic[at + length :]
    try:
        verdict(classic, mangled, function)
    except LookupError, ValueError, TypeError, AttributeError, ArithmeticError:
        file = tmp_path_factory.mktemp("mangled") / "in.ll"
        file.write_text(mangled)
        printed = run_tool([clang.tool("opt"), "-S", file])
        # LLVM reads spellings that it never writes, such as %018.
        assert not printed.ok or verdict(classic, printed.stdout, function).answer


@pytest.mark.parametrize("error", [KeyError, ValueError, TypeError, AttributeError, OverflowError])
def test_a_fault_in_the_prover_is_not_taken_for_unproven(classic, monkeypatch, error):
    def broken(_proof):
        raise error

    monkeypatch.setattr(promises, "operations", broken)
    with pytest.raises(error):
        verdict(classic, classic, "sum")
