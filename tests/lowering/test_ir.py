"""The readers of textual IR, held against LLVM's own where it can say."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.ir.calls import image_calls
from lowerdiff.lowering.ir.floats import read_float
from lowerdiff.lowering.ir.loops import Loop, schedule
from lowerdiff.lowering.ir.module import Module
from lowerdiff.lowering.ir.syntax import UnreadableError, split_list
from lowerdiff.lowering.ir.types import Types
from lowerdiff.lowering.process import run_tool

CALLS = """
typedef float float4 __attribute__((ext_vector_type(4)));
typedef int int4 __attribute__((ext_vector_type(4)));
extern "C" __device__ float4 first(float u, __amdgpu_texture_t t) {
  return __builtin_amdgcn_image_sample_1d_v4f32_f32(5, u, t, int4{1, 2, 3, 4}, true, 2, 16);
}
extern "C" __device__ void second(__amdgpu_texture_t t) {
  __builtin_amdgcn_image_store_2d_v4f32_i32(float4{1, 2, 3, 4}, 7, 9, 8, t, 0, 4);
  __builtin_amdgcn_image_load_2d_f32_i32(1, 9, 8, t, 1, 0);
}
"""


def optimised(clang, tmp_path, ir):
    (tmp_path / "in.ll").write_text(ir)
    done = run_tool([clang.tool("opt"), "-S", "-passes=instcombine", tmp_path / "in.ll"])
    assert done.ok, done.stderr
    return done.stdout


@pytest.mark.parametrize("side", ["classic", "cir"])
def test_image_calls_have_their_function_and_immediates(clang, side):
    ir = HipPath(side, clang, "gfx1100", ("-O2", "-g")).front_end(CALLS)
    found = [
        (call.function, call.intrinsic.split(".")[3], call.immediates) for call in image_calls(ir)
    ]
    assert found == [
        ("first", "sample", (5, 1, 2, 16)),
        ("second", "store", (7, 0, 4)),
        ("second", "load", (1, 1, 0)),
    ]


STORE = "call void @llvm.amdgcn.image.store.1d.v2f32.i32.v8i32"
SAMPLE = "<2 x float> @llvm.amdgcn.image.sample.1d.v2f32.f32.v8i32.v4i32"
RESOURCES = "<8 x i32> splat (i32 3), <4 x i32> <i32 1, i32 poison, i32 2, i32 3>"
ADDRESS = "i32 ptrtoint (ptr getelementptr (i8, ptr @g, i32 4) to i32)"


@pytest.mark.parametrize(
    ("line", "immediates"),
    [
        (
            f"{STORE}(<2 x float> noundef nofpclass(nan inf) <float 1.0, float 2.0>, i32 3,"
            f" {ADDRESS}, <8 x i32> undef, i32 noundef 1, i32 range(i32 0, 9) 2) #0, !dbg !1",
            (3, 1, 2),
        ),
        (
            f"{STORE}(<2 x float> splat (float 1.0), i32 immarg -1, i32 7, <8 x i32> %t,"
            ' i32 0, i32 4) [ "tag"(i8 1, i32 5, i32 6) ]',
            (-1, 0, 4),
        ),
        (
            f"%v = tail call fast {SAMPLE}(i32 poison, float 0.0, {RESOURCES},"
            f" i1 noundef zeroext true, i32 undef, {ADDRESS})",
            (None, 1, None, None),
        ),
        (
            f'%v = invoke {SAMPLE}(i32 %"a, b)", float %u, {RESOURCES}, i1 false, i32 0, i32 1)\n'
            "    to label %next unwind label %pad",
            (None, 0, 0, 1),
        ),
    ],
)
def test_an_image_call_is_read_however_its_operands_are_spelled(line, immediates):
    ir = f'@s = constant [9 x i8] c"{SAMPLE}("\ndefine void @f() {{\n  {line}\n}}\n'
    [call] = image_calls(f"{ir}declare {SAMPLE}(i32 immarg)\n")
    assert (call.function, call.immediates) == ("f", immediates)


@pytest.mark.parametrize(
    "operands",
    [
        "",
        "()",
        "(float %v, i32 1",
        "(float %v, i64 1, i32 0, i32 0)",
        "(i8 0, i32 x, i32 0, i32 0)",
    ],
)
def test_an_image_call_that_cannot_be_read_is_not_skipped(operands):
    with pytest.raises(UnreadableError):
        list(image_calls(f"\ndefine void @f() {{\n  {STORE}{operands}\n}}\n"))


def test_sizes_are_those_of_llvm(clang, tmp_path):
    leaves = ["i1", "i8", "i13", "i24", "i64", "i128", "half", "double", "ptr", "ptr addrspace(3)"]
    leaves += ["<3 x float>", "<3 x i8>", "<4 x i1>", "<8 x i64>", "[3 x i16]", "{}"]
    shapes = ["{}", "{{ i8, {} }}", "<{{ i8, {} }}>", "{{ {}, i8 }}", "[3 x {{ i16, {}, i8 }}]"]
    types = [shape.format(leaf) for leaf in leaves for shape in shapes]
    layout = Module(HipPath("classic", clang, "gfx1100", ()).front_end("")).layout
    ir = f"target datalayout = {layout}\n" + "".join(
        f"define i64 @f{at}() {{\n %end = getelementptr {type_}, ptr null, i32 1\n"
        " %size = ptrtoint ptr %end to i64\n ret i64 %size\n}\n"
        for at, type_ in enumerate(types)
    )
    sizes = map(int, re.findall(r"ret i64 (\d+)", optimised(clang, tmp_path, ir)))
    assert {name: Types({}).parse(name).size for name in types} == dict(
        zip(types, sizes, strict=True)
    )


@pytest.mark.parametrize(
    ("name", "width", "fraction"), [("half", 16, 10), ("float", 32, 23), ("double", 64, 52)]
)
def test_floats_are_read_as_llvm_prints_them(clang, tmp_path, name, width, fraction):
    infinity = (1 << (width - 1)) - (1 << fraction)
    quiet = infinity | 1 << (fraction - 1)
    positive = [0, 1, infinity - 1, infinity, infinity | 5, quiet, quiet | 5]
    positive += [step * 0x9E3779B97F4A7C15 % infinity for step in range(1, 40)]
    patterns = [*positive, *(bits | 1 << (width - 1) for bits in positive)]
    ir = "".join(
        f"@g{at} = global {name} bitcast (i{width} {bits} to {name})\n"
        for at, bits in enumerate(patterns)
    )
    spellings = re.findall(rf"global {name} (\S+)", optimised(clang, tmp_path, ir))
    assert [read_float(name, width, text) for text in spellings] == patterns


def test_padding_is_found_at_any_depth():
    types = Types({"%struct.Pair": "{ i8, i16 }"})
    assert types.parse("{ [2 x %struct.Pair], i8 }").padding == ((8, 8), (40, 8), (72, 8))


def test_lists_split_outside_brackets_and_quotes():
    assert split_list('<2 x i8> <i8 1, i8 2>, @"a,b", f(x, y)') == [
        "<2 x i8> <i8 1, i8 2>",
        '@"a,b"',
        "f(x, y)",
    ]


def test_a_loop_with_two_entries_is_refused():
    with pytest.raises(UnreadableError, match="two entries"):
        schedule({"entry": ["a", "b"], "a": ["b"], "b": ["a"]})


@given(st.lists(st.lists(st.integers(1, 6), max_size=2), min_size=7, max_size=7))
def test_only_a_loops_own_header_is_scheduled_before_a_block_that_leads_to_it(edges):
    successors = {str(at): list(map(str, targets)) for at, targets in enumerate(edges)}
    try:
        steps = schedule(successors)
    except UnreadableError:
        return

    def flatten(steps, headers):
        for step in steps:
            if isinstance(step, Loop):
                yield from flatten(step.steps, {*headers, step.header})
            else:
                yield step, headers

    blocks = list(flatten(steps, set()))
    order = [label for label, _ in blocks]
    assert len(set(order)) == len(order)
    for at, (label, headers) in enumerate(blocks):
        assert all(target in headers or order.index(target) > at for target in successors[label])
